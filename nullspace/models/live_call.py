"""The attempts at one call to a model. Each is recorded before it leaves, and as it ends."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import trio
from attrs import evolve

from nullspace.models.call_log import CallLog
from nullspace.models.pool import ProviderPool
from nullspace.models.retries import CallRetries
from nullspace_actors.minds.protocol import Call, NoAnswer, Reply
from nullspace_actors.models.call_records import CallOutcome, CallRecord
from nullspace_actors.models.exchange import Completion, ProviderFailure, Request, Send, Usage
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.randomness import derive
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.state.residents import residents_of


class LiveCall:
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
        *,
        is_inner: bool = False,
    ) -> None:
        """To an inner call, a request that would always be refused is an answer, which the agent may deal with."""
        self._is_inner, self._has_begun = is_inner, False
        self._pool, self._log, self._model, self._request, self._record = pool, log, spec.model, request, record
        self._spec, self._prompt, self._on_answer = spec, prompt, on_answer
        self._answers_before = pool.answers[self._model]
        self._retries: CallRetries | None = None
        self._send: Send
        self.worst_case = record.worst_case
        """Of the next attempt."""
        self._raise_output_limit()

    def as_call(self) -> Call:
        return Call(
            self.send,
            self._record.worst_case,
            self._pool.is_paid(self._model),
            repeatable=True,
            attempt=self.attempt,
            most_billed=lambda: self.worst_case,
        )

    @asynccontextmanager
    async def attempt(self) -> AsyncIterator[None]:
        async with self._pool.place(self._model, self._log.session.state.name, self._request.forwarded) as self._send:
            end_attempt = self._log.begin_attempt(self._record, self.worst_case)
            self._has_begun = False
            try:
                yield
            finally:
                if self._is_inner and not self._has_begun:  # a replay must know that it cost the session nothing
                    self._log.ended(self._record.number, CallOutcome(failure="not sent: abandoned", sent=False))
                end_attempt()

    async def send(self) -> Reply:
        pool, model, number = self._pool, self._model, self._record.number
        self._has_begun = True
        if refusal := pool.refusal(model, self._request.forwarded):  # it may have queued for long
            self._log.ended(number, CallOutcome(failure=f"not sent: {refusal.detail}", sent=False))
            raise NoAnswer(refusal)
        if self._raise_output_limit():
            raise self._again_with_more_room(CallOutcome(sent=False))
        sent_at = trio.current_time()
        try:
            completion = await self._send(self._request)
        except ProviderFailure as failure:
            if not (self._is_inner and failure.retry == "never" and not failure.outage and not failure.maybe_billed):
                raise self._no_answer(failure, _ms_since(sent_at)) from None
            completion = Completion(str(failure), "refused", Usage(0, 0))
        cost = pool.bill(model, completion, self.worst_case)
        today = time.strftime("%Y-%m-%d", time.gmtime(pool.settings.wall_time()))
        outcome = CallOutcome.answered(completion, cost, _ms_since(sent_at), self._prompt, today)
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
            has_next_turn=not patient and self._log.caller not in residents_of(self._log.session.state),
            jitter_seed=derive(0, self._log.session.state.name, self._record.number),
        )
        pause_s = self._retries.pause_after(failure, has_ever_answered=pool.answers[model] > 0)
        # If no call at all was answered meanwhile, other sessions need not each pay to find that out.
        is_down = patient and failure.retry != "never" and pool.answers[model] == self._answers_before
        is_its_own_key = self._request.forwarded is not None and failure.outage in ("bad_key", "quota_exhausted")
        if pause_s is None and (failure.outage or is_down) and not is_its_own_key:
            pool.note_outage(model, refusal)
        return NoAnswer(refusal, billed=billed, retry_after_s=pause_s)


def _ms_since(start: float) -> int:
    return round(1000 * (trio.current_time() - start))
