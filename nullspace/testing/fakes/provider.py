"""A model provider that needs no key and no network."""

from collections.abc import Callable
from random import Random
from typing import Any

import orjson
import trio

from nullspace.testing.fakes.faulty import NONSENSE, act_out
from nullspace.testing.simulator.simulation import moment
from nullspace_actors.models.exchange import Completion, ProviderFailure, Request, Usage
from nullspace_actors.state.reasons import FailureReason

_TIMEOUT_S = 120
_WORDS = ("Hello.", "What next?", "Agreed.", "/room/notes.md")


class FakeProvider:
    """Answers with `reply(request)`. By default that is a draw from the request's schema, seeded by its prompt."""

    def __init__(self, reply: Callable[[Request], str] | None = None) -> None:
        self._reply = reply or _draw_reply
        self.requests: list[Request] = []
        self.tokens_billed = 0

    async def complete(self, model: str, request: Request, session: str) -> Completion:
        await trio.lowlevel.checkpoint_if_cancelled()
        text = self._reply(request)
        usage = Usage(1 + len(request.system + request.user) // 4, min(1 + len(text) // 4, request.max_output_tokens))
        self.requests.append(request)
        self.tokens_billed += usage.input_tokens + usage.output_tokens
        fault = await moment("model_call")
        if fault and fault.kind == "garbage":
            finish = ("complete", "truncated", "refused")[fault.amount % 3]
            return Completion(NONSENSE[fault.amount % len(NONSENSE)], finish, usage if fault.amount % 2 else None)  # type: ignore[arg-type]
        with trio.move_on_after(_TIMEOUT_S):
            await act_out(fault, trio.sleep, ProviderFailure("the connection broke", maybe_billed=True))
            await trio.lowlevel.checkpoint_if_cancelled()
            return Completion(text, "complete", usage)
        raise ProviderFailure(f"{FailureReason.TIMED_OUT}: no answer within {_TIMEOUT_S} s", maybe_billed=True)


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
