"""Records the calls of users' own calling minds and runtimes, and answers them from the recording in a replay."""

from collections.abc import Mapping
from typing import Any

from nullspace.models.call_log import CallLog
from nullspace.models.recording import recorded_session_of
from nullspace.models.replay import RecordedCalls
from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Call, CallingMind, Reply, TurnFailed
from nullspace_actors.models.call_records import OWN_CALL, CallOutcome, CallRecord
from nullspace_actors.residency.decisions import Decision, Done
from nullspace_actors.residency.values import Json
from nullspace_actors.residents.runtime import CallingRuntime, Context
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.replies import describe_failure
from nullspace_actors.tables.calls import Purpose


class OwnCalls:
    """Wraps the calls that one of them plans."""

    def __init__(self, session: LiveSession, name: str, purpose: Purpose = "mind") -> None:
        self._session, self._log, self._purpose = session, CallLog(session, name), purpose
        recorded = recorded_session_of(session)
        self._recorded = RecordedCalls(self._log, name, recorded) if recorded else None

    def wrap(self, number: int, call: Call | GateRefusal) -> Call | GateRefusal:
        if isinstance(call, GateRefusal):
            return call
        if self._recorded:
            return self._recorded.answer(number)
        record = CallRecord(number, self._session.clock.now_ms(), OWN_CALL, call.worst_case, purpose=self._purpose)
        self._log.planned(record)
        return _RecordedCall(self._log, record, call).as_call()


class _RecordedCall:
    """One of their calls. As a context manager, it records an attempt."""

    __slots__ = ("_call", "_end_attempt", "_log", "_record")

    def __init__(self, log: CallLog, record: CallRecord, call: Call) -> None:
        self._log, self._record, self._call = log, record, call

    def as_call(self) -> Call:
        call = self._call
        return Call(
            self._send,
            call.worst_case,
            call.paid,
            outward=call.outward,
            repeatable=call.repeatable,
            attempt=lambda: self,
            most_billed=call.most_billed,
        )

    async def __aenter__(self) -> None:
        self._end_attempt = self._log.begin_attempt(self._record)

    async def __aexit__(self, *_error: object) -> None:
        self._end_attempt()

    async def _send(self) -> Reply:
        number = self._record.number
        try:
            answer = await self._call.send()
        except BaseException as error:
            reraise_if_interruption(error)
            billed = error.billed if isinstance(error, TurnFailed) else None
            cost = self._call.worst_case if billed is None else billed
            self._log.ended(number, CallOutcome(cost, failure=describe_failure(error)))
            raise
        reply = answer if isinstance(answer, Reply) else Reply(answer)
        self._log.ended(number, CallOutcome.of(reply))
        return reply


class RecordedMind(CallingMind):
    def __init__(self, mind: CallingMind, session: LiveSession, name: str) -> None:
        self._mind, self._state, self._calls = mind, session.state, OwnCalls(session, name)

    async def recall(self, observation: Observation) -> None:
        await self._mind.recall(observation)

    def plan(self, observation: Observation) -> Call | GateRefusal:
        return self._calls.wrap(self._state.turns + 1, self._mind.plan(observation))


class RecordedRuntime(CallingRuntime):
    def __init__(self, runtime: CallingRuntime, session: LiveSession, name: str) -> None:
        self._runtime, self._calls = runtime, OwnCalls(session, name)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._runtime, name)  # `receivers` and `aclose`, if it has them

    async def recall(self, context: Context) -> None:
        await self._runtime.recall(context)

    def plan(self, context: Context) -> Call | GateRefusal:
        return self._calls.wrap(context.decision, self._runtime.plan(context))

    def interpret(self, context: Context, reply: Reply) -> Decision | Mapping[str, Json]:
        return self._runtime.interpret(context, reply)

    async def execute_step(self, context: Context, step: Json, /) -> Done | Mapping[str, Json]:
        return await self._runtime.execute_step(context, step)
