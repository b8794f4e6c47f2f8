"""`cases` is a table in which each row makes a session, and each column is a parameter."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

from attrs import frozen

from nullspace_actors import limits, names
from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.templates.placeholders import Nested, key_for, placeholders_in
from nullspace_actors.scenario.templates.populations import is_population
from nullspace_actors.scenario.templates.sheet_files import SheetFiles
from nullspace_actors.scenario.templates.sheets import EMPTY, Wanted
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, Unquoted, resolve

_ID = "id"
_LEADING_ZERO = re.compile(r"[-+]?0[0-9ox]")


@frozen
class Case:
    id: str
    place: str
    cells: dict[str, Any]

    def parameters(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        """Its cells. An empty one leaves a parameter of that name at its default."""
        return {key: defaults.get(key, cell) if cell == EMPTY else cell for key, cell in self.cells.items()}

    def record(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        """The scenario's key `case`, from which tables take their columns."""
        values = {key: _for_tables(value) for key, value in self.parameters(defaults).items() if key != _ID}
        return {"id": self.id, "values": values}


def read_cases(
    written: Any, data: Mapping[str, Any], parameters: Collection[str], files: SheetFiles
) -> dict[str, Case]:
    """The cases by their ids, in order. `data` is the rest of the scenario. Raises `BadInput`."""
    entries = data.get("entities")
    fixed = [entry for entry in entries if not is_population(entry)] if isinstance(entries, list) else entries
    declared, mentioned = set(map(key_for, parameters)), set(placeholders_in(dict(data)))
    # In a population's entry, a placeholder may be a persona's column instead.
    needed = [key for key in dict.fromkeys(placeholders_in({**data, "entities": fixed})) if key not in declared]
    sheet = files.read(written, Wanted("case", needed, {_ID, *mentioned}, limits.COPIES, in_every_row=True))
    if len(sheet.rows) > limits.COPIES:
        raise BadInput(f"{sheet.source} has more than {limits.COPIES:,} cases")
    if mentioned.isdisjoint(sheet.columns):
        example = next((column for column in sheet.columns if column != _ID), _ID)
        advice = f"write ${example} where its value belongs"
        raise BadInput(f"nothing uses a column of {sheet.source}, so all cases would be alike; {advice}")
    cases: dict[str, Case] = {}
    for number, row in enumerate(sheet.rows, 1):
        for column, value in row.cells.items():
            if column in mentioned and isinstance(value, Unquoted):
                sheet.number(row, column)  # refuses one that could be read in two ways
        cell = row.cells.get(_ID, str(number))
        case = Case(getattr(cell, "text", cell), row.place, row.cells)
        if fault := names.why_invalid(case.id):
            raise BadInput(f"{row.place}: the id names the case, and {fault}")
        if (first := cases.setdefault(case.id, case)) is not case:
            raise BadInput(f"{row.place}: the id {quote(case.id)} is also at {first.place}")
    return cases


def _for_tables(cell: Any) -> Any:
    """A cell stays text where a number would lose some of it, as with `007`."""
    if isinstance(cell, Nested):
        try:
            return resolve(cell.data)
        except InvalidValue:
            return cell.text
    if isinstance(cell, Unquoted):
        is_too_large = not math.fabs(cell.value or 0) < 2**63
        return cell.text if is_too_large or _LEADING_ZERO.match(cell.text) else cell.value
    return cell
