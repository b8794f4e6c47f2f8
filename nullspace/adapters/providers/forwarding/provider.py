"""A provider that is sent an SDK's own requests. A streamed reply is read to its end before it is handed over."""

from collections.abc import Callable, Mapping, Set
from functools import lru_cache
from typing import Any

import orjson
from attrs import evolve

from nullspace.adapters.providers.catalog import ServerDifference, row_of
from nullspace.adapters.providers.connections import HttpResponse
from nullspace.adapters.providers.endpoint import Endpoint
from nullspace.adapters.providers.errors import Differs, Verdict
from nullspace.adapters.providers.forwarding import streams
from nullspace.adapters.providers.forwarding.requests import CHAT, MESSAGES, RESPONSES, length_fields, stated_length
from nullspace.adapters.providers.openai_chat import OpenAIChat, read_usage
from nullspace.adapters.providers.provider import LENGTH_DIFFERENCES, Provider, read_response
from nullspace.adapters.providers.secrets import Secrets, secrets_in_url
from nullspace.adapters.providers.slots import FairSlots
from nullspace_actors.models.exchange import (
    Completion,
    Finish,
    ForwardedRequest,
    ForwardedResponse,
    ProviderFailure,
    Request,
    Usage,
)

_JOINERS: dict[str, Callable[[bytes], Any]] = {
    CHAT: streams.join_chat,
    RESPONSES: streams.join_responses,
    MESSAGES: streams.join_messages,
}
_FINISHES: dict[str | None, Finish] = {"max_output_tokens": "truncated", "content_filter": "refused"}
_KEY_WORDS = ("auth", "key", "token", "secret", "cookie")  # in a header's name


class ForwardingProvider(Provider):
    """Serves the requests to one address, which all have the same protocol."""

    def __init__(self, name: str, first: ForwardedRequest, slots: FairSlots, timeout_s: float | None) -> None:
        protocol = "anthropic" if first.path == MESSAGES else "openai"
        secrets = Secrets(secrets_in_url(first.url))
        endpoint = Endpoint(name, row_of(name), protocol, first.url, {}, "your SDK's client", secrets)
        super().__init__(endpoint, slots, timeout_s, path="")
        self._path, self._chat = first.path, OpenAIChat(endpoint)

    def _headers_and_body(
        self, model: str, request: Request, differences: Set[ServerDifference]
    ) -> tuple[Mapping[str, str], dict[str, Any]]:
        assert request.forwarded
        names = length_fields(self._path)
        tokens = min(request.max_output_tokens, stated_length(request.forwarded) or request.max_output_tokens)
        body = {name: value for name, value in request.forwarded.body.items() if name not in names}
        # Under the name that this server heeds, whichever the SDK chose.
        body |= self._chat.length_fields(tokens, differences) if self._path == CHAT else {names[0]: tokens}
        if self._path == CHAT and body.get("stream"):
            body["stream_options"] = {**(body.get("stream_options") or {}), "include_usage": True}
        return request.forwarded.headers, body | self._chat.usual_tier

    def _read(self, response: HttpResponse, request: Request, sent: dict[str, Any]) -> Verdict:
        assert request.forwarded
        keys = [value for name, value in request.forwarded.headers.items() if any(word in name for word in _KEY_WORDS)]
        secrets = _secrets(self._endpoint.url, *keys)
        content_type = response.headers.get("content-type", "application/json")
        is_stream = content_type.startswith("text/event-stream")
        parse = _JOINERS[self._path] if is_stream else orjson.loads
        verdict = read_response(response, evolve(self._endpoint, secrets=secrets), sent, self._completion, parse)
        if self._is_the_agents_mistake(verdict, response.status):
            verdict = Completion(response.body.decode(errors="replace"), "refused", Usage(0, 0))
        if not isinstance(verdict, Completion):
            return verdict
        body = response.body
        if (
            is_stream
            and self._path == CHAT
            and sent.get("stream_options") != request.forwarded.body.get("stream_options")
        ):
            body = streams.without_usage_chunk(body)
        redact = secrets.redact if response.status < 300 else secrets.redact_error
        handed_over = ForwardedResponse.of(response.status, content_type, redact(body.decode(errors="replace")))
        reasoning = redact(verdict.reasoning) if isinstance(verdict.reasoning, str) else ""
        return evolve(verdict, text=redact(verdict.text), reasoning=reasoning, response=handed_over)

    def _is_the_agents_mistake(self, verdict: Verdict, status: int) -> bool:
        """Whether the request would always be refused. That is an answer, which the agent may know how to handle."""
        if isinstance(verdict, Differs):
            return self._path != CHAT or verdict.difference not in LENGTH_DIFFERENCES
        is_final = isinstance(verdict, ProviderFailure) and verdict.retry == "never"
        return is_final and status >= 400 and getattr(verdict, "outage", None) in (None, "bad_options")

    def _completion(self, body: Any) -> Completion:
        if self._path == RESPONSES:
            return _read_response_object(body)
        completion = self._protocol.read(body)
        if self._path == CHAT:
            calls = (body["choices"][0].get("message") or {}).get("tool_calls") or ()
            used = [*map(streams.describe_tool_call, calls)]
        else:
            blocks = (block for block in body["content"] if block["type"] == "tool_use")
            used = [f"\n{block['name']} {orjson.dumps(block['input']).decode()}" for block in blocks]
        return evolve(completion, text="".join([completion.text, *used]).strip())


def _read_response_object(body: Any) -> Completion:
    if body.get("status") not in (None, "completed", "incomplete"):
        raise ProviderFailure("the model broke off in mid-reply", maybe_billed=True)
    text = []
    for item in body["output"]:
        if item["type"] == "message":
            text += [part.get("text") or part.get("refusal") or "" for part in item["content"]]
        elif item["type"] == "function_call":
            text.append(streams.describe_tool_call({"function": item}))
    counts = body.get("usage") or {}
    as_in_a_chat = {name.replace("input", "prompt").replace("output", "completion"): counts[name] for name in counts}
    finish = _FINISHES.get((body.get("incomplete_details") or {}).get("reason"), "complete")
    return Completion("".join(text).strip(), finish, read_usage(as_in_a_chat), served_by=body.get("model"))


@lru_cache(64)
def _secrets(url: str, *header_values: str) -> Secrets:
    return Secrets([*secrets_in_url(url), *(value.removeprefix("Bearer ") for value in header_values)])
