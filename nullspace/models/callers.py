"""An entity's or resident's calls to its model."""

from abc import ABC, abstractmethod

from attrs import evolve

from nullspace.models.call_log import CallLog, answered_from
from nullspace.models.live_call import LiveCall
from nullspace.models.pool import ProviderPool
from nullspace_actors.minds.protocol import Call
from nullspace_actors.models.call_records import AHEAD, CallRecord, encode_request, request_for
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.randomness import derive
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.tables.calls import Purpose
from stores.calls import records


class ModelCaller(ABC):
    """Plans one entity's or resident's model calls."""

    def __init__(self, session: LiveSession, name: str, spec: ModelSpec) -> None:
        self.session, self.name, self.spec = session, name, spec
        self.log = CallLog(session, name)

    async def load(self, number: int) -> None:  # noqa: B027
        """Does any reading that planning the call of this turn or decision needs."""

    @abstractmethod
    def plan(self, number: int, prompt: Prompt, memories: str = "") -> Call | GateRefusal: ...


class LiveCaller(ModelCaller):
    """Calls the model, unless it has the reply: from a call made ahead of the turn, or before an interruption."""

    def __init__(
        self,
        session: LiveSession,
        name: str,
        spec: ModelSpec,
        pool: ProviderPool,
        purpose: Purpose | None = None,
    ) -> None:
        super().__init__(session, name, spec)
        self._pool = pool
        self._model, self._purpose = spec.model, purpose
        self._may_have_calls = session.journal.had_calls
        self._has_calls_ahead = False
        self._answered: list[CallRecord] = []

    async def load(self, number: int) -> None:
        if self._may_have_calls:
            key, turn = (self.session.journal.session_id, self.name), self._turn_of(number)
            at_turn, ahead = await self.session.journal.query(
                lambda db: (records.attempts(db, *key, turn), records.attempts(db, *key, AHEAD))
            )
            if self.session.clock.virtual or self._purpose == "narrator":  # its request outlives an interruption
                self._answered = [call for call in (*at_turn, *ahead) if call.is_answered]
            self._may_have_calls, self._has_calls_ahead = False, bool(ahead)

    def plan(self, number: int, prompt: Prompt, memories: str = "") -> Call | GateRefusal:
        session, spec, model = self.session, self.spec, self._model
        asked, now_ms = encode_request(spec, prompt), session.clock.now_ms()
        if self._has_calls_ahead and number != AHEAD:
            self.log.numbered(number)
            self._answered = [evolve(call, number=number) if call.number == AHEAD else call for call in self._answered]
        self._has_calls_ahead = number == AHEAD
        numbers = number, self._turn_of(number)
        self._answered = [call for call in self._answered if call.number in numbers and call.asked == asked]
        if self._answered:
            return self._answer_again(self._answered[-1], prompt)
        if refusal := self._pool.refusal_before_the_gate(model, now_ms):
            return refusal
        seed = (
            derive(session.state.seed, session.state.random_name, "model", self.name, self._own_count(number)) % 2**31
        )
        request = request_for(spec, prompt, seed)
        worst_case = self._pool.worst_case(model, request)
        record = CallRecord(number, now_ms, asked, worst_case, memories, model=str(model), purpose=self._purpose)
        self.log.planned(record)
        return LiveCall(self._pool, self.log, spec, request, record, prompt, self._keep_answer).as_call()

    def _turn_of(self, number: int) -> int:
        """Where a stored call is filed. One made ahead of the next turn may be under that turn already."""
        return self.session.state.turns + 1 if number == AHEAD else number

    def _own_count(self, number: int) -> int:
        """How many turns or decisions of its own this call follows, which is known ahead of the turn too."""
        entity = self.session.state.entities.get(self.name)
        return entity.turns if entity else number

    def _keep_answer(self, call: CallRecord) -> None:
        if call.number == AHEAD:
            self._answered.append(call)

    def _answer_again(self, call: CallRecord, prompt: Prompt) -> Call:
        assert call.outcome is not None
        if call.outcome.numbers != prompt.numbers:  # some of the messages that it was shown had no id yet
            outcome = evolve(call.outcome, numbers=prompt.numbers)
            call = self._answered[-1] = evolve(call, outcome=outcome)
            self.log.answered(call.number, outcome)
        return answered_from(call, repeatable=True)
