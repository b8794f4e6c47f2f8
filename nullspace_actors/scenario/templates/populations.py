"""An entry of `entities` with `count` or `personas` stands for many entities."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any

from attrs import frozen

from nullspace_actors import limits
from nullspace_actors.scenario.templates.assignments import MIND_KEYS
from nullspace_actors.scenario.templates.placeholders import Filler, placeholders_in, value_under
from nullspace_actors.scenario.templates.sheet_files import SheetFiles
from nullspace_actors.scenario.templates.sheets import EMPTY, Sheet, Wanted
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, Raw, inside, read_written, setting

POPULATION_KEYS = ("count", "personas")
_NUMBER_KEYS = ("heartbeat", "first_turn", "compute")
_SPELL_CHECKED_KEYS = ("directive", *_NUMBER_KEYS, "model", "mind")
_COLUMN_KEYS = ("name", *_SPELL_CHECKED_KEYS, "group")
_NUMBER = "n"  # a parameter or a column of this name comes first
_SUFFIX = "0"  # the number again, under a name that no parameter can have


@frozen(kw_only=True)
class Population:
    count: int | None = setting("Makes this many entities, numbered by $n.", None, least=0, most=limits.ENTITIES)
    personas: Raw = setting("A CSV or JSON file in the scenario's folder, or a list: an entity for each row.", None)


def is_population(entry: object) -> bool:
    return isinstance(entry, dict) and any(key in entry for key in POPULATION_KEYS)


def members(
    entry: dict[str, Any], parameters: Mapping[str, Any], filler: Filler, files: SheetFiles
) -> Iterator[tuple[dict[str, Any], str | None]]:
    """Each entity, with the file and line of its row if it has one."""
    written = {key: entry[key] for key in POPULATION_KEYS if key in entry}
    rows = {"personas": written.pop("personas")} if isinstance(entry.get("personas"), list) else {}  # stay as written
    size = read_written(Population, filler.fill(written, parameters) | rows)
    pattern = {key: value for key, value in entry.items() if key not in POPULATION_KEYS}
    if size.personas is None:
        if size.count is None:
            raise InvalidValue("give a number of entities, or a file of personas", "count")
        pattern = _numbered(pattern, parameters)
        for number in range(1, size.count + 1):
            yield filler.fill(pattern, {_NUMBER: number, **parameters, _SUFFIX: number}), None
        return
    with inside("personas"):
        sheet, direct = _open_sheet(pattern, parameters, size.personas, files)
    if size.count is not None and size.count > len(sheet.rows):
        raise InvalidValue(f"{sheet.source} has only {len(sheet.rows):,} rows, not {size.count:,}", "count")
    pattern = pattern if "name" in direct else _numbered(pattern, parameters)
    for number, persona in enumerate(sheet.rows[: size.count], 1):
        direct_keys = [key for key in direct if persona.cells[key] != EMPTY or key == "name"]
        own = {key: value_under(key, persona.cells[key]) for key in direct_keys}
        own |= {key: sheet.number(persona, key) for key in _NUMBER_KEYS if key in own}
        replaced = {*own, *(MIND_KEYS if own.keys() & MIND_KEYS else ())}
        shared = {key: value for key, value in pattern.items() if key not in replaced}
        known = {_NUMBER: number, **persona.cells, **parameters, _SUFFIX: number}
        yield filler.fill(shared, known) | own, persona.place


def _numbered(pattern: dict[str, Any], parameters: Mapping[str, Any]) -> dict[str, Any]:
    if "name" not in pattern:
        raise InvalidValue("'name' is missing")
    with inside("name"):
        name: str = read_written(str, pattern["name"])
    differs = any(key not in parameters for key in placeholders_in(name))
    return pattern if differs else pattern | {"name": f"{name}-${{{_SUFFIX}}}"}


def _open_sheet(
    pattern: dict[str, Any], parameters: Mapping[str, Any], written: Any, files: SheetFiles
) -> tuple[Sheet, list[str]]:
    """The sheet, and those of its columns that set an entity's key directly."""
    mentioned = dict.fromkeys(placeholders_in(pattern))
    needed = [key for key in mentioned if key not in parameters and key not in (_NUMBER, _SUFFIX)]
    named = [] if "name" in pattern else ["name"]
    sheet = files.read(written, Wanted("persona", needed + named, _COLUMN_KEYS, limits.ENTITIES))
    source = sheet.source
    for column in sheet.columns:
        if column in mentioned and column in parameters:
            raise InvalidValue(f"{quote(column)} is both a parameter and a column of {source}; rename one")
    direct = [key for key in _COLUMN_KEYS if key in sheet.columns and not any(placeholders_in(pattern.get(key)))]
    unused = [column for column in sheet.columns if column not in direct and column not in mentioned]
    for column in unused:
        absent = [key for key in _SPELL_CHECKED_KEYS if key not in sheet.columns]
        if nearest := difflib.get_close_matches(column, absent, n=1, cutoff=0.85) or [
            key for key in absent if column.startswith(f"{key}_")
        ]:
            raise InvalidValue(f"{source}: nothing reads the column {quote(column)}; did you mean {quote(nearest[0])}?")
    thinks = "model" in pattern or "model" in direct
    if unused and thinks and not needed and "directive" not in direct:
        advice = f"head it `directive`, or write ${unused[0]} in the directive"
        raise InvalidValue(f"{source}: nothing reads the column {quote(unused[0])}, so all would be alike; {advice}")
    return sheet, direct
