"""OpenAI's chat completions, which most providers and local servers speak."""

from collections.abc import Mapping, Set
from typing import Any

import orjson

from nullspace.adapters.providers.catalog import ServerDifference
from nullspace.adapters.providers.endpoint import Endpoint
from nullspace.adapters.providers.protocol import PROTOCOLS, stated
from nullspace_actors import limits
from nullspace_actors.models.exchange import Completion, Finish, ProviderFailure, Request, Usage
from nullspace_actors.units import CREDITS_PER_DOLLAR

_FINISHES: dict[str | None, Finish] = {"length": "truncated", "model_length": "truncated", "content_filter": "refused"}
_BROKE_OFF = ("error", "insufficient_system_resource", "abort")


@PROTOCOLS.register("openai")
class OpenAIChat:
    path = "/chat/completions"

    def __init__(self, endpoint: Endpoint) -> None:
        self._row = endpoint.row
        self._is_openai_itself = endpoint.address.endswith("api.openai.com")
        # A project can be set to a dearer tier than the one that was priced.
        self.usual_tier = {"service_tier": "default"} if self._is_openai_itself else {}

    def headers(self, request: Request) -> Mapping[str, str]:
        return {}

    def body(self, model: str, request: Request, differences: Set[ServerDifference]) -> dict[str, Any]:
        body: dict[str, Any] = {"model": model}
        if ServerDifference.NO_SYSTEM_ROLE in differences:
            body["messages"] = [{"role": "user", "content": f"{request.system}\n\n{request.user}"}]
        else:
            body["messages"] = [
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.user},
            ]
        body |= self.length_fields(request.max_output_tokens, differences) | self.usual_tier
        if request.is_seed_stated or not (self._row.hosted or ServerDifference.NO_SEED in differences):
            body |= stated(**{self._row.seed_field: request.seed})
        return body | stated(
            response_format=_response_format(request, differences),
            temperature=request.temperature,
            top_p=request.top_p,
            stop=request.stop or None,
            reasoning_effort=request.effort,
        )

    def length_fields(self, tokens: int, differences: Set[ServerDifference]) -> dict[str, int]:
        """An unknown server gets the limit under both names, as it may silently ignore either."""
        fields = {}
        if ServerDifference.NO_MAX_COMPLETION_TOKENS not in differences:
            fields["max_completion_tokens"] = tokens
        if not self._is_openai_itself and ServerDifference.NO_MAX_TOKENS not in differences:
            fields["max_tokens"] = tokens
        return fields

    def read(self, body: Any) -> Completion:
        choice = body["choices"][0]
        if choice.get("error") or choice.get("finish_reason") in _BROKE_OFF:
            raise ProviderFailure("the model broke off in mid-reply", maybe_billed=True)
        finish = _FINISHES.get(choice.get("finish_reason"), "complete")
        message = choice["message"] if finish == "complete" else choice.get("message") or {}
        text, thinking = _text_and_thinking(message.get("content"))
        if message.get("refusal"):
            text, finish = message["refusal"], "refused"
        reasoning = message.get("reasoning_content") or message.get("reasoning") or thinking
        usage = body.get("usage") or {}
        cost = _reported_cost(usage) if self._row.reports_cost else 0
        return Completion(text, finish, read_usage(usage), reasoning, body.get("model"), reported_cost=cost)


def _response_format(request: Request, differences: Set[ServerDifference]) -> dict[str, Any] | None:
    if ServerDifference.NO_SCHEMA in differences:
        return None
    if ServerDifference.JSON_MODE_ONLY in differences:
        return {"type": "json_object"}
    schema = orjson.Fragment(request.schema_json)
    return {"type": "json_schema", "json_schema": {"name": "decision", "strict": True, "schema": schema}}


def _text_and_thinking(content: Any) -> tuple[str, str]:
    """Content is text or a list of parts, and a part's thinking is again one or the other."""
    if not isinstance(content, list):
        return content or "", ""
    text = "".join(part["text"] for part in content if part.get("type") in ("text", "output_text"))
    thoughts = (_text_and_thinking(part.get("thinking"))[0] for part in content)
    return text, "".join(thoughts)


def _reported_cost(usage: Any) -> int:
    cost = usage.get("cost")
    if type(cost) not in (int, float) or cost < 0:
        return 0
    credits: float = min(cost * CREDITS_PER_DOLLAR, limits.CREDITS)
    return round(credits)


def read_usage(usage: Any) -> Usage | None:
    input_tokens, output_tokens = usage.get("prompt_tokens"), usage.get("completion_tokens")
    total = usage.get("total_tokens")
    if input_tokens is None or (output_tokens is None and total is None):
        return None
    output_tokens = output_tokens or 0
    details = usage.get("completion_tokens_details") or {}
    reasoning = details.get("reasoning_tokens") or usage.get("reasoning_tokens") or 0
    # Gemini and xAI bill reasoning as output, but leave it out of `completion_tokens`.
    uncounted = max(0, (total or 0) - input_tokens - output_tokens)
    if not uncounted and reasoning > output_tokens:
        uncounted = reasoning
    cache = usage.get("prompt_tokens_details") or {}
    return Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens + uncounted,
        cache_read_tokens=cache.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0,
        cache_write_tokens=cache.get("cache_write_tokens") or 0,
        reasoning_tokens=reasoning or uncounted,
    )
