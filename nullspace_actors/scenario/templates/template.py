"""A scenario as it was written, from which one is made for each choice of parameters."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from nullspace_actors import limits
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.scenario.document import Document
from nullspace_actors.scenario.templates.assignments import assign, axis_values
from nullspace_actors.scenario.templates.cases import Case, read_cases
from nullspace_actors.scenario.templates.naming import name_with
from nullspace_actors.scenario.templates.placeholders import Filler, key_for
from nullspace_actors.scenario.templates.populations import POPULATION_KEYS, is_population, members
from nullspace_actors.scenario.templates.sheet_files import SheetFiles
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, inside, key_of, read_written, resolve
from nullspace_actors.validation.fields import whole_text
from nullspace_actors.validation.strict import as_mapping, is_null

_CASE_KEYS = ("cases", "case")

Origin = tuple[int, str | None]
"""The entry of `entities` that an entity came from, and its row in a file of personas."""


class Expansion(Document):
    """Traces a place in the filled-in data back to what was written."""

    def __init__(self, written: Document | None, origins: Sequence[Origin], chosen: Mapping[str, Any]) -> None:
        self.source = written.source if written else "scenario"
        self._written, self._origins, self._chosen = written, origins, chosen

    def line_of(self, path: Sequence[Any]) -> int:
        if origin := self._origin(path):
            path = ("entities", origin[0], *path[2:])
        return self._written.line_of(path) if self._written else 1

    def locate(self, error: InvalidValue) -> str:
        origin = self._origin(error.path)
        notes = [f"from {origin[1]}"] if origin and origin[1] else []
        values = [f"{key}={getattr(value, 'text', None) or quote(value)}" for key, value in self._chosen.items()]
        notes += [f"with {', '.join(values)}"] if values else []
        place = super().locate(error) if self._written else str(error)
        return place + (f" ({', '.join(notes)})" if notes else "")

    def _origin(self, path: Sequence[Any]) -> Origin | None:
        is_entity = len(path) > 1 and path[0] == "entities" and isinstance(path[1], int)
        return self._origins[path[1]] if is_entity and path[1] < len(self._origins) else None


@attrs.frozen
class Template:
    data: dict[str, Any]
    document: Document | None = None
    files: SheetFiles = attrs.Factory(lambda: SheetFiles(Path()))
    chosen: Mapping[str, Any] = attrs.Factory(dict)  # parameters, and other keys by their paths
    _cases_read: dict[str, Case] = attrs.Factory(dict)  # shared by the templates that come from this one

    def choosing(self, values: Mapping[str, Any]) -> "Template":
        for key, value in values.items():
            with inside(whole_text(key)):
                resolve(value)  # refuses what a store could not hold
        template = attrs.evolve(self, chosen={**self.chosen, **values})
        return attrs.evolve(template, cases_read={}) if "cases" in values else template

    def replacing(self, fields: Mapping[str, Any]) -> "Template":
        """With these top-level keys in place of what was written or chosen."""
        chosen = {key: value for key, value in self.chosen.items() if key.partition(".")[0] not in fields}
        return Template({**self.data, **fields}, self.document, self.files, chosen)

    @property
    def has_many_cases(self) -> bool:
        """Whether it has cases, and none of them is chosen."""
        return not is_null(self._own("cases")) and is_null(self._own("case"))

    def each_case(self, limit: int | None = None) -> list["Template"]:
        """A template for each of the first `limit` cases, or just this one if there is no choice."""
        if limit is not None and (type(limit) is not int or limit < 1):
            raise BadInput(f"the limit is a number of cases, from 1, not {quote(limit)}")
        if limit is not None and is_null(self._own("cases")):
            raise BadInput("a limit takes the first cases, and this scenario has no `cases`")
        if not self.has_many_cases:
            return [self]
        with self._locating():
            return [attrs.evolve(self, data=self.data | {"case": case}) for case in list(self._cases())[:limit]]

    def grid(self) -> dict[str, list[Any]]:
        """The axes that the scenario itself gives."""
        with self._locating():
            return self._axes()

    def expand(self, data_type: type) -> tuple[dict[str, Any], Document | None]:
        """Plain scenario data, whose `parameters` record what was chosen, and what locates a fault in it."""
        entries = self.data.get("entities")
        has_populations = isinstance(entries, list) and any(map(is_population, entries))
        if not (has_populations or self.chosen or self.data.keys() & {"parameters", "grid", "cases"}):
            return self.data, self.document
        with self._locating():
            case = self._case()
        notes = {**self.chosen, "case": case.id} if case else self.chosen
        with self._locating(notes):
            data, origins = self._expand(data_type, case)
        return data, Expansion(self.document, origins, notes)

    @contextmanager
    def _locating(self, notes: Mapping[str, Any] | None = None) -> Iterator[None]:
        try:
            yield
        except InvalidValue as error:
            raise BadInput(Expansion(self.document, (), notes or self.chosen).locate(error)) from None

    def _expand(self, data_type: type, case: Case | None) -> tuple[dict[str, Any], list[Origin]]:
        declared = self._declared()
        keys = [*declared, *(key_of(field.name) for field in attrs.fields(data_type) if "hidden" not in field.metadata)]
        if case:
            self._check_against(case)
        for key in self._axes():
            with inside("grid", key):
                _check_key(key, keys)
        apart = ("parameters", "grid", *(_CASE_KEYS if case else ()))
        paths = {key: value for key, value in self.chosen.items() if key not in declared}
        for key in paths:
            _check_key(key, keys)
        paths = {key: value for key, value in paths.items() if key not in apart}
        data = {key: value for key, value in self.data.items() if key not in apart}
        for key in [key for key in paths if _sizes_population(key)]:
            data = assign(data_type, data, key, paths.pop(key))
        values = {key: self.chosen.get(key, value) for key, value in declared.items()}
        defaults = {key_for(key): value for key, value in values.items()}
        data, origins = self._fill(data, values, case.parameters(defaults) if case else {})
        for key, value in paths.items():
            data = assign(data_type, data, key, value)
        recorded = declared | {key: value for key, value in self.chosen.items() if key != "name" or key in declared}
        if case:
            recorded = {key: value for key, value in recorded.items() if key_for(key) not in (*case.cells, *apart)}
            data["case"] = case.record(defaults)
            if not {"name", "case"} <= self.chosen.keys():  # with both, the name is that of a cell to run again
                with inside("name"):
                    data["name"] = name_with(read_written(str, data.get("name", "scenario")), {"case": case.id})
        data |= {key: value for key, value in (("parameters", recorded), ("grid", self.data.get("grid"))) if value}
        return data, [] if "entities" in paths else origins

    def _own(self, key: str) -> Any:
        """The value of `cases` or `case`. A scenario without cases may have a parameter of either name."""
        parameters = self.data.get("parameters")
        is_a_parameter = isinstance(parameters, dict) and key in parameters
        return self.data.get(key) if is_a_parameter else self.chosen.get(key, self.data.get(key))

    def _cases(self) -> dict[str, Case]:
        declared, written = self._declared(), self._own("cases")
        with inside("cases"):
            if isinstance(written, str) and "$" in written:
                raise InvalidValue("a parameter cannot name the file; to use another, give --set cases=FILE")
            if not self._cases_read:
                rest = {
                    key: value for key, value in self.data.items() if key not in ("parameters", "grid", *_CASE_KEYS)
                }
                self._cases_read.update(read_cases(written, rest, declared, self.files))
        return self._cases_read

    def _case(self) -> Case | None:
        """The case that is chosen, or else the first."""
        if is_null(self._own("cases")):
            return None
        cases = self._cases()
        if self.has_many_cases:
            return next(iter(cases.values()))
        with inside("case"):
            written = self._own("case")
            wanted: str = str(written) if type(written) is int else read_written(str, written)
            if wanted not in cases:
                raise InvalidValue(f"there is no case {quote(wanted)}; {suggest(wanted, cases)}")
        return cases[wanted]

    def _check_against(self, case: Case) -> None:
        for key in (*self.chosen, *self._axes()):
            is_a_key = key in ("name", "seed", "description", *_CASE_KEYS) and key not in self._declared()
            if key_for(key) in case.cells and not is_a_key:
                raise BadInput(f"{quote(key)} is a column of the cases, so it cannot also be set or be on a grid")

    def _section(self, key: str) -> dict[str, Any]:
        with inside(key):
            return {} if is_null(self.data.get(key)) else as_mapping(self.data[key])

    def _declared(self) -> dict[str, Any]:
        declared, seen = self._section("parameters"), set()
        for name in declared:
            if not name.isidentifier() or len(name) > limits.NAME_CHARS:
                raise InvalidValue("a parameter's name has only letters, digits and _", "parameters", name)
            if key_for(name) in seen:
                raise InvalidValue("another parameter has this name, ignoring case", "parameters", name)
            seen.add(key_for(name))
        return declared

    def _axes(self) -> dict[str, list[Any]]:
        axes = {}
        for key, values in self._section("grid").items():
            with inside("grid", key):
                axes[key] = axis_values(values)
        return axes

    def _fill(
        self, data: dict[str, Any], values: dict[str, Any], cells: dict[str, Any]
    ) -> tuple[dict[str, Any], list[Origin]]:
        filler, known = Filler(), {key_for(name): value for name, value in values.items()} | cells
        entries = data.get("entities")
        apart: dict[str, Any] = {"entities": []} if isinstance(entries, list) else {}
        filled = filler.fill(data | apart, known or None)
        origins: list[Origin] = []
        for index, entry in enumerate(entries if isinstance(entries, list) else ()):
            with inside("entities", index):
                for entity, row in self._entities(entry, known, filler):
                    filled["entities"].append(entity)
                    origins.append((index, row))
                    if len(origins) > limits.ENTITIES:
                        raise InvalidValue(f"a session has at most {limits.ENTITIES:,} entities")
        for name in values:
            if key_for(name) not in filler.used:
                raise InvalidValue(
                    f"nothing uses this parameter; write ${name} where its value belongs", "parameters", name
                )
        return filled, origins

    def _entities(self, entry: Any, known: dict[str, Any], filler: Filler) -> Iterator[tuple[Any, str | None]]:
        if is_population(entry):
            yield from members(entry, known, filler, self.files)
        else:
            yield filler.fill(entry, known or None), None


def _check_key(key: str, known: Sequence[str]) -> None:
    first = key.partition(".")[0]
    if first not in known or first in ("parameters", "grid"):
        others = [each for each in known if each not in ("parameters", "grid")]
        raise BadInput(f"{quote(first)} is not a parameter or a key that can be set; {suggest(first, others)}")


def _sizes_population(key: str) -> bool:
    steps = key.split(".")
    return len(steps) == 3 and steps[0] == "entities" and steps[2] in POPULATION_KEYS
