"""A fork is a new session in its parent's store. Its log starts as a copy, so the shared past is never run again."""

import itertools
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import attrs

from nullspace.research.forks.changes import ForkChange, change_events, changed_scenario
from nullspace.research.forks.points import ForkPoint
from nullspace.runs.model_override import judges_on_model
from nullspace.runs.preparing import StrPath, prepare_scenario
from nullspace.runs.results import Run, read_standing
from nullspace.runs.running import Watch, run_blocking
from nullspace.runs.stored_code import record_code
from nullspace.runs.stored_settings import admit_resume, check_resumable, record_allowance, with_stored_settings
from nullspace.runs.worker import assemble_worker
from nullspace.settings import SettingKeywords, Settings
from nullspace_actors import limits, names
from nullspace_actors.errors import BadInput
from nullspace_actors.history import fold
from nullspace_actors.history.codec import encode
from nullspace_actors.history.forks import Forked
from nullspace_actors.scenario.loading import pack_scenario, unpack_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.session import SessionState
from nullspace_actors.state.summary import SessionSummary, summarize
from nullspace_actors.units import quote
from stores import Connection, NewSession, Reader, Store, StoredSession, answers, open_reader, open_store, sessions
from stores.research import forks

log = logging.getLogger("nullspace")


@attrs.frozen
class ForkPlan:
    """A fork that has been checked, and is not stored yet."""

    name: str
    parent: StoredSession
    cycle: int
    change: ForkChange
    seq: int  # the last event that it shares
    scenario: Scenario
    events: list[bytes]
    state: SessionState  # after those events
    shared_questions: Sequence[str]  # unchanged, so that their answers up to here are copied


def fork(
    db: StrPath,
    session: str | None = None,
    *,
    cycle: int | None = None,
    round: int | None = None,
    phase: str | None = None,
    name: str | None = None,
    seed: int | None = None,
    directives: Mapping[str, str] | None = None,
    say: str | None = None,
    to: Sequence[str] = (),
    values: Mapping[str, Any] | None = None,
    **settings: Unpack[SettingKeywords],
) -> Run:
    """Branches a session after a cycle, a round or a round's phase, and runs on. The `Run` holds just the fork.

    The other keywords are the fields of `Settings`.
    """
    chosen = Settings(**settings)
    change = ForkChange(
        seed=seed, directives=directives or {}, say=say, to=[to] if isinstance(to, str) else to, values=values or {}
    )
    plan = plan_fork(db, session, ForkPoint(cycle, round, phase), name, change, chosen)

    async def main() -> None:
        async with open_store(db, create=False) as store:
            await run_fork(store, plan, chosen)

    run_blocking(main)
    return read_fork(db, plan)


def plan_fork(
    db: StrPath, session: str | None, point: ForkPoint, name: str | None, change: ForkChange, settings: Settings
) -> ForkPlan:
    with open_reader(db) as reader:
        parent = choose_session(reader, session)
        cycle = point.last_shared_cycle(reader, parent)
        seq = forks.end_of_cycle(reader.db, parent.id, cycle)
        state = fold.restore(None, itertools.islice(reader.log(parent), seq))
        before = unpack_scenario(sessions.scenario(reader.db, parent.scenario_id))
        name = _free_name(reader, parent, name)
        check_resumable(reader.db, settings)
        prices = with_stored_settings(reader.db, settings).prices
    if settings.model:
        paying = {} if any(before.models()) else {"session.operator_pays_tokens": True}
        model = {
            f"entities.*.model.{key}": value
            for key, value in {"name": settings.model, **settings.model_options}.items()
        }
        change = attrs.evolve(change, values={**model, **judges_on_model(before, settings), **paying, **change.values})
    after = changed_scenario(before, change, state)
    prepare_scenario(after, attrs.evolve(settings.without_model(), prices=prices))
    if parent.started_at is not None and after.until.forever:
        advice = f"give it one, as in --set until.cycles={cycle + 100}"
        raise BadInput(f"a fork runs in virtual time, and this session has no end; {advice}")
    events = []
    for event in itertools.chain(
        [Forked(state.now_ms, name, parent.name)], change_events(change, before, after, state)
    ):
        events.append(encode(event))
        fold.apply(state, event, events[-1])
    shared = [question.name for question in after.questions if question in before.questions]
    return ForkPlan(name, parent, cycle, change, seq, after, events, state, shared)


