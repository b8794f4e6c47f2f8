"""Calls to one provider: limited, paced, suited to the server, and never with a secret in the result.

Nothing here asks twice. Each attempt needs its own hold and record, so the caller asks again.
"""

import functools
import logging
import math
from collections.abc import AsyncIterator, Callable, Mapping, Set
from contextlib import asynccontextmanager
from typing import Any

import attrs
import orjson
import trio

from nullspace.adapters.providers.catalog import ServerDifference
from nullspace.adapters.providers.connections import (
    ConnectionBroke,
    HttpResponse,
    NotConnected,
    OutOfSockets,
    connections_to,
)
from nullspace.adapters.providers.cut_prompts import CutPromptDetector
from nullspace.adapters.providers.endpoint import Endpoint
from nullspace.adapters.providers.errors import Differs, Overload, Verdict, error_in, judge
from nullspace.adapters.providers.protocol import PROTOCOLS
from nullspace.adapters.providers.slots import CallTimers, FairSlots
from nullspace_actors.models.exchange import Completion, ProviderFailure, Request, Send
from nullspace_actors.state.reasons import FailureReason

HEAD_START_S = 0.05
"""The first call to a model goes ahead alone for this long, so that a prompt refusal is met once."""
HOSTED_TIMEOUT_S, OWN_TIMEOUT_S = 120, 300
TOKENS_IN_TIMEOUT = 4096
"""Unless the operator has set the time-out, a call that may write more gets longer in proportion."""

LENGTH_DIFFERENCES = {ServerDifference.NO_MAX_TOKENS, ServerDifference.NO_MAX_COMPLETION_TOKENS}
_WITHOUT_SCHEMA = {ServerDifference.NO_SCHEMA, ServerDifference.JSON_MODE_ONLY}
_log = logging.getLogger("nullspace.models")


@attrs.define
class _Known:
    """What the server's answers have shown about one model."""

    differences: frozenset[ServerDifference]
    learnt: set[ServerDifference] = attrs.Factory(set)
    has_taken_schema: bool = False
    first_call: trio.Event | None = None
    paused_until: float = -math.inf
    cut_prompts: CutPromptDetector = attrs.Factory(CutPromptDetector)


