"""A running session's state, and the only way to change it: by recording an event.

On a virtual clock, events reach the store only between two steps of the session, and never from the middle of a
turn that could be taken again. Whatever prefix of the log survives a crash is therefore a point from which the
run goes on exactly as it would have.
"""

import functools
from collections.abc import Callable
from typing import Any

import trio
from attrs import define, evolve

from nullspace_actors.clocks import END_OF_TIME, Clock, VirtualClock, WallClock
from nullspace_actors.errors import BadInput
from nullspace_actors.failures import storable
from nullspace_actors.history import fold
from nullspace_actors.history.base import Event
from nullspace_actors.history.codec import decode, encode
from nullspace_actors.history.effects import Wrote
from nullspace_actors.history.events import Halted, Switched
from nullspace_actors.history.turns import TurnEnded, TurnStarted
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Reply, TurnFailed
from nullspace_actors.models.call_records import CallOutcome
from nullspace_actors.rules import schedule
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.rules.schedule import TurnToken, next_due_ms
from nullspace_actors.scenario.commands import Command, event_for
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.sessions.inner_calls import InnerCalls
from nullspace_actors.sessions.metered_call import MeteredCall
from nullspace_actors.sessions.ports import Job, Journal, SpendingCap
from nullspace_actors.sessions.spend_gate import SpendGate
from nullspace_actors.state.reasons import EndReason, FailureReason
from nullspace_actors.state.rows import Artifact, ArtifactEntry
from nullspace_actors.state.session import OpenTurn, SessionState

OPERATOR_RANK = (0,)
TURN_RANK = (1,)
INTERRUPTED = f"{FailureReason.INTERRUPTED}: the process stopped during the turn"
_STOPPED = "cancelled: the operator stopped it"
_EVENTS_PER_READ = 500


@define(eq=False)
class RunningTurn:
    """A turn that has started and not ended."""

    token: TurnToken
    observation: Observation
    metered: MeteredCall
    scope: trio.CancelScope  # a stop or the time-out cancels it
    started_ms: int  # later than the observation's time, if that is the start of a `together` cycle
    logged: bool = False
    outward: bool = False  # something has left the process, so the turn cannot be taken again
    answer: Reply | TurnFailed | None = None  # once it only waits for its time to pass
    inner_calls: InnerCalls | None = None  # once its mind has made one

    def stored_answer(self) -> dict[str, Any] | None:
        if self.answer is None or self.metered.call:
            return None
        if isinstance(self.answer, TurnFailed):
            answer = {"failure": storable(str(self.answer)), "takes_ms": self.answer.takes_ms}
        else:
            answer = CallOutcome.of(self.answer).own_reply or {}
        if calls := self.inner_calls:
            return {**answer, "inner_calls": [calls.charge, calls.input_tokens, calls.output_tokens]}
        return answer

    def with_inner_calls(self, event: TurnEnded) -> TurnEnded:
        """The turn's end, with what its mind's own calls cost. They are paid for even if it failed."""
        if (calls := self.inner_calls) is None:
            return event
        return evolve(
            event,
            charge=event.charge + calls.charge,
            inner_charge=calls.charge,
            top_up=calls.top_up(event.charge + calls.charge),
            input_tokens=event.input_tokens + calls.input_tokens,
            output_tokens=event.output_tokens + calls.output_tokens,
        )

    def settle(self, *, answered: bool) -> None:
        if self.inner_calls:
            self.inner_calls.settle()
        self.metered.settle(answered=answered)


class SessionExtension:
    """A part of a running session that takes no turns: the host of its residents, or a replay's guide."""

    def start(self, nursery: trio.Nursery) -> None:
        """Start its tasks, with `session.clock.start_soon`."""

    def handle_command(self, command: Command) -> bool:
        """Sees each command first, and returns True if nothing more is to be done with it."""
        return False

    def on_turn_start(self, entity: str) -> None:
        """Called in the entity's own task, before its mind thinks."""

    def on_event(self, event: Event) -> None:
        """Called after each event is applied."""

    def has_unlogged_work(self) -> bool:
        """Whether unloading the session would lose something that its state does not show. An event will follow."""
        return False

    async def drain(self) -> None:
        """The session is over: wait, on its clock, for work that is under way."""


