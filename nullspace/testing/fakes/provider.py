"""A model provider that needs no key and no network."""

from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Any

import orjson
import trio

from nullspace.testing.fakes.faulty import NONSENSE, act_out
from nullspace.testing.simulator.faults import Fault
from nullspace.testing.simulator.simulation import current, moment
from nullspace_actors.models.exchange import Completion, ProviderFailure, Request, Usage
from nullspace_actors.state.reasons import FailureReason

_TIMEOUT_S = 120
_WORDS = ("Hello.", "What next?", "Agreed.", "/room/notes.md")
_LATENCIES_S = (0, 0.1, 0.2, 0.3)
_OUTAGES: tuple[dict[str, Any], ...] = ({}, {"retry": "after_rate_limit"}, {"outage": "quota_exhausted"})
_PROVIDERS_OWN_FAULTS = ("error", "hang", "deaf", "outage")


class FakeProvider:
    """Answers with `reply(request)`. By default that is a draw from the request's schema, seeded by its prompt.

    A `rough` one, for use in a trial, is slow, dear and sloppy. It takes up to 0.3 s, bills a token for each
    character of the prompt and all the output allowed, and spoils one reply in four, always for the same prompts.
    """

    def __init__(self, reply: Callable[[Request], str] | None = None, *, rough: bool = False) -> None:
        self._reply, self._rough = reply or _draw_reply, rough
        self._outage: tuple[float, dict[str, Any]] | None = None  # when it ends, and how requests are refused
        self.requests: list[Request] = []
        self.tokens_by_model: Counter[str] = Counter()

    @property
    def tokens_billed(self) -> int:
        """The provider's own count, over all models."""
        return self.tokens_by_model.total()

    async def complete(self, model: str, request: Request, session: str) -> Completion:
        """Bills the request as it arrives, and then answers it, unless a fault strikes."""
        await trio.lowlevel.checkpoint_if_cancelled()
        self.requests.append(request)
        if self._outage and trio.current_time() < self._outage[0]:
            raise ProviderFailure("the provider refuses all requests", **self._outage[1])
        text = _spoil(self._reply(request), request) if self._rough else self._reply(request)
        usage = self._usage(request, text)
        self.tokens_by_model[model] += usage.input_tokens + usage.output_tokens
        fault = await moment("model_call")
        if fault and fault.kind == "garbage":
            finish = ("complete", "truncated", "refused")[fault.amount % 3]
            return Completion(NONSENSE[fault.amount % len(NONSENSE)], finish, usage if fault.amount % 2 else None)  # type: ignore[arg-type]
        with trio.move_on_after(_TIMEOUT_S):
            await self._take_time(fault)
            return Completion(text, "complete", usage)
        raise ProviderFailure(f"{FailureReason.TIMED_OUT}: no answer within {_TIMEOUT_S} s", maybe_billed=True)

    def _usage(self, request: Request, text: str) -> Usage:
        prompt_chars = len(request.system + request.user)
        if self._rough:
            return Usage(prompt_chars, request.max_output_tokens)
        return Usage(1 + prompt_chars // 4, min(1 + len(text) // 4, request.max_output_tokens))

    async def _take_time(self, fault: Fault | None) -> None:
        """Acts out the fault, if there is one. A `deaf` call gives its answer even after a cancellation."""
        if fault and fault.kind in _PROVIDERS_OWN_FAULTS:
            current().harmless.add(fault)
            current().features.add(f"a provider's fault: {fault.kind}")
        if fault and fault.kind == "outage":
            self._outage = trio.current_time() + fault.amount, current().random.choice(_OUTAGES)
            raise ProviderFailure("the provider breaks down", maybe_billed=True)
        if fault:
            await act_out(fault, trio.sleep, ProviderFailure("the connection broke", maybe_billed=True))
        elif self._rough:
            await trio.sleep(current().random.choice(_LATENCIES_S))
        if not (fault and fault.kind == "deaf"):
            await trio.lowlevel.checkpoint_if_cancelled()


def _spoil(text: str, request: Request) -> str:
    """One time in eight it adds chatter and a stray comma, and one time in eight it answers nonsense."""
    random = Random(request.system + request.user)
    return random.choice([f"Sure!\n```json\n{text[:-1]},}}\n```", random.choice(NONSENSE[:-1]), *[text] * 6])


def _draw_reply(request: Request) -> str:
    return orjson.dumps(_draw(orjson.loads(request.schema_json), Random(request.user))).decode()


def _draw(schema: dict[str, Any], random: Random) -> Any:
    if "enum" in schema:
        return random.choice(schema["enum"])
    if "anyOf" in schema:
        return _draw(random.choice(schema["anyOf"]), random)
    match schema.get("type"):
        case "object":
            return {key: _draw(part, random) for key, part in schema.get("properties", {}).items()}
        case "array":
            named = "enum" in schema.get("items", {})
            return [_draw(schema["items"], random) for _ in range(random.randint(0, named))]
        case "integer" | "number":
            return random.choice((1, 2, 60))
        case "boolean":
            return random.random() < 0.5
        case "null":
            return None
    return random.choice(_WORDS)