class Provider:
    def __init__(
        self, endpoint: Endpoint, slots: FairSlots, timeout_s: float | None = None, path: str | None = None
    ) -> None:
        self._endpoint, self._slots, self._timeout_s = endpoint, slots, timeout_s
        self._protocol = PROTOCOLS.get(endpoint.protocol)(endpoint)
        self._connections = connections_to(endpoint.url, self._protocol.path if path is None else path)
        self._timers = CallTimers()
        self._known: dict[str, _Known] = {}

    async def aclose(self) -> None:
        await self._connections.aclose()

    @asynccontextmanager
    async def place(self, model: str, session: str) -> AsyncIterator[Send]:
        """Waits for a place among the calls in flight, and gives what makes one attempt from it."""
        if (known := self._known.get(model)) is None:
            known = self._known[model] = _Known(frozenset(self._endpoint.row.differences))
        if known.first_call is None:
            known.first_call = trio.Event()
        elif not known.first_call.is_set():
            with trio.move_on_after(HEAD_START_S):
                await known.first_call.wait()
            known.first_call.set()
        send = functools.partial(self._send, model, known)
        await self._slots.take(session, send)
        try:
            while trio.current_time() < known.paused_until:
                await trio.sleep_until(known.paused_until)
            yield send
        finally:
            self._slots.give_back(send)
            known.first_call.set()

    async def _send(self, model: str, known: _Known, request: Request) -> Completion:
        differences, sent_at, number = known.differences, trio.current_time(), self._slots.note_sending()
        usual_s = HOSTED_TIMEOUT_S if self._endpoint.row.hosted else OWN_TIMEOUT_S
        timeout_s = self._timeout_s or usual_s * max(1, request.max_output_tokens / TOKENS_IN_TIMEOUT)
        verdict = await self._attempt(model, request, differences, timeout_s)
        schema_sent = differences.isdisjoint(_WITHOUT_SCHEMA)
        if isinstance(verdict, Completion):
            known.has_taken_schema |= schema_sent
            self._slots.note_reply(trio.current_time() - sent_at, timeout_s)
            self._timers.note_reply(sent_at, timeout_s)
            verdict = self._cut_prompt(known, request, verdict) or verdict
        match verdict:
            case Completion():
                return self._cleaned(verdict, schema_sent, known.learnt & differences)
            case Differs():
                failure = self._learn(verdict, model, known, request, differences)
            case Overload(failure, pause_s, is_refusal):
                (self._slots.note_refusal if is_refusal else self._slots.note_overload)(number)
                known.paused_until = max(known.paused_until, trio.current_time() + pause_s)  # for every caller
            case _:
                failure = verdict
        failure.schema_sent = schema_sent
        raise failure

    async def _attempt(
        self, model: str, request: Request, differences: Set[ServerDifference], timeout_s: float
    ) -> Verdict:
        headers, body = self._headers_and_body(model, request, differences)
        redact = self._endpoint.secrets.redact_error
        try:
            with self._timers.timing(timeout_s):
                return self._read(await self._connections.post(headers, orjson.dumps(body)), request, body)
        except OutOfSockets as error:
            failure = ProviderFailure(f"no connection can be opened ({error})", retry="after_rate_limit")
            return Overload(failure, 0, is_refusal=False)
        except NotConnected as error:
            cause = f"cannot reach {self._endpoint.address} ({redact(str(error))})"
            return ProviderFailure(cause, outage="unreachable", retry="after_fault")
        except ConnectionBroke as error:
            return ProviderFailure(f"the connection broke ({redact(str(error))})", maybe_billed=True)
        late = f"{FailureReason.TIMED_OUT}: no answer within {timeout_s:g} s"
        return Overload(ProviderFailure(late, maybe_billed=True), 0, is_refusal=False)

    def _headers_and_body(
        self, model: str, request: Request, differences: Set[ServerDifference]
    ) -> tuple[Mapping[str, str], dict[str, Any]]:
        body = self._protocol.body(model, request, differences)
        if request.extra:
            body = {**request.extra, **body}
        return {**self._protocol.headers(request), **self._endpoint.headers}, body

    def _read(self, response: HttpResponse, request: Request, sent: dict[str, Any]) -> Verdict:
        return read_response(response, self._endpoint, sent, self._protocol.read)

    def _cleaned(self, completion: Completion, schema_sent: bool, learnt: Set[ServerDifference]) -> Completion:
        redact, reasoning, served_by = self._endpoint.secrets.redact, completion.reasoning, completion.served_by
        return Completion(
            redact(completion.text),
            completion.finish,
            completion.usage,
            redact(reasoning) if isinstance(reasoning, str) else "",
            redact(served_by)[:200] if isinstance(served_by, str) else None,
            schema_sent,
            (*sorted(map(str, learnt)), *completion.differences),
            completion.reported_cost,
            completion.response,
        )

    def _cut_prompt(self, known: _Known, request: Request, completion: Completion) -> ProviderFailure | None:
        tokens = completion.usage.input_tokens if completion.usage else 0
        if (
            self._endpoint.row.hosted
            or request.forwarded
            or not tokens
            or not known.cut_prompts.was_cut(request, tokens)
        ):
            return None
        return ProviderFailure(
            f"the server cut the prompt to {tokens:,} tokens; give it a longer context (for Ollama, set "
            "OLLAMA_CONTEXT_LENGTH), or lower the model's context_bytes",
            maybe_billed=True,
            outage="prompt_cut",
        )

    def _learn(
        self, differs: Differs, model: str, known: _Known, request: Request, sent_with: Set[ServerDifference]
    ) -> ProviderFailure:
        """Allows for a difference in every later call, where that changes nothing that the scenario asks for."""
        difference, said = differs.difference, differs.message
        if difference is ServerDifference.NO_SCHEMA and known.has_taken_schema:
            return ProviderFailure(f"the server failed on a schema, although it takes them ({said})")
        if difference in sent_with:
            return ProviderFailure(f"the request was refused ({said})", retry="never")
        leaves_no_limit = known.learnt | {difference} >= LENGTH_DIFFERENCES
        if leaves_no_limit or (difference is ServerDifference.NO_SEED and request.is_seed_stated):
            return ProviderFailure(f"the model does not take these options ({said})", outage="bad_options")
        if difference is ServerDifference.NO_SCHEMA and difference not in known.learnt:
            name = f"{self._endpoint.provider}/{model}"
            _log.warning("%s takes no schema, so the prompt alone will describe the reply (%s)", name, said)
        known.learnt.add(difference)
        if difference in LENGTH_DIFFERENCES:
            known.differences -= LENGTH_DIFFERENCES  # its row may have ruled out the other name
        known.differences |= {difference}
        return ProviderFailure(said, retry="at_once")


def read_response(
    response: HttpResponse,
    endpoint: Endpoint,
    sent: Mapping[str, Any],
    read: Callable[[Any], Completion],
    parse: Callable[[bytes], Any] = orjson.loads,
) -> Verdict:
    """What the response to that body comes to."""
    if response.status >= 300:
        return judge(response, endpoint, sent)
    try:
        body = parse(response.body)
        if error_in(body) and not (isinstance(body, dict) and (body.get("choices") or body.get("usage"))):
            return judge(response, endpoint, sent)
        completion = read(body)
        if not isinstance(completion.text, str):
            raise TypeError
    except ProviderFailure as failure:
        return failure
    except (ValueError, LookupError, TypeError, AttributeError):
        start = endpoint.secrets.redact_error(response.body.decode(errors="replace"))[:100]
        return ProviderFailure(f"the server's answer is not a completion: {start!r}", maybe_billed=True)
    if completion.usage is None or completion.usage.is_credible():
        return completion
    return attrs.evolve(completion, usage=None)
