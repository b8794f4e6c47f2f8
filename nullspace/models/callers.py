"""An entity's or resident's calls to its model. Each is recorded when it is planned, and when it is answered."""

from abc import ABC, abstractmethod

from attrs import evolve

from nullspace.models.pool import ProviderPool
from nullspace_actors.minds.protocol import Call, Reply, TurnFailed
from nullspace_actors.models.call_records import CallOutcome, CallRecord, encode_request
from nullspace_actors.models.exchange import Request
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.randomness import derive
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.sessions.live import LiveSession
from stores.calls.records import CallWriter

ASK_AGAIN_MS = 300_000
"""On the wall clock, how long an outage keeps a caller out. In virtual time the session halts."""
PAID_WAS_OFF = CallOutcome(failure="paid execution was off")


class ModelCaller(ABC):
    """Plans one entity's or resident's model calls, and records them."""

    def __init__(self, session: LiveSession, caller: str, spec: ModelSpec) -> None:
        self.session, self.caller, self.spec = session, caller, spec
        self.writer = CallWriter(session.journal.session_id, caller)
        self._planned: CallRecord | None = None

    @abstractmethod
    def plan(self, number: int, prompt: Prompt, memories: str = "") -> Call | GateRefusal: ...

    def _record_plan(self, call: CallRecord) -> None:
        """Records a plan, even one that the gate refuses: its worst case shapes the history, so a replay needs it."""
        call = evolve(call, outcome=None)
        if call != self._planned:
            self._planned = call
            self.session.attach(self.writer.planned(call))

    def _record_outcome(self, number: int, outcome: CallOutcome) -> None:
        self.session.attach(self.writer.answered(number, outcome))


class LiveCaller(ModelCaller):
    def __init__(self, session: LiveSession, caller: str, spec: ModelSpec, pool: ProviderPool) -> None:
        super().__init__(session, caller, spec)
        self._pool = pool
        self._model = spec.model
        self._on_wire = False

    def plan(self, number: int, prompt: Prompt, memories: str = "") -> Call | GateRefusal:
        session, spec, model = self.session, self.spec, self._model
        allowed = session.gate.budget.allows_paid or not model.paid
        if allowed and (refusal := self._outage()):
            return refusal
        seed = derive(session.state.seed, session.state.name, "model", self.caller, number) % 2**31
        request = Request(
            prompt.system, prompt.user, prompt.schema_json, spec.max_output_tokens, spec.temperature, spec.effort, seed
        )
        worst_case = self._pool.worst_case(model, request)
        self._record_plan(
            CallRecord(number, session.clock.now_ms(), encode_request(spec, prompt), worst_case, memories)
        )
        if not allowed:
            self._record_outcome(number, PAID_WAS_OFF)
        self._on_wire = False
        return Call(
            lambda: self._send(number, request, worst_case), worst_case, model.paid, may_bill=lambda: self._on_wire
        )

    async def _send(self, number: int, request: Request, worst_case: int) -> Reply:
        outcome = await self._pool.call(self._model, request, worst_case, self.session.state.name, self._note_wire)
        self._record_outcome(number, outcome)
        if outcome.failure is not None:
            raise TurnFailed(outcome.failure, billed=outcome.cost, halt=self._outage())
        return outcome.reply()

    def _note_wire(self, on_wire: bool) -> None:
        self._on_wire = on_wire

    def _outage(self) -> GateRefusal | None:
        outage = self._pool.outage(self._model)
        return outage and GateRefusal(*outage, until_ms=self.session.clock.now_ms() + ASK_AGAIN_MS, outside=True)
