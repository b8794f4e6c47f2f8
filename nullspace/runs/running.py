"""Running a scenario to its end in virtual time, and finishing a run that was interrupted."""

import contextlib
import functools
import itertools
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, Unpack

import trio

from nullspace.models.setup import check_recording
from nullspace.runs.origin import origin_of_cases
from nullspace.runs.preparing import StrPath, prepare_cases
from nullspace.runs.results import Run, read_run
from nullspace.runs.signals import run_until_ctrl_c
from nullspace.runs.stored_code import record_code
from nullspace.runs.stored_settings import admit_resume, keep_settings, record_spending
from nullspace.runs.worker import assemble_worker
from nullspace.settings import SettingKeywords, Settings
from nullspace_actors.bridge import from_either_loop
from nullspace_actors.errors import BadInput, HoldsRun
from nullspace_actors.garbage import collecting_seldom
from nullspace_actors.history.codec import encode
from nullspace_actors.scenario.loading import load_scenario, pack_scenario
from nullspace_actors.scenario.opening import opening_event
from nullspace_actors.scenario.spec import Scenario
from stores import Connection, NewSession, Store, StoredSession, copies, leases, open_store, sessions
from stores import settings as stored_settings
from supervisors.worker import Worker

Result = TypeVar("Result")
Watch = Callable[[Worker, list[StoredSession]], None]
"""Called just before the sessions start, so that it can listen to the worker's commits."""

RUNS_FOLDER = Path("nullspace-runs")
# Both count the bytes of sessions' first events.
_BATCH_BYTES = 32 * 2**20
_MOST_BYTES_AT_ONCE = 2**30


@from_either_loop
async def run_async(
    scenario: Scenario | StrPath,
    *,
    db: StrPath | None = None,
    seed: int | None = None,
    limit: int | None = None,
    **settings: Unpack[SettingKeywords],
) -> Run:
    """Runs a scenario as `run` does, under trio or asyncio.

    If it is cancelled, no new turn starts, and `resume` finishes the run.
    """
    chosen = Settings(**settings)
    scenario = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    scenarios = prepare_cases(scenario, chosen, seed, limit)
    path = Path(db) if db is not None else reserve_path(scenarios[0].name_without_case)
    async with open_store(path) as store:
        try:
            await start_run(store, scenarios, chosen, origin=origin_of_cases(scenario, seed, limit, chosen))
        except HoldsRun:
            raise BadInput(_how_to_go_on(path, await store.read(sessions.every))) from None
    return await trio.to_thread.run_sync(lambda: read_run(path, scenario=scenarios[0]), abandon_on_cancel=True)


@from_either_loop
async def resume_async(db: StrPath, **settings: Unpack[SettingKeywords]) -> Run:
    """Finishes a run as `resume` does, under trio or asyncio."""
    async with open_store(db, create=False) as store:
        await finish_run(store, Settings(**settings))
    return await trio.to_thread.run_sync(read_run, db, abandon_on_cancel=True)


def run(
    scenario: Scenario | StrPath,
    *,
    db: StrPath | None = None,
    seed: int | None = None,
    limit: int | None = None,
    **settings: Unpack[SettingKeywords],
) -> Run:
    """Runs a scenario to its end in virtual time, from a script or a notebook. The keywords are those of `Settings`.

    The results go into a new store at `db`, by default in `nullspace-runs/`. `seed` replaces the scenario's. With
    `cases`, it runs each, or the first `limit`. Ctrl-C raises `KeyboardInterrupt`, and `resume` finishes the run.
    """
    return run_blocking(functools.partial(run_async, scenario, db=db, seed=seed, limit=limit, **settings))


def resume(db: StrPath, **settings: Unpack[SettingKeywords]) -> Run:
    """Finishes a run that was interrupted or halted. It needs the store alone, and any minds of your own again."""
    return run_blocking(functools.partial(resume_async, db, **settings))


def _how_to_go_on(db: Path, stored: Sequence[StoredSession]) -> str:
    """For a program, or a notebook's cell, that is run again with the same store."""
    path, anew = repr(str(db)), "To run anew, give another db=, or leave db= out to get a new file each time"
    if all(each.finished or each.started_at is not None for each in stored):
        return f"{db} already holds a run. To read it, call nullspace.read_run({path}). {anew}"
    finish = f"call nullspace.resume({path}) or await nullspace.resume_async({path})"
    return f"{db} already holds a run, which is unfinished. To finish it, {finish}, with any minds again. {anew}"