class LiveSession:
    """A session in memory: its state, clock, holds and journal."""

    def __init__(
        self,
        scenario: Scenario,
        state: SessionState,
        journal: Journal,
        budget: SpendingCap,
        wall_ms: int | None,
        has_free_minds: bool = True,
    ) -> None:
        """`wall_ms` is the session's age on the wall clock, or None for virtual time."""
        self.scenario, self.state, self.journal = scenario, state, journal
        self.clock: Clock = (
            VirtualClock(state.now_ms, self._between_steps)
            if wall_ms is None
            else WallClock(max(wall_ms, state.now_ms))
        )
        self.gate = SpendGate(scenario, state, self.clock, budget)
        self.changed = self.clock.wake_signal()  # wakes the supervisor
        self.extensions: list[SessionExtension] = []
        self.turn: RunningTurn | None = None
        self.on_stop: Callable[[str | None], None] = lambda entity: None  # None is the whole session
        self.halted = self.restarts = False
        self.ends_open_run: Callable[[str], bool] = lambda resident: False
        """Whether a run that could go on is closed instead, as format 1 did, or as a replay's recording did."""
        self._has_free_minds = has_free_minds
        self._counts_only_turns = self.clock.virtual and scenario.counts_only_turns
        self.deadline_ms = END_OF_TIME if scenario.until.time_ms is None else scenario.until.time_ms

    def record(self, event: Event, *, affects_turns: bool = True) -> None:
        """Applies the event at once. It is written behind: await `durable` before anything leaves the process.

        The supervisor is woken unless the event can neither bring a turn forward nor end the session.
        """
        self._log_turn_start()
        self._append(event)
        if affects_turns:
            self.changed.wake()

    def attach(self, job: Job) -> None:
        """Runs the job in the transaction that commits the events recorded in this same step."""
        self.journal.attach(job)
        if not self.clock.virtual:
            self.journal.release(self.state)

    def store_now(self, job: Job) -> None:
        """Commits the job at once, whatever becomes of the open turn. It does not wait for the disk."""
        self.journal.commit_job(job)

    async def flush_jobs(self) -> None:
        """Waits until the attached jobs, and all events before the current step, are on disk.

        Any task may call this, since it hands the store no event from the middle of another actor's step.
        """
        self.journal.release_jobs()
        await self.journal.durable()

    async def durable(self) -> None:
        self.journal.release(self.state)
        await self.journal.durable()

    async def read_log(self, after_seq: int, most: int) -> list[bytes]:
        self.journal.release(self.state)
        return await self.journal.read(after_seq, most)

    async def state_at(self, seq: int) -> SessionState:
        """The state as it stood after that many events, which takes a pass over the log."""
        state = SessionState()
        while state.seq < seq:
            for body in await self.read_log(state.seq, min(_EVENTS_PER_READ, seq - state.seq)):
                fold.apply(state, decode(body), body)
        return state

    async def read_artifact(self, entry: ArtifactEntry) -> Artifact:
        self.journal.release(self.state)
        return await self.read_released_artifact(entry)

    async def read_released_artifact(self, entry: ArtifactEntry) -> Artifact:
        """Reads a file that was written before the current step. Any task may call this, as it may `flush_jobs`."""
        event = decode((await self.journal.read(entry.seq - 1, 1))[0])
        written = [
            each for each in getattr(event, "effects", ()) if isinstance(each, Wrote) and each.path == entry.path
        ]
        return Artifact(event.t_ms, entry.path, entry.version, entry.author, written[-1].content)

    def why_over(self) -> str | None:
        """The limit that has been reached, after which nothing new may start."""
        state, now_ms = self.state, self.clock.now_ms()
        if state.environment and (outcome := state.environment["ended"]) is not None:
            return f"{EndReason.GAME_OVER}: {outcome}"
        if reason := self.scenario.until.reached(state, now_ms):
            return reason
        if self._counts_only_turns and self.no_turn_can_come():
            return EndReason.NO_ENTITY_LEFT
        return EndReason.TIME_LIMIT if now_ms >= self.deadline_ms else state.ended

    def next_token(self, now_ms: int) -> TurnToken | None:
        return None if self.why_over() else schedule.next_token(self.state, now_ms)

    def no_turn_can_come(self) -> bool:
        """Whether only an operator from outside could bring about another turn."""
        state = self.state
        events_are_done = state.scheduled_done == len(self.scenario.events)
        return events_are_done and self.turn is None and next_due_ms(state) == END_OF_TIME

    def must_halt_for(self, refusal: GateRefusal) -> bool:
        """Whether the refusal halts the session: in virtual time one from outside must not change the history.

        In a store that has never paid, the free minds go on without the paid ones.
        """
        others_go_on = refusal.reason == "paid_disabled" and self._has_free_minds and not self.gate.cap.has_paid_before
        return refusal.outside and self.clock.virtual and not others_go_on

    def halt(self, refusal: GateRefusal) -> None:
        """Ends this run of the session, unfinished. Nothing recorded after this is stored."""
        if self.state.halt != (refusal.reason, refusal.detail):
            self.record(Halted(self.clock.now_ms(), refusal.reason, refusal.detail))
        self.halted = True
        self.journal.release(self.state)
        self.journal.seal()
        self.changed.wake()

    def restart(self) -> None:
        """Drops what has not been released to the store, and has the worker restore the session from there."""
        self.halted = self.restarts = True
        self.journal.seal()
        self.changed.wake()

    def execute(self, command: Command) -> None:
        """Carries out an operator's command. Raises `BadInput`, and changes nothing, if it cannot apply."""
        if any(extension.handle_command(command) for extension in self.extensions):
            return
        if self.state.ended:
            raise BadInput(f"the session has ended: it {self.state.ended}")
        if (event := event_for(command, self.state, self.scenario.session, self.clock.now_ms())) is None:
            return
        self.record(event)
        self.gate.wake_waiters()
        stops = isinstance(event, Switched) and event.to == "STOPPED"
        if stops:
            self.on_stop(event.entity)  # type: ignore[attr-defined]
        if stops and (turn := self.turn) and event.entity in (None, turn.token.entity):  # type: ignore[attr-defined]
            self.fail_turn(turn, _STOPPED)
            turn.scope.cancel()
        elif stops and (opened := self.state.turn) and event.entity in (None, opened.entity):  # type: ignore[attr-defined]
            self._fail_restored_turn(opened, _STOPPED)

    async def record_start_durably(self, turn: RunningTurn, *, repeatable: bool) -> None:
        """Waits until all that leads to an outside call is on disk.

        In virtual time, a repeatable call leaves the log as it is, so that an interrupted turn is taken again.
        Otherwise the turn's start is logged, and an interruption closes it as failed.
        """
        if not (repeatable and self.clock.virtual):
            self._log_turn_start()
            turn.outward = True
        await self.durable()

    def inner_calls_of(self, turn: RunningTurn) -> InnerCalls:
        """The calls that the turn's mind makes itself. Their replies are stored, so it can be taken again."""
        if turn.inner_calls is None:
            record_start = functools.partial(self.record_start_durably, turn, repeatable=True)
            held = turn.metered.hold
            turn.inner_calls = InnerCalls(self.gate, held.spender, held.account, record_start, turn.scope)
            if self.turn is not turn:
                turn.inner_calls.cancel()
        return turn.inner_calls

    def withdraw_turn(self, turn: RunningTurn) -> None:
        """Drops a running turn without ending it, so that it is taken again after a resume."""
        if self.turn is turn:
            self.turn = None
            turn.settle(answered=False)

    def end_turn(self, turn: RunningTurn, event: TurnEnded) -> None:
        """Records the turn and settles its hold, unless a stop or a shutdown has closed it already."""
        if self.turn is turn:
            event = turn.with_inner_calls(event)
            body = encode(event)
            self.turn = None
            turn.settle(answered=event.status != "failed")
            self._append(event, body)

    def fail_turn(self, turn: RunningTurn, reason: str, *, outside: bool = False) -> None:
        """A cause `outside` the session never suspends an entity with no heartbeat, whose tries are bounded anyway."""
        now_ms, token = self.clock.now_ms(), turn.token
        excused = outside and self.state.entities[token.entity].heartbeat_ms is None and not self.state.phases
        event = TurnEnded(now_ms, *token, now_ms - turn.started_ms, "failed", reason=reason, excused=excused)
        self.end_turn(turn, event)

    def recover(self) -> None:
        """Closes the turn that a dead process left open, unless it can go on."""
        if (turn := self.state.turn) and not turn.can_go_on:
            self._fail_restored_turn(turn, INTERRUPTED)

    def _fail_restored_turn(self, turn: OpenTurn, reason: str) -> None:
        now_ms = self.clock.now_ms()
        took_ms = now_ms - turn.started_ms
        self.record(TurnEnded(now_ms, turn.entity, turn.cycle, turn.followers, took_ms, "failed", reason=reason))

    def interrupt(self) -> None:
        """Closes the open turn as the worker shuts down, just before the session's tasks are cancelled."""
        turn = self.turn
        if turn and (turn.outward or not self.clock.virtual):
            self.fail_turn(turn, INTERRUPTED)
            self.journal.release(self.state)
        elif turn:
            self.withdraw_turn(turn)
        if turn:
            turn.scope.cancel()  # so that an error which its mind raises from now on is not taken for the session's
        if self.clock.virtual:
            self.journal.seal()

    def close(self) -> None:
        """Lets go of the parts that refer back to it, so that its memory is freed without the garbage collector."""
        self.extensions = []
        self.on_stop = lambda entity: None
        if isinstance(self.clock, VirtualClock):
            self.clock.on_handover = lambda: None

    def _log_turn_start(self) -> None:
        if (turn := self.turn) and not turn.logged:
            turn.logged, token = True, turn.token
            answer = turn.stored_answer() if self.clock.virtual else None
            call = turn.metered.call
            repeatable = self.clock.virtual and answer is None and (call is None or call.repeatable)
            self._append(TurnStarted(turn.started_ms, *token, turn.metered.hold.amount, answer, repeatable))

    def _append(self, event: Event, body: bytes | None = None) -> None:
        body = body or encode(event)
        if self.clock.virtual:
            fold.apply(self.state, event, body)
            self.journal.append(self.state, body)
        else:
            self.journal.announce(fold.apply_for_messages(self.state, event, body))
            self.journal.append(self.state, body)
            self.journal.release(self.state)
        for extension in self.extensions:
            extension.on_event(event)

    def _between_steps(self) -> None:
        if self.turn is None or self.turn.outward:
            self.journal.release(self.state)
