"""Answers calls from an earlier run. A call is matched by what its caller observed, not by the prompt's wording."""

from collections.abc import Iterator

from attrs import evolve

from nullspace.models.call_log import CallLog
from nullspace.models.callers import ModelCaller
from nullspace.models.recording import RecordedSession, recorded_session_of
from nullspace_actors.actions.web import WebRequest
from nullspace_actors.history.base import Event
from nullspace_actors.history.economy import GiftSpent
from nullspace_actors.history.events import TurnRefused
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.history.residents import ResidencyChanged
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.history.web import Fetched
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Call, CallingMind, NoAnswer, Reply, TurnFailed
from nullspace_actors.models.call_records import CallOutcome, CallRecord
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.residency.facts import RunEnded
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.state.reasons import FailureReason
from nullspace_actors.units import quote
from stores.calls import records


class RecordedCalls:
    """One caller's recorded calls. What it answers is recorded again, so the new store can be replayed too."""

    def __init__(self, log: CallLog, name: str, recorded: RecordedSession) -> None:
        self._log, self._name, self._recorded = log, name, recorded
        self._calls: Iterator[CallRecord] | None = None
        self._read: list[CallRecord] = []

    def answer(self, number: int) -> Call | GateRefusal:
        """The call of this turn or decision, with the recording in place of its `send`."""
        recorded, is_turn = self._recorded, self._name in self._log.session.state.entities
        what = f"turn {number} ({self._name})" if is_turn else f"decision {number} of {self._name}"
        if (expected := recorded.next_event) is None:
            return recorded.ends(what)
        if how := recorded.difference_for(self._name):
            return recorded.differs(what, how)
        if not (attempts := self._attempts(number)):
            return recorded.differs(what, "no such call was made then")
        if reason := reason_refused(expected):
            self._read.remove(attempts[0])
            self._log.planned(evolve(attempts[0], outcome=None))
            return self._call(attempts[0], CallOutcome(failure="the gate had refused it"), reason == "paid_disabled")
        call = next((each for each in reversed(attempts) if each.is_answered), attempts[-1])
        self._log.planned(evolve(call, outcome=None))
        # The log has the last word on how a turn went, as a process can die after a reply.
        if isinstance(expected, TurnEnded) and expected.status == "failed":
            return self._call(call, CallOutcome(failure=expected.reason), takes_ms=expected.took_ms)
        return self._call(call, call.outcome or CallOutcome(failure=FailureReason.INTERRUPTED))

    def _call(self, call: CallRecord, outcome: CallOutcome, paid: bool = False, takes_ms: int = 0) -> Call:
        async def send() -> Reply:
            self._log.answered(call.number, outcome)
            if outcome.failure is not None:
                raise TurnFailed(outcome.failure, billed=0, takes_ms=takes_ms)
            return outcome.reply()

        return Call(send, call.worst_case, paid, outward=False)

    def _attempts(self, number: int) -> list[CallRecord]:
        """Those at the call of this number that were planned at this time."""
        recorded = self._recorded
        self._calls = self._calls or records.read_calls(recorded.db, recorded.stored.id, self._name, number)
        self._read = [call for call in self._read if call.number >= number]
        while (not self._read or self._read[-1].number <= number) and (call := next(self._calls, None)):
            self._read.append(call)
        now_ms = self._log.session.clock.now_ms()
        return [call for call in self._read if (call.number, call.t_ms) == (number, now_ms)]


def reason_refused(event: Event) -> str | None:
    """The gate's reason, if that is the event with which it kept a planned call from being made."""
    if isinstance(event, ResidencyChanged) and isinstance(event.fact, RunEnded):
        return event.fact.reason
    if isinstance(event, GiftSpent):
        return "out_of_compute"
    return event.reason if isinstance(event, TurnRefused) else None


class ReplayedMind(CallingMind):
    """An entity's model in a replay. It builds no prompt and recalls nothing."""

    def __init__(self, session: LiveSession, name: str, recorded: RecordedSession) -> None:
        self._state, self._calls = session.state, RecordedCalls(CallLog(session, name), name, recorded)

    def plan(self, observation: Observation) -> Call | GateRefusal:
        return self._calls.answer(self._state.turns + 1)


class ReplayedCaller(ModelCaller):
    """A resident's model in a replay."""

    def __init__(self, session: LiveSession, name: str, spec: ModelSpec, recorded: RecordedSession) -> None:
        super().__init__(session, name, spec)
        self._calls = RecordedCalls(self.log, name, recorded)

    def plan(self, number: int, prompt: Prompt, memories: str = "") -> Call | GateRefusal:
        return self._calls.answer(number)


def recorded_web_answer(session: LiveSession, name: str, request: WebRequest) -> Outcome:
    """What the web answered then. A refusal or a failure that does not fit is caught as the turn ends."""
    recorded = recorded_session_of(session)
    assert recorded is not None
    what, turn = f"turn {session.state.turns + 1} ({name})", recorded.next_event
    if turn is None:
        raise NoAnswer(recorded.ends(what))
    if isinstance(turn, TurnEnded):
        if turn.status == "failed":
            raise TurnFailed(turn.reason or "")
        if turn.status == "rejected":
            return Refusal(turn.reason or "")
        for page in turn.effects:
            if isinstance(page, Fetched) and (page.action, page.request) == (request.action, request.request):
                return (page,)
    raise NoAnswer(recorded.differs(what, f"there was no {request.action} of {quote(request.request)}"))
