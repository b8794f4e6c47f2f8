"""An entity's or resident's calls to its model. Each attempt is recorded before it leaves, and as it ends."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from attrs import evolve

from nullspace.models.call_log import CallLog, answered_from
from nullspace.models.pool import ProviderPool
from nullspace.models.retries import CallRetries
from nullspace_actors.minds.protocol import Call, NoAnswer, Reply
from nullspace_actors.models.call_records import CallOutcome, CallRecord, encode_request
from nullspace_actors.models.exchange import ProviderFailure, Request, Send
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.randomness import derive
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.model_names import ModelName
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.sessions.live import LiveSession
from stores.calls import records
from stores.store import Store

ASK_AGAIN_MS = 300_000
"""On the wall clock, how long an outage keeps a caller out. In virtual time the session halts."""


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
    """Calls the model, unless the store has its reply from before an interruption."""

    def __init__(self, session: LiveSession, name: str, spec: ModelSpec, pool: ProviderPool, store: Store) -> None:
        super().__init__(session, name, spec)
        self._pool, self._store = pool, store
        self._model = spec.model
        self._may_have_reply = session.journal.had_calls and session.clock.virtual
        self._answered: list[CallRecord] = []

    async def load(self, number: int) -> None:
        if self._may_have_reply:
            key = self.session.journal.session_id, self.name, number
            earlier = await self._store.read(lambda db: records.attempts(db, *key))
            self._answered = [call for call in earlier if call.is_answered]
            self._may_have_reply = bool(earlier)

    def plan(self, number: int, prompt: Prompt, memories: str = "") -> Call | GateRefusal:
        session, spec, model = self.session, self.spec, self._model
        asked, now_ms = encode_request(spec, prompt), session.clock.now_ms()
        for earlier in self._answered:
            if (earlier.number, earlier.t_ms, earlier.asked) == (number, now_ms, asked):
                return answered_from(earlier)
        refusal = self._pool.refusal(model)
        if refusal and refusal.reason != "paid_disabled":  # which the gate gives, after the session's own refusals
            return evolve(refusal, until_ms=now_ms + ASK_AGAIN_MS)
        seed = derive(session.state.seed, session.state.name, "model", self.name, number) % 2**31
        request = Request(
            prompt.system, prompt.user, prompt.schema_json, spec.max_output_tokens, spec.temperature, spec.effort, seed
        )
        record = CallRecord(number, now_ms, asked, self._pool.worst_case(model, request), memories)
        self.log.planned(record)
        live = _LiveCall(self._pool, self.log, model, request, record, prompt)
        return Call(live.send, record.worst_case, model.paid, repeatable=True, attempt=live.attempt)


class _LiveCall:
    """The attempts at one call."""

    def __init__(
        self, pool: ProviderPool, log: CallLog, model: ModelName, request: Request, record: CallRecord, prompt: Prompt
    ) -> None:
        self._pool, self._log, self._model, self._request, self._record = pool, log, model, request, record
        self._prompt = prompt
        self._answers_before = pool.answers[model]
        self._retries: CallRetries | None = None
        self._send: Send

    @asynccontextmanager
    async def attempt(self) -> AsyncIterator[None]:
        async with self._pool.place(self._model, self._log.session.state.name) as self._send:
            self._log.leaving(self._record)
            yield

    async def send(self) -> Reply:
        pool, model, record = self._pool, self._model, self._record
        if refusal := pool.refusal(model):  # it may have queued for long
            self._log.ended(record.number, CallOutcome(failure=f"not sent: {refusal.detail}"))
            raise NoAnswer(refusal)
        try:
            completion = await self._send(self._request)
        except ProviderFailure as failure:
            raise self._no_answer(failure) from None
        cost = pool.bill(model, completion, record.worst_case)
        outcome = CallOutcome(
            cost,
            completion.text,
            completion.finish,
            completion.usage,
            numbers=self._prompt.numbers,
            has_reasoning=self._prompt.asks_reasoning,
        )
        self._log.ended(record.number, outcome)
        return outcome.reply()

    def _no_answer(self, failure: ProviderFailure) -> NoAnswer:
        pool, model = self._pool, self._model
        billed = self._record.worst_case if failure.maybe_billed else 0
        refusal = GateRefusal(failure.outage or "provider_error", f"{model}: {failure}", outside=True)
        self._log.ended(self._record.number, CallOutcome(billed, failure=refusal.detail))
        patient = self._log.session.clock.virtual
        self._retries = self._retries or CallRetries(
            pool.settings.model_backoff_s, patient=patient, jitter_seed=self._request.seed or 0
        )
        pause_s = self._retries.pause_after(failure, has_ever_answered=pool.answers[model] > 0)
        # If no call at all was answered meanwhile, other sessions need not each pay to find that out.
        is_down = patient and failure.retry != "never" and pool.answers[model] == self._answers_before
        if pause_s is None and (failure.outage or is_down):
            pool.note_outage(model, refusal)
        return NoAnswer(refusal, billed=billed, retry_after_s=pause_s)
