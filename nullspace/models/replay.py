"""Answers calls from an earlier run. A call is answered only if all that it asks is the same."""

from collections.abc import Iterator

from attrs import evolve

from nullspace.models.callers import PAID_WAS_OFF, ModelCaller
from nullspace.models.recording import RecordedSession, recorded_session_of
from nullspace_actors.actions.web import WebRequest
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.history.web import Fetched
from nullspace_actors.minds.protocol import Call, Reply, TurnFailed
from nullspace_actors.models.call_records import CallOutcome, CallRecord, encode_request, first_difference
from nullspace_actors.models.prompts.entity import EntityPrompt
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.sessions.live import INTERRUPTED, LiveSession
from nullspace_actors.units import quote, seconds
from stores.calls import records


class ReplayedCaller(ModelCaller):
    """Answers a resident's calls from the recording, and records them again in the new store."""

    def __init__(self, session: LiveSession, caller: str, spec: ModelSpec, recorded_session: RecordedSession) -> None:
        super().__init__(session, caller, spec)
        self.recorded_session = recorded_session
        self._calls: Iterator[CallRecord] | None = None
        self._read: list[CallRecord] = []

    def plan(self, number: int, prompt: Prompt, memories: str = "") -> Call | GateRefusal:
        if self.recorded_session.is_at_end:
            return self.recorded_session.ends(self._name(number))
        asked, recorded = encode_request(self.spec, prompt), self._recorded(number)
        match = next((call for call in recorded if call.asked == asked), None)
        if match is None and recorded:
            return self.recorded_session.differs(self._name(number), first_difference(recorded[0].asked, asked))
        if match is None:
            return self._unrecorded(number)
        self._record_plan(match)
        return self._answer(match)

    def _name(self, number: int) -> str:
        return f"decision {number} of {self.caller}"

    def _unrecorded(self, number: int) -> GateRefusal:
        if (records.last_number(self.recorded_session.db, self.recorded_session.stored.id, self.caller) or 0) < number:
            return self.recorded_session.ends(self._name(number))
        return self.recorded_session.differs(self._name(number), "it was made at another time")

    def _answer(self, call: CallRecord) -> Call | GateRefusal:
        if call.outcome == PAID_WAS_OFF:
            self._record_outcome(call.number, PAID_WAS_OFF)
            return evolve(self._call(call, PAID_WAS_OFF), paid=True)  # so that the gate refuses it again
        return self._call(call, call.outcome or CallOutcome(failure=INTERRUPTED))

    def _call(self, call: CallRecord, outcome: CallOutcome) -> Call:
        async def send() -> Reply:
            self._record_outcome(call.number, outcome)
            if outcome.failure is not None:
                raise TurnFailed(outcome.failure, billed=0)
            return outcome.reply()

        return Call(send, call.worst_case, outward=False)

    def _recorded(self, number: int) -> list[CallRecord]:
        """The calls of this number that were planned at this time, the last first."""
        self._calls = self._calls or records.read_calls(
            self.recorded_session.db, self.recorded_session.stored.id, self.caller, number
        )
        self._read = [call for call in self._read if call.number >= number]
        while (not self._read or self._read[-1].number <= number) and (call := next(self._calls, None)):
            self._read.append(call)
        now_ms = self.session.clock.now_ms()
        return [call for call in reversed(self._read) if (call.number, call.t_ms) == (number, now_ms)]


class ReplayedEntityCaller(ReplayedCaller):
    """Answers an entity's calls. The recorded log decides how a turn went, as a process can die after a reply."""

    async def recall(self, _draft: EntityPrompt) -> str:
        """The memories that came back then, so that a replay needs neither index nor embeddings."""
        recorded = self._recorded(self.session.state.turns + 1)
        return recorded[0].memories if recorded else ""

    def _name(self, number: int) -> str:
        return f"turn {number} ({self.caller})"

    def _unrecorded(self, number: int) -> GateRefusal:
        if (turn := self.recorded_session.turn) is None:
            return self.recorded_session.ends(self._name(number))
        return self.recorded_session.differs(
            self._name(number), f"there it is a turn of {turn.entity} at {seconds(turn.t_ms)}s, with no such call"
        )

    def _answer(self, call: CallRecord) -> Call | GateRefusal:
        turn, was_refused = self.recorded_session.turn, (self.caller, call.t_ms) in self.recorded_session.refusals
        if not was_refused and turn and turn.entity == self.caller and turn.status == "failed":
            return self._call(call, CallOutcome(failure=turn.reason))
        if call.outcome is None and not was_refused:
            return self._unrecorded(call.number)
        return super()._answer(call)


def recorded_web_answer(session: LiveSession, name: str, request: WebRequest) -> Outcome:
    """What the web answered then. A refusal or a failure that does not fit is caught as the turn ends."""
    recorded_session = recorded_session_of(session)
    assert recorded_session is not None
    what = f"turn {session.state.turns + 1} ({name})"
    if (turn := recorded_session.turn) is None:
        raise TurnFailed("the recording has ended", halt=recorded_session.ends(what))
    if turn.status == "failed":
        raise TurnFailed(turn.reason or "")
    if turn.status == "rejected":
        return Refusal(turn.reason or "")
    for page in turn.effects:
        if isinstance(page, Fetched) and (page.action, page.request) == (request.action, request.request):
            return (page,)
    refusal = recorded_session.differs(what, f"there was no {request.action} of {quote(request.request)}")
    session.halt(refusal)
    raise TurnFailed(refusal.detail)
