"""Which cells a sweep has, and putting them in the store before any runs.

A session's randomness comes from the seed and its name. A cell is named after its case, its values and its
replicate, so its history depends on nothing else: not on the processes, nor on what else the grid holds. Paired
cells draw from the name that they would have with no grid.
"""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import attrs

from nullspace.models.pool import first_calls_at_once
from nullspace.research.measures.custom import MEASURES
from nullspace.runs.origin import describe_origin
from nullspace.runs.preparing import prepare_scenario
from nullspace.runs.running import require_room
from nullspace.runs.stored_code import record_code
from nullspace.runs.stored_settings import admit_resume, keep_settings, record_spending
from nullspace.settings import Settings
from nullspace_actors import limits
from nullspace_actors.errors import BadInput
from nullspace_actors.history.codec import encode
from nullspace_actors.scenario.loading import fill_template, pack_scenario, read_scenario
from nullspace_actors.scenario.opening import opening_event
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.scenario.spelling import spell_value
from nullspace_actors.scenario.templates.assignments import axis_values
from nullspace_actors.scenario.templates.naming import name_with, value_as_text
from nullspace_actors.scenario.templates.template import Template
from nullspace_actors.units import quote
from nullspace_actors.validation import inside, resolve
from stores import Connection, NewSession, StoredSession, leases, sessions
from stores import settings as stored_settings
from stores.research import measured

MOST_CELLS = limits.COPIES
MOST_POINTS = 10_000
MOST_ENTITIES = 10 * limits.ENTITIES_IN_RUN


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
    template: Template,
    grid: Mapping[str, Any],
    seeds: int,
    phrases: tuple[str, ...],
    settings: Settings,
    *,
    limit: int | None = None,
    paired: bool = False,
) -> Plan:
    """Crosses the grid, the cases and the seeds. Raises `BadInput` if the scenario is invalid at any point."""
    if type(seeds) is not int or seeds < 1:
        raise BadInput(f"the number of seeds is a whole number from 1, not {quote(seeds)}")
    axes, base = _axes(template, grid)
    count = math.prod(map(len, axes.values()))
    if count > MOST_POINTS:
        raise BadInput(f"the grid has {count:,} points; the limit is {MOST_POINTS:,}")
    points: dict[bytes, list[NewSession]] = {}
    limits_on_calls: set[int] = set()
    cases = template.each_case(limit)
    count *= len(cases)
    for values, case in itertools.product(itertools.product(*axes.values()), cases):
        point = dict(zip(axes, values, strict=True))
        scenario = _scenario_at(case, point, settings, base.name_without_case if paired else None)
        replicates = seeds * scenario.copies
        if count * replicates > MOST_CELLS or count * replicates * len(scenario.entities) > MOST_ENTITIES:
            raise BadInput(f"a sweep holds at most {MOST_CELLS:,} cells, and {MOST_ENTITIES:,} entities over them all")
        limits_on_calls.update(first_calls_at_once(spec.model, settings) for _, _, spec in scenario.models_and_judges())
        require_room(scenario, count * replicates)
        labels = {"case": scenario.case.id, "point": name_with("", point)} if scenario.case else {}
        points[pack_scenario(scenario)] = [_cell(scenario, number, labels) for number in range(1, replicates + 1)]
    origin = describe_origin(template, _flags(axes, seeds, phrases, paired), limit, settings)
    name = base.name_without_case
    firsts = {key: resolve(values[0]) for key, values in axes.items()}
    origin |= {"name": name, "seeds": seeds, "paired": paired, "baselines": firsts}
    return Plan(name, points, phrases, min(limits_on_calls, default=None), origin)


def store_plan(db: Connection, plan: Plan, settings: Settings, store_name: str) -> list[StoredSession]:
    """Adds the cells that the store lacks. Returns those that are still to be run or measured."""
    held = {each.name: each for each in sessions.every(db) if "parent" not in each.labels}
    earlier = stored_settings.get(db, "sweep")
    if held:
        _check_same_sweep(db, plan, held, earlier is not None, store_name)
        admit_resume(db, settings)
        leases.require_free(db, [each.id for each in held.values()], settings.wall_time())
        record_spending(db, settings)
    else:
        keep_settings(db, settings)
    record_code(db, plan.points, settings)
    if plan.phrases or MEASURES.entries:
        measured.forget(db)  # the user's code may have changed
    cells = list(held.values())
    for packed, planned in plan.points.items():
        cells += sessions.create(db, packed, [cell for cell in planned if cell.name not in held])
    stored_settings.put(db, "sweep", plan.origin | {"cells": len(cells)})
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
            if key in ("cases", "case") and template.has_many_cases:
                raise BadInput("every point runs all the cases; choose among them with --limit or --set")
            if len(set(map(value_as_text, values))) < len(values):
                raise BadInput("it lists a value twice")
    return axes, fill_template(template.choosing({key: values[0] for key, values in axes.items()}))


def _flags(axes: Mapping[str, list[Any]], seeds: int, phrases: tuple[str, ...], paired: bool) -> list[str]:
    """Those of the command's flags that only a sweep has."""
    pairs = [("--seeds", str(seeds)), *(("--phrase", phrase) for phrase in phrases)]
    pairs += [("--grid", f"{key}={','.join(map(spell_value, values))}") for key, values in axes.items()]
    return [*(word for pair in pairs for word in pair), *(["--paired"] if paired else [])]


def _scenario_at(template: Template, point: dict[str, Any], settings: Settings, shared_name: str | None) -> Scenario:
    filled = fill_template(template.choosing(point))
    written = {key: value for key, value in filled.written.items() if key != "grid"}
    if shared_name:  # not its own name, since a name may hold a parameter
        written["paired_as"] = name_with(shared_name, {"case": filled.case.id} if filled.case else {})
    scenario = read_scenario(written | {"name": name_with(filled.name, point)}, filled.document)
    scenario = prepare_scenario(scenario, settings, to_run=False)
    prepare_scenario(attrs.evolve(scenario, name=f"{scenario.name}-1", copies=1), settings.without_model())
    return scenario


def _cell(scenario: Scenario, replicate: int, labels: Mapping[str, str]) -> NewSession:
    name = f"{scenario.name}-{replicate}"
    return NewSession(name, [encode(opening_event(scenario, name))], None, {**labels, "replicate": replicate})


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
