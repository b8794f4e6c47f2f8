"""OpenAI's chat completions, which llama.cpp, Ollama and vLLM speak too."""

import os
from collections.abc import Set
from typing import TYPE_CHECKING, Any

import httpx2
import openai
import orjson

from nullspace.adapters.providers.dialect import Feature
from nullspace.adapters.providers.endpoint import Endpoint
from nullspace_actors.models.exchange import Completion, Finish, Request, Usage

if TYPE_CHECKING:
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming as Body

_FINISHES: dict[str | None, Finish] = {"length": "truncated", "content_filter": "refused"}


class OpenAIChat:
    def __init__(self, endpoint: Endpoint, http: httpx2.AsyncClient) -> None:
        self._is_local = endpoint.provider == "local"
        self._client = openai.AsyncOpenAI(
            api_key=endpoint.key or "none", base_url=endpoint.url, http_client=http, max_retries=0
        )
        self._is_openai_itself = self._client.base_url.host.endswith("api.openai.com")
        self._headers = _without_openai_headers(endpoint) if self._is_local else {}

    async def post(self, model: str, request: Request, without: Set[Feature]) -> httpx2.Response:
        body = self._body(model, request, without)
        try:
            return await self._client.post(
                "/chat/completions", body=body, cast_to=httpx2.Response, options={"headers": self._headers}
            )
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            raise error.__cause__ or httpx2.TransportError(error.message) from None

    def _body(self, model: str, request: Request, without: Set[Feature]) -> "Body":
        body: Body = {
            "model": model,
            "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}],
            "max_completion_tokens": request.max_output_tokens,
        }
        if self._is_openai_itself:
            body["service_tier"] = "default"  # a project can be set to a dearer tier than the one that was priced
        elif "max_tokens" not in without:
            body["max_tokens"] = request.max_output_tokens  # Ollama, for one, silently ignores the newer name
        if "schema" not in without:
            schema = orjson.loads(request.schema_json)
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "decision", "strict": True, "schema": schema},
            }
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.effort is not None:
            body["reasoning_effort"] = request.effort  # type: ignore[typeddict-item]  # the server knows its levels
        if self._is_local and request.seed is not None:
            body["seed"] = request.seed
        return body

    def read(self, body: Any) -> Completion:
        choice = body["choices"][0]
        message = choice["message"]
        usage = _usage(body.get("usage") or {})
        if message.get("refusal"):
            return Completion(message["refusal"], "refused", usage)
        return Completion(message.get("content") or "", _FINISHES.get(choice.get("finish_reason"), "complete"), usage)


def _usage(usage: Any) -> Usage:
    cache = usage.get("prompt_tokens_details") or {}
    return Usage(
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
        cache_read_tokens=cache.get("cached_tokens") or 0,
        cache_write_tokens=cache.get("cache_write_tokens") or 0,
    )


def _without_openai_headers(endpoint: Endpoint) -> dict[str, str | openai.Omit]:
    """The SDK adds headers from the environment that are meant for OpenAI alone."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    names = ["OpenAI-Organization", "OpenAI-Project", *custom]
    omitted = {name: openai.Omit() for name in names if name and name.lower() != "authorization"}
    return {**omitted, "Authorization": f"Bearer {endpoint.key or 'none'}"}
