"""Checks a worker from outside, for what its store alone cannot show: who committed what, and who was told so."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import orjson
import trio

from nullspace.testing.harness.features import features_of
from nullspace.testing.simulator.processes import Process
from nullspace.testing.simulator.simulation import Simulation
from nullspace_actors.rules.gate import GateRefusal, Hold
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.state.reasons import FailureReason
from stores import StoredSession, commands, sessions
from stores.calls import records
from stores.journal import Batch
from supervisors.worker import Worker

_CUT_SHORT = (FailureReason.INTERRUPTED, FailureReason.TIMED_OUT)
_FENCED_FACTS = ("run_began", "callback_began", "saved", "intended")


class WorkerMonitor:
    def __init__(self, simulation: Simulation, stored: Sequence[StoredSession], *, virtual: bool) -> None:
        self.virtual = virtual
        self.ids = {each.name: each.id for each in stored}
        self.logs: dict[int, list[bytes]] = {}
        self.fences: dict[int, tuple[int, str | None]] = {}  # by command: the session, and whom it names
        self.stops: dict[tuple[int, str | None], int] = {}  # the commands that the operator has not taken back
        self.posted: dict[int, int] = {}  # the commands that wait in the inbox, with their sessions
        self.has_had_stop = False
        self.deleted: set[int] = set()
        self.acknowledged_deletions: set[int] = set()
        self.settled: set[Hold] = set()
        self.most_spent = 0  # all that was settled, and the worst case of each call that was about to leave
        self.ordered_caps: dict[int, tuple[int, int]] = {}  # by session: the operator's command, and its cap
        self._caps: dict[int, float] = {}
        self.models: set[str] = set()  # entities
        self.own_callers: set[str] = set()  # entities whose calls cannot be repeated
        self.turns_begun: set[tuple[int, str, int]] = set()
        self.decisions_begun: Counter[tuple[int, str]] = Counter()
        self.intents: set[tuple[str, int]] = set()
        self.ended: set[int] = set()
        self.all_ended = trio.Event()
        self.charged = self.longest_turn_ms = 0
        self.cut_short = False  # a turn of a user's own mind was interrupted or timed out
        self._simulation, self._db = simulation, simulation.db
        self._last_row = self._last_writer = 0
        self._holders: dict[int, int | None] = {}

    def on_commit(self, process: Process | None) -> None:
        """Reads and checks what a commit has added. With no process, it only reads the store as it was made."""
        rows = self._db.events_after(self._last_row)
        for row, session, body in rows:
            self._last_row = row
            self.logs.setdefault(session, []).append(body)
        if process is None:
            return None
        for _, _, body in rows:
            self._simulation.timeline.note(process.name, body)
        if any(session in self.deleted for _, session, _ in rows):
            return self._simulation.fail("deleted-is-gone", f"{process.name} writes to a deleted session")
        self._check_holder(process, {session for _, session, _ in rows})
        events = [(session, orjson.loads(body)) for _, session, body in rows]
        for command in list(self.fences):
            self._check_fence(command, events)
        for session, event in events:
            self._note(session, event, process)
        for session, (command, cap) in self.ordered_caps.items():
            if self._caps.get(session, math.inf) > cap and commands.outcome(self._db, command) == "":
                self._simulation.fail("caps-hold", f"the operator's cap of {cap} was acknowledged, and does not stand")
        for command in [each for each in self.posted if commands.outcome(self._db, each) is not None]:
            del self.posted[command]
            self._simulation.strike("obeyed", process)

    def _check_holder(self, process: Process, written: set[int]) -> None:
        """Checks that the process held what it wrote to. That is as of before, since a commit may also let go."""
        for writer in self._db.writers_after(self._last_writer):
            process.writers.append(writer)
            self._last_writer = writer
        if any(self._holders.get(session) not in process.writers for session in written):
            self._simulation.fail("no-stale-commit", f"{process.name} writes to a session that it has lost")
        self._holders = self._db.writers_by_session()

    def _note(self, session: int, event: dict[str, Any], process: Process) -> None:
        self.charged += event.get("charge", 0)
        self.longest_turn_ms = max(self.longest_turn_ms, event.get("took", 0))
        self._simulation.features.update(features_of(event))
        fact = event.get("fact", {})
        if event["k"] == "turn_started":
            self.turns_begun.add((session, event["entity"], event["cycle"]))
        elif event.get("status") == "failed":
            self._note_failed_turn(event["entity"], FailureReason.of(event["reason"]))
        elif event["k"] == "caps_set":
            self._caps[session] = event["caps"].get("session") or math.inf
        elif event["k"] == "ended":
            self._note_end(session)
        elif fact.get("callback") == "decide":
            self.decisions_begun[session, event["resident"]] += 1
        elif fact.get("k") == "intended":
            self.intents.add((fact["key"], fact["token"]))
            self._simulation.strike("intent", process)

    def _note_end(self, session: int) -> None:
        self.ended.add(session)
        if self.ended == self.logs.keys():
            self.all_ended.set()

    def forget(self, session: int) -> None:
        """Notes that the session has just been deleted, and its commands with it."""
        self._simulation.features.add("a deletion" if session in self.ended else "a deletion before the session's end")
        self.deleted.add(session)
        self._note_end(session)
        self.posted = {command: of for command, of in self.posted.items() if of != session}
        self.fences = {command: target for command, target in self.fences.items() if target[0] != session}
        self.stops = {target: command for target, command in self.stops.items() if target[0] != session}
        self.ordered_caps.pop(session, None)

    def _note_failed_turn(self, entity: str, reason: FailureReason | None) -> None:
        self.cut_short |= reason in _CUT_SHORT and entity not in self.models
        if self.virtual and reason is FailureReason.INTERRUPTED and entity not in self.own_callers:
            self._simulation.fail("same-history", f"an interruption fails a turn that {entity} could have taken again")

    def check_not_stopped(self, session: int, name: str, deed: str) -> None:
        """Checks that the operator has not been told that a stop holds. A process that was replaced cannot know."""
        if session in self.acknowledged_deletions and self.has_lease():
            self._simulation.fail("deleted-is-gone", f"{name} {deed} after its session's deletion was acknowledged")
        for target in (None, name):
            command = self.stops.get((session, target))
            if command is not None and commands.outcome(self._db, command) == "" and self.has_lease():
                self._simulation.fail("stop-holds", f"{name} {deed} after the operator's stop was acknowledged")

    def has_lease(self) -> bool:
        """Whether the running process still has its lease, which it may have lost while it was frozen."""
        process = self._simulation.machine.current()
        return process is not None and not set(process.writers).isdisjoint(self._db.writers_after(0))

    def _check_fence(self, command: int, events: list[tuple[int, dict[str, Any]]]) -> None:
        """Checks that a resident writes nothing once a stop that names it is in the inbox."""
        session, name = self.fences[command]
        if (outcome := commands.outcome(self._db, command)) is not None:
            del self.fences[command]
            if outcome or name is None:
                return
        for number, event in events:
            if number == session and "resident" in event and name in (None, event["resident"]):
                kind = event.get("fact", event)["k"]
                if kind == "stopped":
                    return
                if kind == "published" or kind in _FENCED_FACTS:
                    self._simulation.fail("no-stale-commit", f"{event['resident']} commits {kind} after its stop")

    def check_acknowledged(self, batch: Batch) -> None:
        """Checks that the store holds the rows that a worker announces as durable."""
        for at in range(0, len(batch.rows), 4):
            session, seq, _, body = batch.rows[at : at + 4]
            if self.logs[session][seq - 1 : seq] != [body]:  # type: ignore[index,operator]
                self._simulation.fail("nothing-lost", f"event {seq} is announced, and the store does not hold it")

    def has_stored_start(self, session: LiveSession, entity: str) -> bool:
        """Whether the store holds the start of the entity's open turn, in the log or as an attempt at its call."""
        session_id, state = session.journal.session_id, session.state
        # A process that has taken over may have filed a call that was made ahead under an earlier turn.
        attempts = records.read_calls(self._db, session_id, entity, state.turns + 1 if self.has_lease() else 0)
        if session_id in self.deleted:
            return True  # or it had, and nobody can tell any more
        return (session_id, entity, state.cycle) in self.turns_begun or any(each.outcome for each in attempts)

    def check_logs_kept(self) -> None:
        for session, log in self.logs.items():
            if session not in self.deleted and sessions.log_page(self._db, session, 0) != log:
                self._simulation.fail("nothing-lost", "a committed event was later changed or removed")

    def watch_holds(self, worker: Worker) -> set[Hold]:
        """Gives the live set of open holds. A task has one at a time, beside those of its mind's own calls."""
        budget, simulation = worker.budget, self._simulation
        try_hold, settle = budget.try_hold, budget.settle
        holds: set[Hold] = set()
        settled = self.settled
        latest: dict[trio.lowlevel.Task, Hold] = {}

        def watched_try_hold(hold: Hold) -> GateRefusal | bool:
            if (placed := try_hold(hold)) is True:
                if latest.get(task := trio.lowlevel.current_task()) in holds and not hold.inner:
                    simulation.fail("hold-resolves-once", f"{hold.spender} goes on with its last hold still open")
                holds.add(hold)
                if not hold.inner:
                    latest[task] = hold
            return placed

        def watched_settle(hold: Hold, billed: int) -> None:
            if hold in settled:
                simulation.fail("hold-resolves-once", f"a hold of {hold.spender} is settled twice")
            settled.add(hold)
            self.most_spent += billed
            holds.discard(hold)
            settle(hold, billed)

        budget.try_hold, budget.settle = watched_try_hold, watched_settle  # type: ignore[method-assign]
        return holds
