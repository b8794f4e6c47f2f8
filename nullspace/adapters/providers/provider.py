"""Calls to one provider: limited, paced, retried where that is free, and never with a secret in the result.

The SDKs' own retries are off. A hold covers one billed attempt, so an attempt that may have been billed is the last.
"""

import logging
import math
import random
from collections import defaultdict
from collections.abc import Callable

import attrs
import httpx2
import orjson
import trio

from nullspace.adapters.providers.dialect import Dialect, Feature
from nullspace.adapters.providers.endpoint import Endpoint
from nullspace.adapters.providers.refusals import Drop, Retry, judge
from nullspace.adapters.providers.slots import FairSlots
from nullspace_actors.models.exchange import Completion, ProviderFailure, Request
from nullspace_actors.state.reasons import FailureReason

ATTEMPTS = 4
ATTEMPTS_WHEN_RATE_LIMITED = 10
LONGEST_BACKOFF_S = 30
CONNECT_TIMEOUT_S = 10
POOL_CONNECTIONS = 4
"""A pool scans all its connections for every request, so many small pools cost less than one large one."""
IDLE_CONNECTION_S = 3
"""Below the 5 s at which common servers close one: a request lost in that race would have to count as billed."""
SCOUT_HEAD_START_S = 1
"""The first call to a model goes ahead alone, so that a bad key or schema is refused once and not once a session."""

_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.LocalProtocolError)
_log = logging.getLogger("nullspace.models")


@attrs.define
class _Known:
    """What the server's answers have shown about one model."""

    without: set[Feature] = attrs.Factory(set)
    scouted: trio.Event | None = None
    paused_until: float = -math.inf


class Provider:
    def __init__(self, endpoint: Endpoint, *, concurrency: int, timeout_s: float, backoff_s: float = 0.5) -> None:
        self._endpoint = endpoint
        self._timeout_s = timeout_s
        self._backoff_s = backoff_s
        self._slots = FairSlots(concurrency)
        self._known: defaultdict[str, _Known] = defaultdict(_Known)
        self._new_dialect = _dialect_type(endpoint.provider)
        self._tls = httpx2.create_ssl_context()
        self._pools: dict[int, tuple[Dialect, httpx2.AsyncClient]] = {}

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1][1].aclose()

    async def complete(
        self, model: str, request: Request, session: str, on_wire: Callable[[bool], None] = lambda _: None
    ) -> Completion:
        """Raises ProviderFailure. Cancelling closes the connection.

        `on_wire` is told True as a request goes out, and False if it turns out to have cost nothing.
        """
        known = self._known[model]
        if known.scouted is None:
            known.scouted = trio.Event()
            try:
                return await self._persist(model, request, session, known, on_wire)
            finally:
                known.scouted.set()
        if not known.scouted.is_set():
            with trio.move_on_after(SCOUT_HEAD_START_S):
                await known.scouted.wait()
            known.scouted.set()
        return await self._persist(model, request, session, known, on_wire)

    async def _persist(
        self, model: str, request: Request, session: str, known: _Known, on_wire: Callable[[bool], None]
    ) -> Completion:
        retries = 0
        while True:
            async with self._slots.take(session) as slot:
                while trio.current_time() < known.paused_until:
                    await trio.sleep_until(known.paused_until)
                on_wire(True)
                outcome = await self._attempt(self._dialect(slot), model, request, frozenset(known.without))
            match outcome:
                case Completion():
                    return outcome
                case Drop():
                    on_wire(False)
                    self._drop(outcome, model, known)
                case Retry() if retries + 1 < (ATTEMPTS_WHEN_RATE_LIMITED if outcome.is_rate_limit else ATTEMPTS):
                    on_wire(False)
                    await self._back_off(outcome, retries, known)
                    retries += 1
                case Retry(failure) | (ProviderFailure() as failure):
                    raise failure

    def _drop(self, drop: Drop, model: str, known: _Known) -> None:
        if drop.feature == "schema" and drop.feature not in known.without:
            name = f"{self._endpoint.provider}/{model}"
            _log.warning("%s takes no schema, so the prompt alone will describe the reply (%s)", name, drop.message)
        known.without.add(drop.feature)

    async def _back_off(self, retry: Retry, retries: int, known: _Known) -> None:
        """A pause that the server asks for holds for every caller. Jitter is real time, and no part of a history."""
        if retry.after_s:
            known.paused_until = max(known.paused_until, trio.current_time() + retry.after_s)
        else:
            await trio.sleep(min(self._backoff_s * 2**retries, LONGEST_BACKOFF_S) * random.uniform(0.5, 1))

    async def _attempt(
        self, dialect: Dialect, model: str, request: Request, without: frozenset[Feature]
    ) -> Completion | Drop | Retry | ProviderFailure:
        try:
            with trio.fail_after(self._timeout_s):
                response = await dialect.post(model, request, without)
        except trio.TooSlowError:
            return ProviderFailure(
                f"{FailureReason.TIMED_OUT}: no answer within {self._timeout_s:g} s", maybe_billed=True
            )
        except _NEVER_SENT as error:
            cause = f"cannot reach {self._endpoint.address} ({self._describe(error)})"
            return Retry(ProviderFailure(cause, outage="unreachable"))
        except (httpx2.HTTPError, OSError) as error:
            return ProviderFailure(f"the connection broke ({self._describe(error)})", maybe_billed=True)
        return self._read(dialect, response) if response.is_success else judge(response, self._endpoint, without)

    def _read(self, dialect: Dialect, response: httpx2.Response) -> Completion | ProviderFailure:
        try:
            completion = dialect.read(orjson.loads(response.content))
            if not isinstance(completion.text, str):
                raise TypeError
        except (ValueError, LookupError, TypeError, AttributeError):
            start = self._endpoint.redact_error(response.text)[:100]
            return ProviderFailure(f"the server's answer is not a completion: {start!r}", maybe_billed=True)
        usage = completion.usage if completion.usage and completion.usage.is_credible() else None
        return Completion(self._endpoint.redact(completion.text), completion.finish, usage)

    def _describe(self, error: Exception) -> str:
        return self._endpoint.redact_error(str(error) or type(error).__name__)

    def _dialect(self, slot: int) -> Dialect:
        pool = slot // POOL_CONNECTIONS
        if pool not in self._pools:
            http = httpx2.AsyncClient(
                verify=self._tls,
                timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT_S),
                limits=httpx2.Limits(max_connections=None, keepalive_expiry=IDLE_CONNECTION_S),
            )
            self._pools[pool] = self._new_dialect(self._endpoint, http), http
        return self._pools[pool][0]


def _dialect_type(provider: str) -> Callable[[Endpoint, httpx2.AsyncClient], Dialect]:
    if provider == "anthropic":
        from nullspace.adapters.providers.anthropic_messages import AnthropicMessages

        return AnthropicMessages
    from nullspace.adapters.providers.openai_chat import OpenAIChat

    return OpenAIChat