def run_blocking(main: Callable[[], Awaitable[Result]]) -> Result:
    if trio.lowlevel.in_trio_run():
        raise RuntimeError("inside trio, or while a worker is open on this thread, await this function's _async form")
    with collecting_seldom():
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
    """All the scenario's sessions at once."""
    require_room(scenario, scenario.copies)
    labels = {**(labels or {}), **({"case": scenario.case.id} if scenario.case else {})}
    return [NewSession(name, [_opening(scenario, name)], started_at, labels) for name in scenario.session_names]


def require_room(scenario: Scenario, count: int) -> None:
    """Raises `BadInput` if that many sessions of the scenario are too large to make at once."""
    if count > 1 and count > (most := _MOST_BYTES_AT_ONCE // len(_opening(scenario, scenario.name))):
        raise BadInput(f"at most {most:,} sessions of this size can be made at once, not {count:,}; ask for fewer")


def _opening(scenario: Scenario, name: str) -> bytes:
    return encode(opening_event(scenario, name))


def _next_copies(scenario: Scenario, left: int) -> list[NewSession]:
    """One batch, from the start of the scenario's last `left` copies."""
    new, size = [], 0
    for name in scenario.session_names[-left:]:
        new.append(NewSession(name, [_opening(scenario, name)]))
        if (size := size + len(new[-1].log[0])) >= _BATCH_BYTES:
            break
    return new


async def start_run(
    store: Store,
    scenarios: Sequence[Scenario],
    settings: Settings,
    watch: Watch | None = None,
    origin: Mapping[str, Any] | None = None,
) -> None:
    """Runs one scenario, whose copies are made as they are needed, or those of its cases, which are made at once."""
    first, left = scenarios[0], 0
    if first.case:
        require_room(first, sum(each.copies for each in scenarios))
        planned = {pack_scenario(each): new_sessions(each) for each in scenarios}
    else:
        batch = _next_copies(first, first.copies)
        planned, left = {pack_scenario(first): batch}, first.copies - len(batch)

    def create(db: Connection) -> list[StoredSession]:
        if sessions.count(db):
            raise HoldsRun(f"{store.name} already holds a run; choose another path, or finish that run with `resume`")
        keep_settings(db, settings)
        if origin:
            stored_settings.put(db, "cases", origin)
        copies.set_left(db, left)
        record_code(db, planned, settings)
        return [stored for packed, new in planned.items() for stored in sessions.create(db, packed, new)]

    await _run(store, await store.transact(create), settings, watch, first)


async def finish_run(store: Store, settings: Settings, watch: Watch | None = None) -> None:
    stored = await store.read(sessions.every)
    if settings.model:
        raise BadInput("--model is for a new run; a stored one keeps the minds that it began with")
    if not stored:
        raise BadInput(f"{store.name} holds no run; if one was stopped before it began, run its scenario again")
    unfinished = [each for each in stored if not each.finished and each.started_at is None]
    if not unfinished and any(each.started_at is not None for each in stored):
        raise BadInput(f"{store.name} holds sessions on the wall clock, which `nullspace serve` or `open_worker` runs")
    if not unfinished:
        return
    if settings.replay:
        check_recording(settings.replay, [each.name for each in unfinished])

    def admit(db: Connection) -> None:
        admit_resume(db, settings)
        leases.require_free(db, [each.id for each in unfinished], settings.wall_time())
        record_spending(db, settings)

    await store.transact(admit)
    await _run(store, unfinished, settings, watch)


async def _run(
    store: Store, chosen: list[StoredSession], settings: Settings, watch: Watch | None, scenario: Scenario | None = None
) -> None:
    async with assemble_worker(store, settings) as worker:
        await worker.services_for(chosen[0], scenario)
        if watch:
            watch(worker, chosen)
        while chosen:
            # One batch ahead, so that a run with copies left to make always has unfinished sessions.
            following = await _store_more_copies(worker)
            await worker.run_sessions(chosen)
            chosen = following


async def _store_more_copies(worker: Worker) -> list[StoredSession]:
    """Stores and claims the next batch of the run's copies, if any are left."""
    store = worker.store
    if not (left := await store.read(copies.left)):
        return []
    first = await store.read(sessions.first)
    packed = await store.read(lambda db: sessions.scenario(db, first.scenario_id))
    new = _next_copies((await worker.services_for(first)).scenario, left)
    now = worker.settings.wall_time()

    def create(db: Connection) -> list[StoredSession]:
        copies.set_left(db, left - len(new))
        made = sessions.create(db, packed, new)
        leases.claim(db, worker.writer.id, [each.id for each in made], now)
        return made

    return await store.transact(create)
