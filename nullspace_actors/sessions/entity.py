"""The entity actor. It sleeps until its supervisor grants it a turn, takes the turn, and reports back.

grant     the supervisor posts a turn token
observe   the state becomes an observation, the mind plans its call, and the gate holds the worst case
think     the mind answers; a call that leaves the process goes through `MeteredCall`
commit    the reply becomes one event

Ahead of its token it may be posted an `EarlyCall`, so that its model is already thinking during earlier turns.
"""

import logging
import math
from collections.abc import Callable
from typing import Any, NoReturn

import trio

from nullspace_actors.actions.base import Acting, Changes, OutsideRequest
from nullspace_actors.actions.idle import Wait
from nullspace_actors.environments.in_session import PendingPlay
from nullspace_actors.errors import CannotContinue
from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.history.base import Effect
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.mailbox import Mailbox
from nullspace_actors.minds.observation import Observation, observe
from nullspace_actors.minds.protocol import Call, FailedOutside, Mind, NoAnswer, Reply, TurnFailed
from nullspace_actors.registry import is_shipped
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.rules.schedule import TurnToken
from nullspace_actors.scenario.action_lists import allowed_actions
from nullspace_actors.sessions import replies
from nullspace_actors.sessions.early_call import EarlyCall
from nullspace_actors.sessions.live import TURN_RANK, LiveSession, RunningTurn
from nullspace_actors.sessions.metered_call import MeteredCall
from nullspace_actors.sessions.services import Services
from nullspace_actors.state.reasons import FailureReason
from nullspace_actors.state.rows import Artifact, ArtifactEntry
from nullspace_actors.state.session import EntityState, OpenTurn, SessionState
from nullspace_actors.threads import start_on_thread
from nullspace_actors.units import seconds

log = logging.getLogger("nullspace")

Grant = tuple[TurnToken, int]
"""A token, and the length of the log when it was granted. If the log has grown, the token is checked again."""
Plan = Callable[[Observation], Call | GateRefusal]


