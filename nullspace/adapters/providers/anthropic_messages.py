"""Anthropic's messages."""

from collections.abc import Set
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import anthropic
import httpx2
import orjson

from nullspace.adapters.providers.dialect import Feature
from nullspace.adapters.providers.endpoint import Endpoint
from nullspace_actors.models.exchange import Completion, Finish, Request, Usage

if TYPE_CHECKING:
    from anthropic.types import OutputConfigParam
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming as Body

_FINISHES: dict[str | None, Finish] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
}


class AnthropicMessages:
    def __init__(self, endpoint: Endpoint, http: httpx2.AsyncClient) -> None:
        is_token = endpoint.key_variable == "ANTHROPIC_AUTH_TOKEN"
        self._client = anthropic.AsyncAnthropic(
            api_key=None if is_token else endpoint.key,
            auth_token=endpoint.key if is_token else None,
            base_url=endpoint.url,
            http_client=http,
            max_retries=0,
        )

    async def post(self, model: str, request: Request, without: Set[Feature]) -> httpx2.Response:
        # The SDK no longer types `temperature`, which only the older models take.
        sampling = {} if request.temperature is None else {"temperature": request.temperature}
        body = {**_body(model, request, without), **sampling}
        try:
            return await self._client.post("/v1/messages", body=body, cast_to=httpx2.Response)
        except anthropic.APIStatusError as error:
            return error.response
        except anthropic.APIConnectionError as error:
            raise error.__cause__ or httpx2.TransportError(error.message) from None

    def read(self, body: Any) -> Completion:
        text = "".join(block["text"] for block in body["content"] if block["type"] == "text")
        return Completion(text, _FINISHES.get(body.get("stop_reason"), "complete"), _usage(body.get("usage") or {}))


def _body(model: str, request: Request, without: Set[Feature]) -> "Body":
    body: Body = {
        "model": model,
        "system": [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": request.user}],
        "max_tokens": request.max_output_tokens,
    }
    output: OutputConfigParam = {}
    if "schema" not in without:
        output["format"] = {"type": "json_schema", "schema": _schema(request.schema_json)}
    if request.effort is not None:
        output["effort"] = request.effort  # type: ignore[typeddict-item]  # the server knows its levels
    if output:
        body["output_config"] = output
    return body


@lru_cache(256)
def _schema(schema_json: str) -> dict[str, Any]:
    return anthropic.transform_schema(orjson.loads(schema_json))


def _usage(usage: Any) -> Usage | None:
    if usage.get("input_tokens") is None:
        return None
    read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    return Usage(usage["input_tokens"] + read + written, usage.get("output_tokens"), read, written)
