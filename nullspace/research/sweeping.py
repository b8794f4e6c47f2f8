"""A whole sweep: plan it, run what is left of it, and read the results."""

import functools
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Unpack

import attrs

from nullspace.research.cluster.connection import connected
from nullspace.research.measures.taking import Measurer, check_phrases
from nullspace.research.study import Study, assemble
from nullspace.research.sweeps.batch import measure_cells, run_cells
from nullspace.research.sweeps.bundle import pack_bundle
from nullspace.research.sweeps.plan import Plan, plan_sweep, store_plan
from nullspace.research.sweeps.processes import count_cores, run_on_processes
from nullspace.runs.preparing import StrPath
from nullspace.runs.progress import OnTally
from nullspace.runs.running import reserve_path, run_blocking
from nullspace.settings import SettingKeywords, Settings
from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.loading import load_template
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.scenario.templates.template import Template
from nullspace_actors.units import quote
from stores import open_reader, open_store

MOST_JOBS = 1_024
Progress = Callable[[int, int], None]
"""Called with how many cells have finished, and how many there are."""


def sweep(
    scenario: Scenario | StrPath,
    *,
    seeds: int = 1,
    grid: Mapping[str, Any] | None = None,
    values: Mapping[str, Any] | None = None,
    limit: int | None = None,
    paired: bool = False,
    phrases: Sequence[str] = (),
    db: StrPath | None = None,
    jobs: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    **settings: Unpack[SettingKeywords],
) -> Study:
    """Runs each point of the grid `seeds` times, for each case. The other keywords are the fields of `Settings`.

    Given the store of an earlier sweep, it runs only the cells that are new or unfinished.
    """
    chosen = Settings(**settings)
    template = _template_of(scenario).choosing(values or {})
    plan = plan_sweep(template, grid or {}, seeds, check_phrases(phrases), chosen, limit=limit, paired=paired)
    with open_backend(ray, jobs, chosen):
        path = Path(db) if db is not None else reserve_path(plan.name)
        run_blocking(functools.partial(run_plan, path, plan, chosen, jobs, ray is not None, progress))
    return read_sweep(path, plan)


def open_backend(ray: str | None, jobs: int | None, settings: Settings) -> AbstractContextManager[object]:
    """Checks where a sweep is to run, and connects to Ray if that is wanted. Enter it outside trio."""
    if jobs is not None and (type(jobs) is not int or not 1 <= jobs <= MOST_JOBS):
        raise BadInput(f"the number of jobs is a whole number from 1 to {MOST_JOBS:,}, not {quote(jobs)}")
    if ray is None:
        return nullcontext()
    if settings.replay or settings.tools:
        raise BadInput("--replay and --tools name files on this machine, so they cannot go with --ray")
    return connected(ray, jobs or count_cores())


async def run_plan(
    db: Path,
    plan: Plan,
    settings: Settings,
    jobs: int | None,
    on_ray: bool,
    progress: Progress | None,
    on_tally: OnTally = lambda tally: None,
) -> None:
    total = plan.size
    async with open_store(db) as store:
        cells = await store.transact(lambda connection: store_plan(connection, plan, settings, store.name))
        unfinished = {cell.id for cell in cells if not cell.finished}

        def on_finished(finished: Sequence[int]) -> None:
            unfinished.difference_update(finished)
            if progress:
                progress(total - len(unfinished), total)

        on_finished([])
        slots = min(jobs or count_cores(), len(cells), plan.calls_at_once or MOST_JOBS)
        if on_ray:
            from nullspace.research.cluster.driver import run_on_ray  # imports Ray itself

            await run_on_ray(
                store, cells, settings, pack_bundle(settings, plan.phrases, plan.points), jobs, on_finished, on_tally
            )
        elif slots > 1:
            ceiling = settings.model_concurrency  # which holds for the processes together
            share = attrs.evolve(settings, model_concurrency=ceiling and ceiling // slots)
            bundle = pack_bundle(share, plan.phrases, plan.points)
            await run_on_processes(store, db.absolute(), cells, bundle, slots, on_finished, on_tally)
        else:
            await run_cells(store, cells, settings, on_finished, on_tally)
            with open_reader(db) as reader:
                await measure_cells(store, cells, Measurer(reader, db, plan.phrases))


def read_sweep(db: Path, plan: Plan) -> Study:
    with open_reader(db) as reader:
        return assemble(Measurer(reader, db, plan.phrases, afresh=False))


def _template_of(scenario: Scenario | StrPath) -> Template:
    if not isinstance(scenario, Scenario):
        return load_template(scenario)
    return scenario.template or Template({k: v for k, v in scenario.written.items() if k != "parameters"})
