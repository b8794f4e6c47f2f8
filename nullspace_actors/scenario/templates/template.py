"""A scenario as it was written, from which one is made for each choice of parameters."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from nullspace_actors import limits
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.scenario.document import Document, decode_text, read_limited
from nullspace_actors.scenario.templates.assignments import assign, axis_values
from nullspace_actors.scenario.templates.placeholders import Filler, key_for
from nullspace_actors.scenario.templates.populations import POPULATION_KEYS, is_population, members
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, inside, key_of, resolve
from nullspace_actors.validation.fields import whole_text
from nullspace_actors.validation.strict import as_mapping, is_null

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
    folder: Path = Path()  # personas come from inside it
    chosen: Mapping[str, Any] = attrs.Factory(dict)  # parameters, and other keys by their paths
    files: dict[str, str] = attrs.Factory(dict)  # the text of each file that has been read

    def choosing(self, values: Mapping[str, Any]) -> "Template":
        for key, value in values.items():
            with inside(whole_text(key)):
                resolve(value)  # refuses what a store could not hold
        return attrs.evolve(self, chosen={**self.chosen, **values})

    def grid(self) -> dict[str, list[Any]]:
        """The axes that the scenario itself gives."""
        with self._locating():
            return self._axes()

    def expand(self, data_type: type) -> tuple[dict[str, Any], Document | None]:
        """Plain scenario data, whose `parameters` record what was chosen, and what locates a fault in it."""
        entries = self.data.get("entities")
        has_populations = isinstance(entries, list) and any(map(is_population, entries))
        if not (has_populations or self.chosen or self.data.keys() & {"parameters", "grid"}):
            return self.data, self.document
        with self._locating():
            data, origins = self._expand(data_type)
        return data, Expansion(self.document, origins, self.chosen)

    @contextmanager
    def _locating(self) -> Iterator[None]:
        try:
            yield
        except InvalidValue as error:
            raise BadInput(Expansion(self.document, (), self.chosen).locate(error)) from None

    def _expand(self, data_type: type) -> tuple[dict[str, Any], list[Origin]]:
        declared = self._declared()
        keys = [*declared, *(key_of(field.name) for field in attrs.fields(data_type) if "hidden" not in field.metadata)]
        for key in self._axes():
            with inside("grid", key):
                _check_key(key, keys)
        paths = {key: value for key, value in self.chosen.items() if key not in declared}
        data = {key: value for key, value in self.data.items() if key not in ("parameters", "grid")}
        for key in paths:
            _check_key(key, keys)
        for key in [key for key in paths if _sizes_population(key)]:
            data = assign(data_type, data, key, paths.pop(key))
        data, origins = self._fill(data, {key: self.chosen.get(key, value) for key, value in declared.items()})
        for key, value in paths.items():
            data = assign(data_type, data, key, value)
        recorded = declared | {key: value for key, value in self.chosen.items() if key != "name" or key in declared}
        data |= {key: value for key, value in (("parameters", recorded), ("grid", self.data.get("grid"))) if value}
        return data, [] if "entities" in paths else origins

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

    def _fill(self, data: dict[str, Any], values: dict[str, Any]) -> tuple[dict[str, Any], list[Origin]]:
        filler, known = Filler(), {key_for(name): value for name, value in values.items()}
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
            yield from members(entry, known, filler, self._read_file)
        else:
            yield filler.fill(entry, known or None), None

    def _read_file(self, written: str) -> tuple[str, str]:
        path = self.folder / written.replace("\\", "/")
        if written not in self.files:
            try:
                real = path.resolve()
            except (OSError, RuntimeError, ValueError) as error:
                raise BadInput(f"cannot read {quote(written)}: {error}") from None
            if not real.is_relative_to(self.folder.resolve()):
                raise BadInput(f"{quote(written)} is outside the scenario's folder; copy the file into it")
            if real.suffix.lower() not in (".csv", ".tsv", ".txt"):
                raise BadInput(f"{quote(written)} is not a .csv, .tsv or .txt file; save the sheet as CSV UTF-8")
            if not real.is_file():
                raise BadInput(f"there is no file at {path}")
            self.files[written] = decode_text(str(path), read_limited(real))
        return str(path), self.files[written]


def _check_key(key: str, known: Sequence[str]) -> None:
    first = key.partition(".")[0]
    if first not in known or first in ("parameters", "grid"):
        others = [each for each in known if each not in ("parameters", "grid")]
        raise BadInput(f"{quote(first)} is not a parameter or a key that can be set; {suggest(first, others)}")


def _sizes_population(key: str) -> bool:
    steps = key.split(".")
    return len(steps) == 3 and steps[0] == "entities" and steps[2] in POPULATION_KEYS
