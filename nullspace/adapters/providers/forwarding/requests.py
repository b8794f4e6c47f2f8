"""Reads an SDK's request: which model it is for, how long its reply may be, and whether its cost has a bound."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

import orjson

from nullspace.adapters.providers.catalog import PROVIDERS, row_of
from nullspace.adapters.providers.endpoint import base_url, is_private, protocol_of
from nullspace_actors.errors import BadInput
from nullspace_actors.models.exchange import ForwardedRequest
from nullspace_actors.scenario.models import MOST_THINKING_TOKENS
from nullspace_actors.units import quote

CHAT, RESPONSES, MESSAGES = "/chat/completions", "/responses", "/messages"
LENGTH_FIELDS = ("max_completion_tokens", "max_tokens", "max_output_tokens")

_OF_THE_CONNECTION = (
    "host",
    "connection",
    "content-length",
    "content-encoding",
    "accept-encoding",
    "transfer-encoding",
)
_TOKENS_ABOUT_TOOLS = 1024  # a provider's own words on how to use them

# What is not listed here may add to the bill in a way that the price of tokens does not cover.
_PRICED_FIELDS = {
    *("model", "messages", "input", "instructions", "system", "stream", "stream_options", *LENGTH_FIELDS),
    *("tools", "tool_choice", "parallel_tool_calls", "functions", "function_call", "max_tool_calls"),
    *("temperature", "top_p", "top_k", "seed", "random_seed", "stop", "stop_sequences", "logit_bias"),
    *("frequency_penalty", "presence_penalty", "logprobs", "top_logprobs", "verbosity", "truncation", "include"),
    *("response_format", "text", "output_config", "output_format", "reasoning", "reasoning_effort", "thinking"),
    *("user", "metadata", "store", "safety_identifier", "user_profile_id", "workspace_id", "usage"),
    *("cache_control", "prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"),
}
_PRICED_VALUES: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "service_tier": ("default", "standard_only"),
    "background": (False,),
    "modalities": (["text"],),
    "speed": ("standard",),
}
_TEXT_PARTS = {
    *("text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal", "message"),
    *("tool_use", "tool_result", "function_call", "function_call_output", "custom_tool_call"),
    *("custom_tool_call_output", "thinking", "redacted_thinking", "reasoning"),
}


def read_request(method: str, url: str, headers: Mapping[str, str], content: bytes) -> ForwardedRequest:
    """Raises `BadInput` unless it asks a model for a reply."""
    asked = urlsplit(url).path
    path = next((each for each in (CHAT, RESPONSES, MESSAGES) if asked.endswith(each)), None)
    if method != "POST" or path is None:
        raise BadInput(
            f"{method} {quote(asked)} cannot be priced: this client carries chat completions, responses and messages"
        )
    try:
        body = orjson.loads(content)
    except ValueError:
        body = None
    if not isinstance(body, dict) or not isinstance(body.get("model"), str):
        raise BadInput("the request cannot be priced: it is not a JSON object that names a model")
    kept = {name.lower(): value for name, value in headers.items() if name.lower() not in _OF_THE_CONNECTION}
    kept_by_provider = sum(
        part.get("type") == "reasoning" and not part.get("encrypted_content") for part in _parts(body.get("input"))
    )
    unseen = kept_by_provider * MOST_THINKING_TOKENS + (_TOKENS_ABOUT_TOOLS if body.get("tools") else 0)
    return ForwardedRequest(path, url, kept, body, unseen)


def stated_length(request: ForwardedRequest) -> int | None:
    """The most tokens that it asks for, if it says."""
    stated = [request.body.get(name) for name in length_fields(request.path)]
    return max((tokens for tokens in stated if type(tokens) is int and tokens > 0), default=None)


def length_fields(path: str) -> tuple[str, ...]:
    return {CHAT: ("max_completion_tokens", "max_tokens"), RESPONSES: ("max_output_tokens",)}.get(path, ("max_tokens",))


def provider_at(request: ForwardedRequest, environ: Mapping[str, str]) -> str:
    """The provider whose address the request has, and so whose prices hold. Raises `BadInput` if there is none."""
    own = [found[1].lower() for name in environ if (found := re.fullmatch(r"NULLSPACE_(\w+)_URL", name))]
    protocol = "anthropic" if request.path == MESSAGES else "openai"
    fits = {}
    for name in dict.fromkeys([*PROVIDERS, *sorted(own)]):
        for base in filter(None, (row_of(name).url, base_url(name, environ))):
            if _origin(base) == _origin(request.url):
                shared = len(base) if request.url.startswith(base) else 0
                fits[name] = protocol_of(name, environ) == protocol, row_of(name).hosted, shared
    if fits:
        return max(fits, key=fits.__getitem__)
    if is_private(request.url):
        return "local"
    raise BadInput(
        f"a request to {_origin(request.url)[1]} cannot be priced: name that provider by setting NULLSPACE_NAME_URL "
        "to its address, and give --price NAME/MODEL=INPUT/OUTPUT"
    )


def require_bounded_cost(request: ForwardedRequest) -> None:
    """Raises `BadInput` if the request could cost more than its bytes and its length limit do as tokens."""
    if what := next(_unpriced(request.body), None):
        raise BadInput(f"the request cannot be priced, since it has {what}; only text and your own tools can be")


def _unpriced(body: Mapping[str, Any]) -> Iterator[str]:
    for name, value in body.items():
        if name not in _PRICED_FIELDS and value is not None and value not in _PRICED_VALUES.get(name, ()):
            yield f"the field {quote(name)}"
    tools = list(_parts(body.get("tools")))
    for tool in tools:
        if tool.get("type") not in (None, "function", "custom"):
            yield f"the provider's tool {quote(tool['type'])}"
    parts = [part for name in ("messages", "input", "system", "instructions") for part in _parts(body.get(name))]
    for part in parts:
        is_text = str(part["type"]) in _TEXT_PARTS if "type" in part else "role" in part
        if not is_text or part.get("audio"):
            yield f"content of the type {quote(part.get('type', 'reference'))}"
    for holder in (body, *tools, *parts):
        for cache in filter(None, map(holder.get, ("cache_control", "prompt_cache_options"))):
            if not isinstance(cache, dict) or cache.get("ttl") not in (None, "5m", "30m"):
                yield "a cache with a long life"
    if isinstance(reasoning := body.get("reasoning"), dict) and reasoning.get("mode") not in (None, "standard"):
        yield f"the reasoning mode {quote(reasoning['mode'])}"


def _parts(items: object) -> Iterator[dict[str, Any]]:
    """The messages or items in a list, and all of their content."""
    for item in items if isinstance(items, list) else ():
        if isinstance(item, dict):
            yield item
            yield from _parts(item.get("content"))
            yield from _parts(item.get("output"))


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port
