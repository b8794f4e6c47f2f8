"""Scenarios from files, from Python values and from a store. All pass through the same reader."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Unpack

import attrs
import orjson

from nullspace_actors import limits
from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.consistency import check_consistency
from nullspace_actors.scenario.document import Document, bare_word, read_limited
from nullspace_actors.scenario.keywords import ScenarioKeywords
from nullspace_actors.scenario.spec import EntitySpec, Scenario
from nullspace_actors.scenario.templates.sheet_files import SheetFiles
from nullspace_actors.scenario.templates.template import Template
from nullspace_actors.validation import InvalidValue, read_written, resolve
from nullspace_actors.validation.strict import as_mapping, is_null, read_written_field

_UNQUOTED = "\0unquoted"


def load_scenario(path: str | os.PathLike[str], values: Mapping[str, Any] | None = None) -> Scenario:
    """Reads a scenario from a YAML or JSON file. Raises `BadInput`, with the file, the line and the cause.

    `values` sets parameters, or other keys by their paths, such as `session.compute`. With `cases`, the
    result is the first case's scenario, and `run` and `sweep` go through them all.
    """
    return fill_template(load_template(path).choosing(values or {}))


def load_template(path: str | os.PathLike[str]) -> Template:
    path = Path(path)
    document = Document(str(path), read_limited(path))
    try:
        data = _data_in(document)
    except InvalidValue as error:
        raise BadInput(document.locate(error)) from None
    return Template(data, document, SheetFiles(path.parent))


def is_as_in_its_file(template: Template) -> bool:
    return template.document is not None and template.data == _data_in(template.document)


def _data_in(document: Document) -> dict[str, Any]:
    return _named(document.data, Path(document.source).stem[: limits.NAME_CHARS].strip())


def build_scenario(**fields: Unpack[ScenarioKeywords]) -> Scenario:
    """A scenario from keyword arguments, which are the keys of a scenario file. Raises `BadInput`."""
    fill_template(Template(dict(fields)))  # so that a fault is reported with its place
    return fill_template(Template(resolve(fields)))


def amend_scenario(scenario: Scenario, **fields: Unpack[ScenarioKeywords]) -> Scenario:
    """The scenario with some of its top-level keys replaced. Its parameters stay as they were filled in."""
    if "parameters" in fields:
        raise BadInput("the parameters are already filled in; give their values to load_scenario")
    if scenario.template and scenario.template.has_many_cases:
        return fill_template(scenario.template.replacing(fields))
    if "cases" in fields:
        raise BadInput("the scenario is already filled in; give its cases to load_scenario or build_scenario")
    return read_scenario({**scenario.written, **fields}, scenario.document)


def each_case(scenario: Scenario, limit: int | None = None) -> list[Scenario]:
    """The scenario of each of the first `limit` cases, or just this one if it has no cases."""
    template = scenario.template or Template({})
    templates = template.each_case(limit)
    if not template.has_many_cases:
        return [scenario]
    sessions = len(templates) * scenario.copies
    if sessions > limits.COPIES or sessions * len(scenario.entities) > limits.ENTITIES_IN_RUN:
        most = f"{limits.COPIES:,} sessions, and {limits.ENTITIES_IN_RUN:,} entities over them all"
        raise BadInput(f"a run holds at most {most}; take fewer cases with --limit")
    return [fill_template(each) for each in templates]


def fill_template(template: Template) -> Scenario:
    data, document = template.expand(Scenario)
    return attrs.evolve(read_scenario(data, document), template=None if data is template.data else template)


def _named(data: object, default_name: str) -> dict[str, Any]:
    written = {key: value for key, value in as_mapping(data).items() if key != "$schema"}
    if is_null(written.get("name")):
        written["name"] = default_name
    return written


def read_scenario(data: object, document: Document | None = None, default_name: str = "scenario") -> Scenario:
    try:
        written = _named(data, default_name)
        scenario: Scenario = attrs.evolve(read_written(Scenario, written), written=written, document=document)
        check_consistency(scenario)
    except InvalidValue as error:
        raise BadInput(document.locate(error) if document else str(error)) from None
    return scenario


def pack_scenario(scenario: Scenario) -> bytes:
    """The stored form: JSON of what was written, in which bare words are still to be decided by their fields."""
    return orjson.dumps(scenario.written, default=lambda word: {_UNQUOTED: word.text})


def unpack_scenario(packed: bytes) -> Scenario:
    return read_scenario(_unpack(orjson.loads(packed)))


class PackedScenario:
    """A stored scenario, read a key at a time. That is far quicker than unpacking and checking it all."""

    def __init__(self, packed: bytes) -> None:
        self._data = orjson.loads(packed)
        self._read: dict[str, Any] = {}

    def read(self, key: str) -> Any:
        """What the `Scenario` has under this name."""
        if key not in self._read:
            self._read[key] = read_written_field(getattr(attrs.fields(Scenario), key), _unpack(self._data.get(key)))
        return self._read[key]

    def grouped_entities(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        """The name and the groups of each entity that states any."""
        entities, fields = self._data.get("entities"), attrs.fields(EntitySpec)
        for entity in entities if isinstance(entities, list) else [entities]:
            if isinstance(entity, dict) and "group" in entity:
                name, groups = _unpack(entity["name"]), _unpack(entity["group"])
                yield read_written_field(fields.name, name), read_written_field(fields.group, groups)


def _unpack(data: Any) -> Any:
    if isinstance(data, list):
        return [_unpack(item) for item in data]
    if isinstance(data, dict):
        return bare_word(data[_UNQUOTED]) if _UNQUOTED in data else {key: _unpack(item) for key, item in data.items()}
    return data
