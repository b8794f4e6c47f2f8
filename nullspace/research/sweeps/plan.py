"""Which cells a sweep has, and putting them in the store before any runs.

A session's randomness comes from the seed and its name. A cell is named after its values and its replicate, so
its history depends on nothing else: not on the processes, nor on what else the grid holds.
"""

import itertools
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import orjson

from nullspace.models.pool import first_calls_at_once
from nullspace.research.measures.custom import MEASURES
from nullspace.runs.preparing import prepare_scenario
from nullspace.runs.running import require_room
from nullspace.runs.stored_code import record_code
from nullspace.runs.stored_settings import check_resumable, keep_settings, record_spending
from nullspace.settings import Settings
from nullspace_actors import limits
from nullspace_actors.errors import BadInput
from nullspace_actors.history.codec import encode
from nullspace_actors.randomness import derive
from nullspace_actors.scenario.loading import fill_template, pack_scenario, read_scenario
from nullspace_actors.scenario.opening import opening_event
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.scenario.spelling import spell_value
from nullspace_actors.scenario.templates.assignments import axis_values
from nullspace_actors.scenario.templates.template import Template
from nullspace_actors.units import quote
from nullspace_actors.validation import inside, resolve
from stores import Connection, NewSession, StoredSession, leases, sessions
from stores import settings as stored_settings
from stores.research import measured

MOST_CELLS = limits.COPIES
MOST_POINTS = 10_000
MOST_ENTITIES = 10 * limits.ENTITIES_IN_RUN
_READABLE = re.compile(r"[\w.+/-]{1,32}")
_POINT_NAME_CHARS = limits.NAME_CHARS - 10  # leaves room for the replicate


@attrs.frozen
class Plan:
    """A sweep whose every point has been checked, and whose cells are ready to store."""

    name: str
    points: dict[bytes, list[NewSession]]  # by their scenario, as it is stored
    phrases: tuple[str, ...]
    calls_at_once: int | None  # what one run would send to a provider, if any scenario names a model
    origin: dict[str, Any]  # what a report needs to say how the sweep was made

    @property
    def size(self) -> int:
        return sum(map(len, self.points.values()))


def plan_sweep(
    template: Template, grid: Mapping[str, Any], seeds: int, phrases: tuple[str, ...], settings: Settings
) -> Plan:
    """Expands the grid into cells. Raises `BadInput` if the scenario is invalid at any point."""
    if type(seeds) is not int or seeds < 1:
        raise BadInput(f"the number of seeds is a whole number from 1, not {quote(seeds)}")
    axes, base = _axes(template, grid)
    count = math.prod(map(len, axes.values()))
    if count > MOST_POINTS:
        raise BadInput(f"the grid has {count:,} points; the limit is {MOST_POINTS:,}")
    points: dict[bytes, list[NewSession]] = {}
    limits_on_calls: set[int] = set()
    for values in itertools.product(*axes.values()):
        scenario = _scenario_at(template, dict(zip(axes, values, strict=True)), settings)
        replicates = seeds * scenario.copies
        if count * replicates > MOST_CELLS or count * replicates * len(scenario.entities) > MOST_ENTITIES:
            raise BadInput(f"a sweep holds at most {MOST_CELLS:,} cells, and {MOST_ENTITIES:,} entities over them all")
        limits_on_calls.update(first_calls_at_once(spec.model, settings) for _, _, spec in scenario.models())
        require_room(scenario, count * replicates)
        points[pack_scenario(scenario)] = [_cell(scenario, replicate) for replicate in range(1, replicates + 1)]
    source = template.document and (Path(template.document.source).name, template.document.text)
    flags = _flags(template, axes, seeds, phrases, settings)
    origin = {"name": base.name, "seeds": seeds, "source": source, "flags": flags}
    return Plan(base.name, points, phrases, min(limits_on_calls, default=None), origin)


