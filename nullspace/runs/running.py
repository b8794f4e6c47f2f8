"""Running a scenario to its end in virtual time, and finishing a run that was interrupted."""

import contextlib
import functools
import itertools
import re
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import trio

from nullspace.models.setup import check_recording
from nullspace.runs.preparing import StrPath, prepare_scenario
from nullspace.runs.results import Run, read_run
from nullspace.runs.signals import run_until_ctrl_c
from nullspace.runs.stored_code import record_code
from nullspace.runs.stored_settings import check_resumable, keep_settings, record_spending
from nullspace.runs.worker import open_worker
from nullspace.settings import Settings
from nullspace_actors.errors import BadInput
from nullspace_actors.history.codec import encode
from nullspace_actors.scenario.loading import pack_scenario
from nullspace_actors.scenario.opening import opening_event
from nullspace_actors.scenario.spec import Scenario
from stores import Connection, NewSession, Store, StoredSession, leases, open_store, sessions
from supervisors.worker import Worker

Result = TypeVar("Result")
Watch = Callable[[Worker, list[StoredSession]], None]
"""Called just before the sessions start, so that it can listen to the worker's commits."""

RUNS_FOLDER = Path("nullspace-runs")


async def run_async(
    scenario: Scenario | StrPath, *, db: StrPath | None = None, seed: int | None = None, **settings: Any
) -> Run:
    """Runs a scenario into a new store. The other keywords are the fields of `Settings`.

    If it is cancelled, no new turn starts, and `resume` finishes the run.
    """
    chosen = Settings(**settings)
    scenario = prepare_scenario(scenario, chosen, seed)
    path = Path(db) if db is not None else reserve_path(scenario.name)
    async with open_store(path) as store:
        await start_run(store, scenario, chosen)
    return await trio.to_thread.run_sync(lambda: read_run(path, scenario=scenario), abandon_on_cancel=True)


async def resume_async(db: StrPath, **settings: Any) -> Run:
    """Finishes an interrupted run. It needs the store alone, and any minds of your own again."""
    async with open_store(db, create=False) as store:
        await finish_run(store, Settings(**settings))
    return await trio.to_thread.run_sync(read_run, db, abandon_on_cancel=True)


def run(scenario: Scenario | StrPath, *, db: StrPath | None = None, seed: int | None = None, **settings: Any) -> Run:
    """`run_async` for a script or a notebook."""
    return run_blocking(functools.partial(run_async, scenario, db=db, seed=seed, **settings))


def resume(db: StrPath, **settings: Any) -> Run:
    """`resume_async` for a script or a notebook."""
    return run_blocking(functools.partial(resume_async, db, **settings))


def run_blocking(main: Callable[[], Awaitable[Result]]) -> Result:
    if trio.lowlevel.in_trio_run():
        raise RuntimeError("inside trio, await the _async form of this function")
    return run_until_ctrl_c(main)


def reserve_path(name: str) -> Path:
    """Makes a new, empty file for a run that was given no path."""
    stem = re.sub(r"[^\w-]+", "-", name).strip("-")[:40] or "run"
    try:
        RUNS_FOLDER.mkdir(exist_ok=True)
        for number in itertools.count(1):
            path = RUNS_FOLDER / (f"{stem}.db" if number == 1 else f"{stem}-{number}.db")
            with contextlib.suppress(FileExistsError):
                path.touch(0o600, exist_ok=False)
                break
    except OSError as error:
        raise BadInput(f"cannot make a store in {RUNS_FOLDER.absolute()}: {error.strerror}; give it a path") from None
    return path


def new_sessions(
    scenario: Scenario, *, started_at: float | None = None, labels: Mapping[str, Any] | None = None
) -> list[NewSession]:
    return [
        NewSession(name, [encode(opening_event(scenario, name))], started_at, labels or {})
        for name in scenario.session_names
    ]


async def start_run(store: Store, scenario: Scenario, settings: Settings, watch: Watch | None = None) -> None:
    packed, new = pack_scenario(scenario), new_sessions(scenario)

    def create(db: Connection) -> list[StoredSession]:
        if sessions.count(db):
            raise BadInput(f"{store.name} already holds a run; choose another path, or finish that run with `resume`")
        keep_settings(db, settings)
        record_code(db, [packed], settings)
        return sessions.create(db, packed, new)

    await _run(store, await store.transact(create), settings, watch, scenario)


async def finish_run(store: Store, settings: Settings, watch: Watch | None = None) -> None:
    stored = await store.read(sessions.every)
    if settings.model:
        raise BadInput("--model is for a new run; a stored one keeps the minds that it began with")
    if not stored:
        raise BadInput(f"{store.name} holds no run; if one was stopped before it began, run its scenario again")
    unfinished = [each for each in stored if not each.finished and each.started_at is None]
    if not unfinished and any(each.started_at is not None for each in stored):
        raise BadInput(f"{store.name} holds sessions on the wall clock, which `nullspace serve` runs")
    if not unfinished:
        return
    if settings.replay:
        check_recording(settings.replay, [each.name for each in unfinished])

    def admit(db: Connection) -> None:
        check_resumable(db, settings)
        leases.require_free(db, [each.id for each in unfinished], settings.wall_time())
        record_spending(db, settings)

    await store.transact(admit)
    await _run(store, unfinished, settings, watch)


async def _run(
    store: Store, chosen: list[StoredSession], settings: Settings, watch: Watch | None, scenario: Scenario | None = None
) -> None:
    async with open_worker(store, settings) as worker:
        await worker.services_for(chosen[0], scenario)
        if watch:
            watch(worker, chosen)
        await worker.run_sessions(chosen)
