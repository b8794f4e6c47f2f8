"""One worker's way to the providers: their shared limits, the prices, and which of them are out."""

import functools
import math
from collections import Counter
from contextlib import AbstractAsyncContextManager, nullcontext

import trio
from attrs import evolve

from nullspace.adapters.providers.forwarding.provider import ForwardingProvider
from nullspace.adapters.providers.provider import Provider
from nullspace.adapters.providers.slots import FairSlots
from nullspace.models.setup import endpoint_of, is_hosted, is_paid, price_of
from nullspace.settings import Settings
from nullspace_actors.errors import BadInput
from nullspace_actors.models.exchange import Completion, ForwardedRequest, ProviderFailure, Request, Send
from nullspace_actors.models.prices import FREE, Price, most_input_tokens
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.model_names import ModelName
from nullspace_actors.scenario.models import MOST_THINKING_TOKENS, USUAL_OUTPUT_TOKENS, ModelSpec
from nullspace_actors.sessions.ports import SpendingCap
from nullspace_actors.state.reasons import FailureReason
from nullspace_actors.tasks import close_when_cancelled
from nullspace_actors.units import dollars

MOST_CALLS_AT_ONCE = 1024
HOSTED_FIRST_CALLS, OWN_FIRST_CALLS = 128, 32
"""The calls at once with which a provider starts, unless the operator has set a ceiling: then it starts there."""
OUTAGE_S = 60
"""After this, one more call may find out whether an outage is over."""
ASK_AGAIN_MS = 300_000
"""On the wall clock, how long an outage keeps a caller out. In virtual time the session halts."""

_WHOLE_PROVIDER = ("bad_key", "quota_exhausted", "unreachable")


class ProviderPool:
    """Sends a worker's calls to the providers, prices them, and remembers which providers are out."""

    def __init__(self, settings: Settings, cap: SpendingCap, nursery: trio.Nursery) -> None:
        self.settings = settings
        self.answers: Counter[ModelName] = Counter()
        """How many calls each model has answered."""
        self._cap, self._nursery = cap, nursery
        self._providers: dict[tuple[str, str | None], Provider] = {}  # by name, and address if that is a user's SDK's
        self._slots: dict[str, FairSlots] = {}
        self._prices: dict[ModelName, Price] = {}
        self._outages: dict[ModelName | str, tuple[GateRefusal, float]] = {}
        self._output_limits: dict[ModelName, int] = {}
        self.is_paid = functools.cache(functools.partial(is_paid, settings=settings))

    def output_limit(self, spec: ModelSpec) -> int:
        return spec.max_output_tokens or self._output_limits.get(spec.model, USUAL_OUTPUT_TOKENS)

    def note_length(self, spec: ModelSpec, request: Request, completion: Completion) -> None:
        """Gives a model four times the room, once its thinking has used up a limit that the scenario did not state."""
        if spec.max_output_tokens is None and completion.ran_out_while_thinking(request.max_output_tokens):
            wanted = min(4 * request.max_output_tokens, MOST_THINKING_TOKENS)
            self._output_limits[spec.model] = max(wanted, self.output_limit(spec))

    def is_free(self, model: ModelName) -> bool:
        """Raises `BadInput` if it has no price."""
        return self._price(model) == FREE

    def worst_case(self, model: ModelName, request: Request) -> int:
        return self._price(model).worst_case(most_input_tokens(request), request.max_output_tokens)

    def refusal(self, model: ModelName, forwarded: ForwardedRequest | None = None) -> GateRefusal | None:
        """Why no call may go to the model now: paid execution is off, it is out, or it is not set up."""
        if self.is_paid(model) and (refusal := self._cap.paid_refusal):
            return refusal
        for scope in (model, model.provider):
            if scope in self._outages and trio.current_time() < self._outages[scope][1]:
                return self._outages[scope][0]
        try:
            _ = self.settings.model_provider or self._provider(model, forwarded)
        except BadInput as error:
            return GateRefusal("not_set_up", str(error), outside=True)
        return None

    def refusal_before_the_gate(
        self, model: ModelName, now_ms: int, forwarded: ForwardedRequest | None = None
    ) -> GateRefusal | None:
        """The same, but for paid execution being off, which the gate says after the session's own refusals."""
        try:
            self._price(model)
            refusal = self.refusal(model, forwarded)
        except BadInput as error:
            refusal = GateRefusal("not_set_up", str(error), outside=True)
        if refusal and refusal.reason != "paid_disabled":
            return evolve(refusal, until_ms=now_ms + ASK_AGAIN_MS)
        return None

    def note_outage(self, model: ModelName, refusal: GateRefusal, lasts_s: float = OUTAGE_S) -> None:
        scope = model.provider if refusal.reason in _WHOLE_PROVIDER else model
        self._outages[scope] = refusal, trio.current_time() + lasts_s

    def place(
        self, model: ModelName, session: str, forwarded: ForwardedRequest | None = None
    ) -> AbstractAsyncContextManager[Send]:
        """Waits for a place among the provider's calls in flight, and gives what makes one attempt from it."""
        if self.settings.model_provider:
            return nullcontext(functools.partial(self._ask_stand_in, model, session))
        return self._provider(model, forwarded).place(model.name, session)

    def bill(self, model: ModelName, completion: Completion, worst_case: int) -> int:
        """What an answer cost. A model that bills above the worst case gets no more calls."""
        self.answers[model] += 1
        priced = self._price(model).cost(completion.usage) if completion.usage else worst_case
        cost = max(priced, completion.reported_cost)
        if cost > worst_case:
            claim = f"{model} billed {dollars(cost)} for a call that could cost at most {dollars(worst_case)}"
            detail = f"{claim}, so no cap would hold; check the server and the price"
            self.note_outage(model, GateRefusal("overbilled", detail, outside=True), math.inf)
        return cost

    async def _ask_stand_in(self, model: ModelName, session: str, request: Request) -> Completion:
        assert self.settings.model_provider is not None
        timeout_s = self.settings.model_timeout_s or math.inf
        with trio.move_on_after(timeout_s):
            return await self.settings.model_provider.complete(model.name, request, session)
        raise ProviderFailure(f"{FailureReason.TIMED_OUT}: no answer within {timeout_s:g} s", maybe_billed=True)

    def _price(self, model: ModelName) -> Price:
        if model not in self._prices:
            self._prices[model] = price_of(model, self.settings)
        return self._prices[model]

    def _provider(self, model: ModelName, forwarded: ForwardedRequest | None) -> Provider:
        key = model.provider, forwarded.url if forwarded else None
        if key not in self._providers:
            ceiling, timeout_s = self.settings.model_concurrency or MOST_CALLS_AT_ONCE, self.settings.model_timeout_s
            slots = self._slots.setdefault(
                model.provider, FairSlots(first_calls_at_once(model, self.settings), ceiling)
            )
            if forwarded:
                self._providers[key] = ForwardingProvider(model.provider, forwarded, slots, timeout_s)
            else:
                self._providers[key] = Provider(endpoint_of(model), slots, timeout_s)
            self._nursery.start_soon(close_when_cancelled, self._providers[key].aclose)
        return self._providers[key]


def first_calls_at_once(model: ModelName, settings: Settings) -> int:
    return settings.model_concurrency or (HOSTED_FIRST_CALLS if is_hosted(model) else OWN_FIRST_CALLS)
