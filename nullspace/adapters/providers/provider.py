"""Calls to one provider: limited, paced, and never with a secret in the result.

The SDKs' own retries are off. Each attempt needs its own hold and record, so the caller asks again.
"""

import functools
import logging
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import attrs
import httpx2
import orjson
import trio

from nullspace.adapters.providers.dialect import Dialect, Feature
from nullspace.adapters.providers.endpoint import Endpoint
from nullspace.adapters.providers.refusals import Drop, Pause, judge
from nullspace.adapters.providers.slots import FairSlots
from nullspace_actors.models.exchange import Completion, ProviderFailure, Request, Send
from nullspace_actors.state.reasons import FailureReason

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
    def __init__(self, endpoint: Endpoint, *, concurrency: int, timeout_s: float) -> None:
        self._endpoint = endpoint
        self._timeout_s = timeout_s
        self._slots = FairSlots(concurrency)
        self._known: defaultdict[str, _Known] = defaultdict(_Known)
        self._new_dialect = _dialect_type(endpoint.provider)
        self._tls = httpx2.create_ssl_context()
        self._pools: dict[int, tuple[Dialect, httpx2.AsyncClient]] = {}

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1][1].aclose()

    @asynccontextmanager
    async def place(self, model: str, session: str) -> AsyncIterator[Send]:
        """Waits for a place among the calls in flight, and gives what makes one attempt from it."""
        known = self._known[model]
        if known.scouted is None:
            known.scouted = trio.Event()
        elif not known.scouted.is_set():
            with trio.move_on_after(SCOUT_HEAD_START_S):
                await known.scouted.wait()
            known.scouted.set()
        try:
            async with self._slots.take(session) as slot:
                while trio.current_time() < known.paused_until:
                    await trio.sleep_until(known.paused_until)
                yield functools.partial(self._send, slot, model)
        finally:
            known.scouted.set()

    async def _send(self, slot: int, model: str, request: Request) -> Completion:
        known = self._known[model]
        match await self._attempt(self._dialect(slot), model, request, frozenset(known.without)):
            case Completion() as completion:
                return completion
            case Drop() as drop:
                self._drop(drop, model, known)
                raise ProviderFailure(drop.message, retry="at_once")
            case Pause(failure, seconds):  # which holds for every caller
                known.paused_until = max(known.paused_until, trio.current_time() + seconds)
                raise failure
            case failure:
                raise failure

    def _drop(self, drop: Drop, model: str, known: _Known) -> None:
        if drop.feature == "schema" and drop.feature not in known.without:
            name = f"{self._endpoint.provider}/{model}"
            _log.warning("%s takes no schema, so the prompt alone will describe the reply (%s)", name, drop.message)
        known.without.add(drop.feature)

    async def _attempt(
        self, dialect: Dialect, model: str, request: Request, without: frozenset[Feature]
    ) -> Completion | Drop | Pause | ProviderFailure:
        try:
            with trio.fail_after(self._timeout_s):
                response = await dialect.post(model, request, without)
        except trio.TooSlowError:
            return ProviderFailure(
                f"{FailureReason.TIMED_OUT}: no answer within {self._timeout_s:g} s", maybe_billed=True
            )
        except _NEVER_SENT as error:
            cause = f"cannot reach {self._endpoint.address} ({self._describe(error)})"
            return ProviderFailure(cause, outage="unreachable", retry="after_fault")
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
