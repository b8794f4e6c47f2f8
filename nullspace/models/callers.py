"""An entity's or resident's calls to its model. Each attempt is recorded before it leaves, and as it ends."""

import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import trio
from attrs import evolve

from nullspace.models.call_log import CallLog, answered_from
from nullspace.models.pool import ProviderPool
from nullspace.models.retries import CallRetries
from nullspace_actors.minds.protocol import Call, NoAnswer, Reply
from nullspace_actors.models.call_records import AHEAD, CallOutcome, CallRecord, encode_request, request_for
from nullspace_actors.models.exchange import ProviderFailure, Request, Send
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.randomness import derive
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.tables.calls import Purpose
from stores.calls import records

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
        refusal = self._pool.refusal(model)
        if refusal and refusal.reason != "paid_disabled":  # which the gate gives, after the session's own refusals
            return evolve(refusal, until_ms=now_ms + ASK_AGAIN_MS)
        seed = (
            derive(session.state.seed, session.state.random_name, "model", self.name, self._own_count(number)) % 2**31
        )
        request = request_for(spec, prompt, seed)
        worst_case = self._pool.worst_case(model, request)
        record = CallRecord(number, now_ms, asked, worst_case, memories, model=str(model), purpose=self._purpose)
        self.log.planned(record)
        live = _LiveCall(self._pool, self.log, spec, request, record, prompt, self._keep_answer)
        return Call(
            live.send,
            record.worst_case,
            self._pool.is_paid(model),
            repeatable=True,
            attempt=live.attempt,
            most_billed=lambda: live.worst_case,
        )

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
        return answered_from(call)


class _LiveCall:
    """The attempts at one call."""

    def __init__(
        self,
        pool: ProviderPool,
        log: CallLog,
        spec: ModelSpec,
        request: Request,
        record: CallRecord,
        prompt: Prompt,
        on_answer: Callable[[CallRecord], None],
    ) -> None:
        self._pool, self._log, self._model, self._request, self._record = pool, log, spec.model, request, record
        self._spec, self._prompt, self._on_answer = spec, prompt, on_answer
        self._answers_before = pool.answers[self._model]
        self._retries: CallRetries | None = None
        self._send: Send
        self.worst_case = record.worst_case
        """Of the next attempt."""
        self._raise_output_limit()

    @asynccontextmanager
    async def attempt(self) -> AsyncIterator[None]:
        async with self._pool.place(self._model, self._log.session.state.name) as self._send:
            self._log.leaving(self._record, self.worst_case)
            yield

    async def send(self) -> Reply:
        pool, model, number = self._pool, self._model, self._record.number
        if refusal := pool.refusal(model):  # it may have queued for long
            self._log.ended(number, CallOutcome(failure=f"not sent: {refusal.detail}", sent=False))
            raise NoAnswer(refusal)
        if self._raise_output_limit():
            raise self._again_with_more_room(CallOutcome(sent=False))
        sent_at = trio.current_time()
        try:
            completion = await self._send(self._request)
        except ProviderFailure as failure:
            raise self._no_answer(failure, _ms_since(sent_at)) from None
        cost = pool.bill(model, completion, self.worst_case)
        outcome = CallOutcome.answered(completion, cost, _ms_since(sent_at), self._prompt)
        outcome = evolve(outcome, answered_on=time.strftime("%Y-%m-%d", time.gmtime(pool.settings.wall_time())))
        pool.note_length(self._spec, self._request, completion)
        if completion.finish == "truncated" and self._raise_output_limit():
            raise self._again_with_more_room(outcome)
        self._log.ended(number, outcome)
        self._on_answer(evolve(self._record, outcome=outcome))
        return outcome.reply()

    def _raise_output_limit(self) -> bool:
        """Takes up the higher limit that the model's thinking has turned out to need, if there is one."""
        tokens = self._pool.output_limit(self._spec)
        if tokens <= self._request.max_output_tokens:
            return False
        self._request = evolve(self._request, max_output_tokens=tokens)
        self.worst_case = self._pool.worst_case(self._model, self._request)
        return True

    def _again_with_more_room(self, outcome: CallOutcome) -> NoAnswer:
        detail = (
            f"{self._model} needs room to think, and is asked again with {self._request.max_output_tokens:,} tokens"
        )
        self._log.ended(self._record.number, evolve(outcome, failure=detail))
        return NoAnswer(GateRefusal("provider_error", detail, outside=True), billed=outcome.cost, retry_after_s=0)

    def _no_answer(self, failure: ProviderFailure, latency_ms: int) -> NoAnswer:
        pool, model = self._pool, self._model
        billed = self.worst_case if failure.maybe_billed else 0
        refusal = GateRefusal(failure.outage or "provider_error", f"{model}: {failure}", outside=True)
        outcome = CallOutcome(billed, failure=refusal.detail, latency_ms=latency_ms, schema_sent=failure.schema_sent)
        self._log.ended(self._record.number, outcome)
        patient = self._log.session.clock.virtual
        self._retries = self._retries or CallRetries(
            pool.settings.model_backoff_s,
            patient=patient,
            jitter_seed=derive(0, self._log.session.state.name, self._record.number),
        )
        pause_s = self._retries.pause_after(failure, has_ever_answered=pool.answers[model] > 0)
        # If no call at all was answered meanwhile, other sessions need not each pay to find that out.
        is_down = patient and failure.retry != "never" and pool.answers[model] == self._answers_before
        if pause_s is None and (failure.outage or is_down):
            pool.note_outage(model, refusal)
        return NoAnswer(refusal, billed=billed, retry_after_s=pause_s)


def _ms_since(start: float) -> int:
    return round(1000 * (trio.current_time() - start))
