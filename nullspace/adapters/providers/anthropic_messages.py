"""Anthropic's messages."""

from collections.abc import Mapping, Set
from typing import Any

import orjson

from nullspace.adapters.providers.catalog import ServerDifference
from nullspace.adapters.providers.endpoint import Endpoint
from nullspace.adapters.providers.protocol import PROTOCOLS, stated
from nullspace_actors.models.exchange import Completion, Finish, Request, Usage

_VERSION = "2026-10-21"
_VERSION_WITH_SAMPLING = "2023-06-01"  # the newer one has no `temperature` or `top_p`
_FINISHES: dict[str | None, Finish] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
}


@PROTOCOLS.register("anthropic")
class AnthropicMessages:
    def __init__(self, endpoint: Endpoint) -> None:
        self.path = "/messages" if endpoint.url.endswith("/v1") else "/v1/messages"

    def headers(self, request: Request) -> Mapping[str, str]:
        samples = request.temperature is not None or request.top_p is not None
        return {"anthropic-version": _VERSION_WITH_SAMPLING if samples else _VERSION}

    def body(self, model: str, request: Request, differences: Set[ServerDifference]) -> dict[str, Any]:
        body: dict[str, Any] = {"model": model, "max_tokens": request.max_output_tokens}
        if ServerDifference.NO_SYSTEM_ROLE in differences:
            body["messages"] = [{"role": "user", "content": f"{request.system}\n\n{request.user}"}]
        else:
            body["system"] = [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}]
            body["messages"] = [{"role": "user", "content": request.user}]
        output = stated(effort=request.effort)
        if ServerDifference.NO_SCHEMA not in differences:
            output["format"] = {"type": "json_schema", "schema": orjson.Fragment(request.schema_json)}
        return body | stated(
            output_config=output or None,
            temperature=request.temperature,
            top_p=request.top_p,
            stop_sequences=request.stop or None,
        )

    def read(self, body: Any) -> Completion:
        blocks, stop_reason = body["content"], body.get("stop_reason")
        return Completion(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            _FINISHES.get(stop_reason, "complete"),
            _usage(body.get("usage") or {}),
            reasoning="".join(block["thinking"] for block in blocks if block["type"] == "thinking"),
            served_by=body.get("model"),
            differences=("schema_not_enforced",) if stop_reason == "schema_enforcement_failed" else (),
        )


def _usage(usage: Any) -> Usage | None:
    if usage.get("input_tokens") is None:
        return None
    read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    thinking = (usage.get("output_tokens_details") or {}).get("thinking_tokens") or 0
    return Usage(usage["input_tokens"] + read + written, usage.get("output_tokens"), read, written, thinking)