async def run_fork(store: Store, plan: ForkPlan, settings: Settings, watch: Watch | None = None) -> None:
    """Stores the fork and runs it. It spends only if it is given a cap, on top of what the store has spent."""
    stored = await store.transact(lambda db: store_fork(db, plan, settings))
    async with assemble_worker(store, settings.without_model(), separate=True) as worker:
        if watch:
            watch(worker, [stored])
        await worker.run_sessions([stored])


def read_fork(db: StrPath, plan: ForkPlan) -> Run:
    with open_reader(db) as reader:
        stored = reader.sessions(plan.name)
        summary, standing = reader.summary(stored[0]), read_standing(reader, stored, with_cap=False)
    if summary.finished and _progress(summary) == _progress(summarize(plan.state)):
        advice = "Fork at an earlier point or, if `until` ended it, set a later `until`"
        log.warning("%s has no new turn, since it ended at once: %s. %s", plan.name, summary.detail, advice)
    return Run(Path(db).absolute(), (summary,), **standing)


def _progress(summary: SessionSummary) -> int:
    return summary.turns + sum(resident.decisions for resident in summary.residents)


def choose_session(reader: Reader, name: str | None) -> StoredSession:
    """Finds a session. The name may be left out if the store has just one that is no fork."""
    found = [each for each in reader.sessions(name) if name is not None or "parent" not in each.labels]
    if len(found) != 1:
        raise BadInput(f"the store has {len(found):,} sessions; name one, as `nullspace status` lists them")
    return found[0]


def _free_name(reader: Reader, parent: StoredSession, wanted: str | None) -> str:
    taken = {each.name for each in reader.sessions()}
    if wanted is None:
        stem = parent.name[: limits.NAME_CHARS - 12]
        return next(name for number in itertools.count(1) if (name := f"{stem}-fork{number}") not in taken)
    if fault := f"the store already has a session {quote(wanted)}" if wanted in taken else names.why_invalid(wanted):
        raise BadInput(fault)
    return wanted


def store_fork(db: Connection, plan: ForkPlan, settings: Settings) -> StoredSession:
    admit_resume(db, settings)
    record_code(db, [pack_scenario(plan.scenario)], settings)
    flags = ["--session", plan.parent.name, "--cycle", str(plan.cycle), "--name", plan.name]
    labels: dict[str, Any] = {
        "parent": plan.parent.name,
        "cycle": plan.cycle,
        "flags": flags + plan.change.flags(),
    }
    if settings.plugins:
        labels["plugins"] = settings.plugins
    if "case" in plan.parent.labels:
        labels["case"] = plan.parent.labels["case"]
    if plan.parent.started_at is not None or "wall_clock_past" in plan.parent.labels:
        labels["wall_clock_past"] = True  # so its first turns began a little after they were due
    (stored,) = sessions.create(db, pack_scenario(plan.scenario), [NewSession(plan.name, [], None, labels)])
    last_calls = dict.fromkeys(plan.state.entities, plan.state.turns)
    last_calls |= {resident.name: resident.decisions for resident in summarize(plan.state).residents}
    forks.copy_past(db, plan.parent.id, stored.id, plan.seq, last_calls)
    forks.continue_log(db, stored.id, plan.events, plan.state)
    answers.copy_past(db, plan.parent.id, stored.id, plan.seq, plan.shared_questions)
    record_allowance(db, settings)
    return stored
