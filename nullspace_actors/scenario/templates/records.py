"""A table as records: JSON, JSON Lines, or a list of mappings in the scenario itself."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from nullspace_actors import limits
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.scenario.document import bare_word
from nullspace_actors.scenario.templates.placeholders import Nested, key_for
from nullspace_actors.scenario.templates.sheets import EMPTY, Sheet, SheetRow, Wanted
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, Unquoted
from nullspace_actors.validation.fields import describe, whole_text
from nullspace_actors.validation.strict import is_null

_SPACE = re.compile(r"[\s\ufeff]*")  # files that were joined keep their byte-order marks

Record = tuple[str, Any]
"""A row's place, and its data."""


def read_json(source: str, text: str, wanted: Wanted) -> Sheet:
    """Takes objects one after another, a list of them, or an object that holds one such list."""
    values = list(islice(_json_values(source, text), wanted.most_rows + 1))
    if len(values) == 1 and (rows := _listed_rows(values[0][1], wanted)) is not None:
        return read_list(source, rows, wanted)
    return _read_records(source, values, wanted)


def read_list(source: str, rows: Iterable[Any], wanted: Wanted) -> Sheet:
    return _read_records(source, ((f"{source}, row {number}", row) for number, row in enumerate(rows, 1)), wanted)


def _json_values(source: str, text: str) -> Iterator[Record]:
    decoder = json.JSONDecoder(
        object_pairs_hook=_without_duplicates, parse_int=bare_word, parse_float=bare_word, parse_constant=_constant
    )
    line, start, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise BadInput(f"{source}:{error.lineno}: not valid JSON: {error.msg.removesuffix(' at')}") from None
        except RecursionError:
            raise BadInput(f"{source}:{line}: nested more than {limits.NESTING} deep") from None
        except InvalidValue as error:
            raise BadInput(f"{source}:{line}: {error}") from None
        yield f"{source}:{line}", value


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise InvalidValue(f"an object has the key {quote(key)} twice")
        mapping[key] = value
    return mapping


def _constant(word: str) -> str | None:
    """Python writes a data frame's empty cell as NaN."""
    return None if word == "NaN" else word


def _listed_rows(value: Any, wanted: Wanted) -> list[Any] | None:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    lists = [each for each in value.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
    is_a_row = bool(wanted.needed) and set(wanted.needed) <= set(map(key_for, value))
    return lists[0] if len(lists) == 1 and not is_a_row else None


def _read_records(source: str, records: Iterable[Record], wanted: Wanted) -> Sheet:
    rows = []
    for place, record in islice(records, wanted.most_rows + 1):
        try:
            rows.append(SheetRow(place, _cells(record, wanted.noun)))
        except InvalidValue as error:
            raise BadInput(f"{place}: {error}") from None
    if not rows:
        raise BadInput(f"{source} is empty")
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    if len(columns) * len(rows) > limits.VALUES:
        raise BadInput(f"{source} has more than {limits.VALUES:,} cells")
    for column in wanted.needed:
        if column not in columns:
            raise BadInput(f"{source}: no row has the key {quote(column)}; {suggest(column, columns)}")
        if wanted.in_every_row and (lacking := next((row for row in rows if column not in row.cells), None)):
            raise BadInput(f"{lacking.place}: the key {quote(column)} is missing; if it has no value, give null")
    blank = dict.fromkeys(columns, EMPTY)
    return Sheet(source, columns, [SheetRow(row.place, blank | row.cells) for row in rows])


def _cells(record: Any, noun: str) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise InvalidValue(f"a {noun} is a mapping of keys to values, not {describe(record)}")
    cells: dict[str, Any] = {}
    for key, value in record.items():
        if (column := key_for(whole_text(key))) in cells:
            raise InvalidValue(f"two keys are named {quote(column)}")
        text = _plain_text(value)
        if column and isinstance(value, dict | list | tuple):
            cells[column] = Nested(text, value)
        elif column:
            cells[column] = text if isinstance(value, str) and text else bare_word(text)
    return cells


def _plain_text(value: Any, depth: int = 0) -> str:
    """As a person would write it: `patient, thrifty`, or `street: Quay Lane; rooms: (hall, loft)`."""
    if depth > limits.NESTING:
        raise InvalidValue(f"nested more than {limits.NESTING} deep")
    if isinstance(value, dict):
        text = "; ".join(f"{whole_text(key)}: {_plain_text(item, depth + 1)}" for key, item in value.items())
    elif isinstance(value, list | tuple):
        text = ", ".join(_plain_text(item, depth + 1) for item in value)
    elif is_null(value):
        return ""
    elif isinstance(value, bool | int | float):
        return json.dumps(value)
    else:
        return value.text if isinstance(value, Unquoted) else whole_text(value)
    return f"({text})" if depth else text
