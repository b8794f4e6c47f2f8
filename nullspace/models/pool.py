"""One worker's way to the providers: their shared limits, the prices, and which of them are out."""

import math
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import trio

from nullspace.models.setup import endpoint_of, price_of
from nullspace.settings import Settings
from nullspace_actors.errors import BadInput
from nullspace_actors.models.call_records import CallOutcome
from nullspace_actors.models.exchange import Completion, ProviderFailure, Request
from nullspace_actors.models.prices import Price, most_input_tokens
from nullspace_actors.scenario.model_names import ModelName
from nullspace_actors.sessions.ports import SpendingCap
from nullspace_actors.tasks import close_when_cancelled
from nullspace_actors.units import dollars

if TYPE_CHECKING:
    from nullspace.adapters.providers.provider import Provider

HOSTED_LIMITS = 32, 120.0
LOCAL_LIMITS = 4, 300.0
"""Calls at once, and seconds for each. A local server queues what it cannot run, and that time counts."""
OUTAGE_S = 60
"""After this, one more call may find out whether an outage is over."""
_WHOLE_PROVIDER = ("bad_key", "quota_exhausted", "unreachable")

Outage = tuple[str, str]
"""A reason, and a sentence for the operator."""


class ProviderPool:
    """Sends a worker's calls to the providers, prices them, and remembers which providers are out."""

    def __init__(self, settings: Settings, cap: SpendingCap, nursery: trio.Nursery) -> None:
        self._settings, self._budget, self._nursery = settings, cap, nursery
        self._providers: dict[str, Provider] = {}
        self._prices: dict[ModelName, Price] = {}
        self._outages: dict[ModelName | str, tuple[Outage, float]] = {}

    def worst_case(self, model: ModelName, request: Request) -> int:
        return self._price(model).worst_case(most_input_tokens(request), request.max_output_tokens)

    def outage(self, model: ModelName) -> Outage | None:
        for scope in (model, model.provider):
            if scope in self._outages and trio.current_time() < self._outages[scope][1]:
                return self._outages[scope][0]
        try:
            _ = self._settings.model_provider or self._provider(model)
        except BadInput as error:
            return "not_set_up", str(error)
        return None

    async def call(
        self, model: ModelName, request: Request, worst_case: int, session: str, on_wire: Callable[[bool], None]
    ) -> CallOutcome:
        def unless_refused(is_leaving: bool) -> None:
            """A call may have queued for long, so this asks again at the last moment."""
            if is_leaving and (outage := self.outage(model)):
                raise ProviderFailure(f"not sent: {outage[1].removeprefix(f'{model}: ')}")
            if is_leaving and model.paid and not self._budget.allows_paid:
                raise ProviderFailure("not sent, because paid execution was switched off")
            on_wire(is_leaving)

        try:
            completion = await self._complete(model, request, session, unless_refused)
        except ProviderFailure as failure:
            reason = f"{model}: {failure}"
            if failure.outage:
                scope = model.provider if failure.outage in _WHOLE_PROVIDER else model
                self._outages[scope] = (failure.outage, reason), trio.current_time() + OUTAGE_S
            return CallOutcome(worst_case if failure.maybe_billed else 0, failure=reason)
        cost = self._price(model).cost(completion.usage) if completion.usage else worst_case
        if cost > worst_case:
            claim = f"{model} billed {dollars(cost)} for a call that could cost at most {dollars(worst_case)}"
            self._outages[model] = ("overbilled", f"{claim}, so no cap would hold; check the server"), math.inf
        return CallOutcome(cost, completion.text, completion.finish, completion.usage)

    def _complete(
        self, model: ModelName, request: Request, session: str, on_wire: Callable[[bool], None]
    ) -> Awaitable[Completion]:
        if stand_in := self._settings.model_provider:
            on_wire(True)
            return stand_in.complete(model.name, request, session)
        return self._provider(model).complete(model.name, request, session, on_wire)

    def _price(self, model: ModelName) -> Price:
        if model not in self._prices:
            self._prices[model] = price_of(model, self._settings)
        return self._prices[model]

    def _provider(self, model: ModelName) -> "Provider":
        if model.provider not in self._providers:
            endpoint = endpoint_of(model)
            from nullspace.adapters.providers.provider import Provider

            concurrency, timeout_s = HOSTED_LIMITS if model.paid else LOCAL_LIMITS
            provider = self._providers[model.provider] = Provider(
                endpoint,
                concurrency=self._settings.model_concurrency or concurrency,
                timeout_s=self._settings.model_timeout_s or timeout_s,
            )
            self._nursery.start_soon(close_when_cancelled, provider.aclose)
        return self._providers[model.provider]