class EntityActor:
    """Takes one entity's turns. A stop or a time-out cancels its scope."""

    __slots__ = (
        "_entity",
        "_is_first",
        "_may_hang",
        "_mind",
        "_observed_ms",
        "_observed_state",
        "_on_report",
        "_scope",
        "_services",
        "_session",
        "_turn",
        "mailbox",
    )

    def __init__(
        self,
        session: LiveSession,
        entity: EntityState,
        services: Services,
        report: Callable[[GateRefusal | None], None],
        *,
        is_first: bool,
    ) -> None:
        """`is_first` says that no other actor of this session has been started."""
        self._is_first = is_first
        self.mailbox: Mailbox[Grant | EarlyCall | OpenTurn | None] = Mailbox(3)  # None dismisses it
        self._session, self._entity, self._services, self._on_report = session, entity, services, report
        self._mind: Mind | None = None
        self._may_hang = True
        self._turn: RunningTurn | None = None
        self._observed_ms: int | None = None  # when it observed for a call that it made ahead of its next turn
        self._observed_state: SessionState | None = None  # from before the operator's commands, for a resumed turn
        self._scope: trio.CancelScope

    async def run(self) -> None:
        """Takes turns until it is dismissed."""
        while True:
            # Making a cancel scope costs a tenth of a turn, so one serves until it fires.
            with trio.CancelScope() as self._scope:
                while (grant := await self.mailbox.receive()) and not self._scope.cancel_called:
                    if isinstance(grant, tuple):
                        self._report(await self._take_turn(*grant))
                    elif isinstance(grant, EarlyCall):
                        await grant.make(self._session, self._mind_for_early_call)
                        self._observed_ms = grant.observation.t_ms if grant.reply else None
                    else:
                        self._report(await self._resume_turn(grant))
                if grant is None:
                    return
                self.mailbox.post(grant)  # the scope fired while the actor slept
            if self._turn:
                limit = seconds(self._session.scenario.session.turn_timeout_ms)
                self._session.fail_turn(self._turn, f"{FailureReason.TIMED_OUT}: no answer within {limit}s")
                self._report(None)

    def _report(self, refusal: GateRefusal | None) -> None:
        self._turn = self._observed_ms = self._observed_state = None
        self._on_report(refusal)

    async def _take_turn(self, token: TurnToken, seq: int) -> GateRefusal | None:
        """Returns the gate's refusal, or the cause for which a call could not be answered, if there was no turn."""
        turn = await self._observe(token, seq)
        if not isinstance(turn, RunningTurn):
            return turn
        return await self._think_and_commit(turn)

    async def _resume_turn(self, opened: OpenTurn) -> GateRefusal | None:
        """Goes on with a turn that was open when the process ended: its time was passing, or its mind was thinking."""
        session, entity = self._session, self._entity
        reading = plan = None
        if opened.observed_seq is not None:
            self._observed_state = await session.state_at(opened.observed_seq)
            self._observed_state.now_ms = opened.started_ms
            reading = await self._read_file(entity.reading) if entity.reading else None
            plan, _ = await self._load_mind(reading)
        observation = self._look(opened.started_ms, reading)
        call = plan(observation) if plan and observation.actions else None
        if isinstance(call, GateRefusal):
            return call
        metered = MeteredCall(session.gate, entity.name, entity.account, call)
        metered.hold_again(opened.hold if call else None)
        try:
            await metered.hold_under_cap()
        except NoAnswer as failure:
            metered.settle(answered=False)
            return failure.refusal
        if session.state.turn is not opened:  # the operator has stopped it meanwhile
            metered.settle(answered=False)
            return None
        token = TurnToken(entity.name, opened.cycle, opened.followers)
        turn = RunningTurn(token, observation, metered, self._scope, opened.started_ms, logged=True)
        answer = dict(opened.answer or {})
        session.turn = turn
        if spent := answer.pop("inner_calls", None):
            session.inner_calls_of(turn).count(*spent)
        return await self._think_and_commit(turn, answer)

    async def _think_and_commit(self, turn: RunningTurn, answer: dict[str, Any] | None = None) -> GateRefusal | None:
        self._turn = self._session.turn = turn
        for extension in self._session.extensions:
            extension.on_turn_start(self._entity.name)
        try:
            reply = replies.answer_from(answer) if answer else await self._think(turn)
            if reply.takes_ms:
                await self._pass_time(turn, reply)
            if self._scope.cancel_called:  # the mind swallowed its cancellation, or held the loop past its time
                await trio.lowlevel.checkpoint()
            await self._commit(turn, reply)
        except BaseException as error:
            reraise_if_interruption(error)
            return await self._fail(turn, error)
        return None

    async def _observe(self, token: TurnToken | None, seq: int) -> RunningTurn | GateRefusal | None:
        """Observes, plans and holds, and does so again after any wait, so that a turn starts on what is true now.

        Gives None if the turn is no longer this entity's.
        """
        session, entity = self._session, self._entity
        reading = await self._read_file(entity.reading) if entity.reading else None
        plan = recalled_for = None
        if not callable(self._mind):
            before_recall = session.state.seq, session.clock.now_ms()
            plan, recalled_for = await self._load_mind(reading)
        while True:
            now_ms = session.clock.now_ms()
            if session.state.seq != seq or now_ms >= session.deadline_ms:
                token, seq = session.next_token(now_ms), session.state.seq
            if token is None or token.entity != entity.name:
                return None
            try:
                if recalled_for and before_recall == (seq, now_ms):
                    observation = recalled_for
                else:
                    observation = self._look(now_ms, reading)
            except BaseException as error:  # the environment's
                reraise_if_interruption(error)
                observation = observe(session.state, entity, now_ms, session.scenario, reading, with_view=False)
                plan = _failing_plan(error)
            call = plan(observation) if plan and observation.actions else None
            if isinstance(call, GateRefusal):
                return call
            metered = MeteredCall(session.gate, entity.name, entity.account, call)
            held = metered.try_hold()
            if held is True:
                return RunningTurn(token, observation, metered, self._scope, now_ms)
            self._stop_timing()
            if refusal := held or await session.gate.wait_for(metered.hold, metered.cap_hold, TURN_RANK):
                return refusal

    async def _think(self, turn: RunningTurn) -> Reply:
        session = self._session
        if call := turn.metered.call:
            reply = await turn.metered.send(lambda: session.record_start_durably(turn, repeatable=call.repeatable))
            await self._services.pacer.pace()
        elif not turn.observation.actions:
            reply = Reply(Wait())
        else:
            assert callable(self._mind)
            if self._may_hang:
                self._start_timing()
            answer = await self._mind(turn.observation)
            reply = answer if isinstance(answer, Reply) else Reply(answer)
        return reply

    async def _commit(self, turn: RunningTurn, reply: Reply) -> None:
        session, entity, environment = self._session, self._entity, self._session.scenario.environment
        allowed = allowed_actions(session.scenario, session.state, entity) if turn.observation.actions else (Wait.kind,)
        action, tidied = replies.choose(
            reply, allowed, session.scenario, session.state, entity.name, turn.observation.environment
        )
        outcome: Outcome | OutsideRequest
        if isinstance(action, Refusal):
            outcome = action
        else:
            holds = turn.metered.holds_for_policy()
            outcome = action.perform(Acting(session.scenario, session.state, entity, session.clock.now_ms(), holds))
            if isinstance(outcome, OutsideRequest):
                self._stop_timing()
                await session.record_start_durably(turn, repeatable=True)  # reading a page again does no harm
                outcome = await self._services.send_request(session, entity, outcome)
            if environment and not isinstance(outcome, Refusal) and not action.changes & Changes.GAME:
                outcome += environment.in_session.after_other_action(session.state, entity.name, session.clock.now_ms())
            if environment and not isinstance(outcome, Refusal) and any(type(e) is PendingPlay for e in outcome):
                outcome = tuple([await self._play(e) if isinstance(e, PendingPlay) else e for e in outcome])
        event = replies.conclude(turn, session.clock.now_ms(), reply, action, outcome, entity.mind_state, tidied)
        session.end_turn(turn, event)

    async def _play(self, pending: PendingPlay) -> Effect:
        if not self._services.threads:
            return pending.run()
        playing = start_on_thread(pending.run)
        if not playing.ends_at_once():
            self._start_timing()
            await playing.wait()
            self._stop_timing()
        return playing.result()

    async def _fail(self, turn: RunningTurn, error: BaseException) -> GateRefusal | None:
        session = self._session
        if session.turn is not turn and not self._scope.cancel_called:
            raise error  # not the mind's doing: the state may be half changed, so the session must be restored
        if isinstance(error, NoAnswer) and (session.clock.virtual or not turn.logged):
            session.withdraw_turn(turn)
            return error.refusal
        if not isinstance(error, TurnFailed | CannotContinue):  # a store's failure is reported once, by the worker
            log.warning("a turn of %s in %s failed", self._entity.name, session.state.name, exc_info=error)
        elif isinstance(error, TurnFailed) and error.takes_ms:
            await self._pass_time(turn, error)
        outside = error.refusal.outside if isinstance(error, NoAnswer) else isinstance(error, FailedOutside)
        session.fail_turn(turn, replies.describe_failure(error), outside=outside)
        return None

    async def _load_mind(self, reading: Artifact | None) -> tuple[Plan | None, Observation | None]:
        """Makes the mind on first use. A calling mind then recalls: this gives what plans its call, and what it saw."""
        try:
            mind = self._mind or await self._make_mind(paced=self._is_first)
            if callable(mind):
                return None, None
            observation = self._look(self._session.clock.now_ms(), reading)
            await mind.recall(observation)
        except BaseException as error:
            reraise_if_interruption(error)
            return _failing_plan(error), None
        return self._plan, observation

    async def _mind_for_early_call(self) -> Mind:
        return self._mind or await self._make_mind(paced=True)

    async def _make_mind(self, *, paced: bool) -> Mind:
        """Sessions start together, as do the calls of a crowd, so their first calls are `paced` like replies."""
        mind = self._mind = self._services.mind_for(self._session, self._entity)
        self._may_hang = not is_shipped(mind)
        if paced and not callable(mind):
            await self._services.pacer.pace()
        return mind

    def _look(self, now_ms: int, reading: Artifact | None) -> Observation:
        session = self._session
        if state := self._observed_state:
            return observe(state, state.entities[self._entity.name], state.now_ms, session.scenario, reading)
        if self._observed_ms is not None and not session.clock.virtual:
            now_ms = self._observed_ms  # or the time alone would make its prompt another
        return observe(session.state, self._entity, now_ms, session.scenario, reading)

    def _plan(self, observation: Observation) -> Call | GateRefusal:
        assert self._mind and not callable(self._mind)
        try:
            return self._mind.plan(observation)
        except BaseException as error:
            reraise_if_interruption(error)
            return _failing_call(error)

    async def _read_file(self, entry: ArtifactEntry) -> Artifact:
        self._stop_timing()
        return await self._session.read_artifact(entry)

    async def _pass_time(self, turn: RunningTurn, answer: Reply | TurnFailed) -> None:
        turn.answer = answer
        self._stop_timing()
        await self._session.clock.sleep_until(turn.started_ms + answer.takes_ms, TURN_RANK)

    def _start_timing(self) -> None:
        limit_s = self._session.scenario.session.turn_timeout_ms / 1000
        deadline = trio.current_time() + limit_s
        if not deadline <= self._scope.deadline < math.inf:
            self._scope.deadline = deadline + limit_s / 100  # the slack spares most turns this update

    def _stop_timing(self) -> None:
        self._scope.deadline = math.inf


def _failing_plan(error: BaseException) -> Plan:
    return lambda _observation: _failing_call(error)


def _failing_call(error: BaseException) -> Call:
    """Stands in for a call that could not be prepared, so that the error fails a turn like any other."""

    async def send() -> NoReturn:
        raise error

    return Call(send, outward=False)
