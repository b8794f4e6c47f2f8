"""A table as spreadsheets save it: any usual separator, a title above the header, empty rows."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from attrs import frozen

from nullspace_actors import limits
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.scenario.document import bare_word
from nullspace_actors.scenario.templates.placeholders import key_for
from nullspace_actors.scenario.templates.sheets import Sheet, SheetRow, Wanted
from nullspace_actors.units import quote

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50
_FORMULA_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|ERROR!)")


@frozen
class _Header:
    separator: str
    line: int
    columns: list[str]


def read_delimited(source: str, text: str, wanted: Wanted) -> Sheet:
    """The header is the row with most of the columns that the scenario can use. Raises `BadInput`."""
    lines = io.StringIO(text, newline=None).readlines()
    header = _find_header(lines, wanted.usable)
    if header is None:
        raise BadInput(f"{source} is empty")
    columns = [column for column in header.columns if column]
    for column in wanted.needed:
        if column not in columns:
            raise BadInput(
                f"{source}:{header.line}: the header has no column {quote(column)}; {suggest(column, columns)}"
            )
    for column in wanted.usable:
        if columns.count(column) > 1:
            raise BadInput(f"{source}:{header.line}: two columns are named {quote(column)}")
    rows = list(islice(_checked_rows(source, lines, header, wanted), wanted.most_rows + 1))
    if not rows:
        raise BadInput(f"{source}:{header.line}: there are no rows under the header")
    return Sheet(source, columns, rows, header.separator)


def _find_header(lines: Sequence[str], usable: set[str]) -> _Header | None:
    candidates = []
    for separator in _SEPARATORS:
        for number, line in enumerate(lines[:_LINES_ABOVE_HEADER], 1):
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                if any(columns := [key_for(cell) for cell in cells]):
                    candidates.append(_Header(separator, number, columns))

    def fitness(header: _Header) -> tuple[int, int, int]:
        found = len(usable.intersection(header.columns))
        return found, -header.line, len(header.columns)

    return max(candidates, key=fitness, default=None)


def _checked_rows(source: str, lines: Sequence[str], header: _Header, wanted: Wanted) -> Iterator[SheetRow]:
    width = max(index for index, column in enumerate(header.columns, 1) if column)
    usable, after_gap = wanted.usable, False
    for line, cells in _rows(source, lines, header):
        if not any(cells):
            after_gap = True
        elif [key_for(cell[: limits.NAME_CHARS]) for cell in cells] != header.columns:
            if fault := _fault_in(cells, header, width, after_gap, wanted.noun):
                raise BadInput(f"{source}:{line}: {fault}")
            row = dict.fromkeys(header.columns, "") | dict(zip(header.columns, cells, strict=False))
            for column in usable.intersection(row):
                if _FORMULA_ERROR.fullmatch(row[column]):
                    raise BadInput(f"{source}:{line}: {column} is {row[column]}, which is a spreadsheet's error")
            after_gap = False
            yield SheetRow(f"{source}:{line}", {column: bare_word(cell) for column, cell in row.items() if column})


def _fault_in(cells: list[str], header: _Header, width: int, after_gap: bool, noun: str) -> str | None:
    if any(cells[len(header.columns) :]):
        advice = f"text that holds {quote(header.separator)} needs double quotes"
        return f"this row has {len(cells)} cells and the header has {len(header.columns)}; {advice}"
    first = next(filter(None, cells))
    is_alone = width > 1 and sum(map(bool, cells)) == 1
    if (is_alone and (after_gap or len(cells) == 1 or first.startswith("#"))) or key_for(first) in ("total", "totals"):
        return f"{quote(first)} could be a note or a {noun}; delete the row, or make it like those above"
    return None


def _rows(source: str, lines: Sequence[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[header.line :], delimiter=header.separator, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            yield line, [cell.replace("\xa0", " ").strip() for cell in cells]
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f'{source}:{line}: not valid CSV: {error}; inside double quotes, write a " as ""') from None