def store_plan(db: Connection, plan: Plan, settings: Settings, store_name: str) -> list[StoredSession]:
    """Adds the cells that the store lacks. Returns those that are still to be run or measured."""
    held = {each.name: each for each in sessions.every(db) if "parent" not in each.labels}
    earlier = stored_settings.get(db, "sweep")
    if held:
        _check_same_sweep(db, plan, held, earlier is not None, store_name)
        check_resumable(db, settings)
        leases.require_free(db, [each.id for each in held.values()], settings.wall_time())
        record_spending(db, settings)
    else:
        keep_settings(db, settings)
    record_code(db, plan.points, settings)
    stored_settings.put(db, "sweep", plan.origin)
    if plan.phrases or MEASURES.entries:
        measured.forget(db)  # the user's code may have changed
    cells = list(held.values())
    for packed, planned in plan.points.items():
        cells += sessions.create(db, packed, [cell for cell in planned if cell.name not in held])
    done = measured.sessions(db)
    return [cell for cell in cells if not (cell.finished and cell.id in done)]


def _axes(template: Template, grid: Mapping[str, Any]) -> tuple[dict[str, list[Any]], Scenario]:
    """The file's grid, less what was set, with the given axes in place of its own. Also the first point."""
    given = {}
    for key, written in grid.items():
        if key in template.chosen:
            raise BadInput(f"{quote(key)} is both set and on the grid")
        with inside("grid", key):
            given[key] = axis_values(written.tolist() if hasattr(written, "tolist") else written)
    axes = {key: values for key, values in template.grid().items() if key not in template.chosen} | given
    for key, values in axes.items():
        with inside("grid", key):
            if len(set(map(_spelling, values))) < len(values):
                raise BadInput("it lists a value twice")
    return axes, fill_template(template.choosing({key: values[0] for key, values in axes.items()}))


def _flags(
    template: Template, axes: Mapping[str, list[Any]], seeds: int, phrases: tuple[str, ...], settings: Settings
) -> list[str]:
    """The command-line flags that give this sweep from its file."""
    pairs = [("--seeds", str(seeds)), *(("--phrase", phrase) for phrase in phrases)]
    pairs += [("--grid", f"{key}={','.join(map(spell_value, values))}") for key, values in axes.items()]
    pairs += [("--set", f"{key}={spell_value(value)}") for key, value in template.chosen.items()]
    pairs += [(f"--{key.replace('_', '-')}", str(value)) for key, value in settings.model_options.items()]
    return [word for pair in [*pairs, ("--model", settings.model)] if pair[1] for word in pair if word]


def _scenario_at(template: Template, point: dict[str, Any], settings: Settings) -> Scenario:
    filled = fill_template(template.choosing(point))
    written = {key: value for key, value in filled.written.items() if key != "grid"}
    scenario = read_scenario(written | {"name": _point_name(filled.name, point)}, filled.document)
    scenario = prepare_scenario(scenario, settings, to_run=False)
    prepare_scenario(attrs.evolve(scenario, name=f"{scenario.name}-1", copies=1), settings.without_model())
    return scenario


def _point_name(name: str, point: Mapping[str, Any]) -> str:
    for key in sorted(point):
        value = _spelling(point[key])
        name += f"-{key.rpartition('.')[2]}={value if _READABLE.fullmatch(value) else _hashed(value)}"
    return name if len(name) <= _POINT_NAME_CHARS else f"{name[: _POINT_NAME_CHARS - 13]}-{_hashed(name)}"


def _spelling(value: object) -> str:
    plain = resolve(value)
    return plain if isinstance(plain, str) else orjson.dumps(plain, option=orjson.OPT_SORT_KEYS).decode()


def _hashed(text: str) -> str:
    return f"{derive(text) >> 15:012x}"


def _cell(scenario: Scenario, replicate: int) -> NewSession:
    name = f"{scenario.name}-{replicate}"
    return NewSession(name, [encode(opening_event(scenario, name))], None, {"replicate": replicate})


def _check_same_sweep(
    db: Connection, plan: Plan, held: Mapping[str, StoredSession], is_sweep: bool, store_name: str
) -> None:
    advice = "choose another path, or finish that one with `resume`"
    if not is_sweep:
        raise BadInput(f"{store_name} already holds a run; {advice}")
    planned = {cell.name: packed for packed, cells in plan.points.items() for cell in cells}
    stored = {number: sessions.scenario(db, number) for number in {each.scenario_id for each in held.values()}}
    conflict = f"{store_name} holds another sweep"
    for name, cell in held.items():
        if name not in planned:
            raise BadInput(f"{conflict}, with the cell {quote(name)} that this one lacks; {advice}")
        if planned[name] != stored[cell.scenario_id]:
            raise BadInput(f"{conflict}, in which {quote(name)} has a different scenario; {advice}")
