"""Joins a streamed reply into the body that it would have had as a whole, as far as its text and its bill go."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from nullspace_actors.models.exchange import ProviderFailure

_BETWEEN_EVENTS = re.compile(rb"(?:\r?\n){2}")


def join_chat(stream: bytes) -> dict[str, Any]:
    whole: dict[str, Any] = {}
    text, thinking, finish = [], [], None
    for chunk in _events(stream):
        for choice in chunk.get("choices") or ():
            delta, finish = choice.get("delta") or {}, choice.get("finish_reason") or finish
            text += [delta.get("content") or "", *map(describe_tool_call, delta.get("tool_calls") or ())]
            thinking.append(delta.get("reasoning_content") or delta.get("reasoning") or "")
        whole["model"] = chunk.get("model") or whole.get("model")
        if finish and chunk.get("usage"):  # any before the end is only the count so far
            whole["usage"] = chunk["usage"]
    if finish is None:
        raise _broke_off()
    message = {"content": "".join(text), "reasoning": "".join(thinking)}
    return whole | {"choices": [{"message": message, "finish_reason": finish}]}


def join_responses(stream: bytes) -> Any:
    for event in _events(stream):
        if event.get("type") in ("response.completed", "response.incomplete"):
            return event["response"]
    raise _broke_off()


def join_messages(stream: bytes) -> dict[str, Any]:
    whole: dict[str, Any] = {}
    text, thinking = [], []
    for event in _events(stream):
        match event.get("type"):
            case "message_start":
                whole = event["message"]
                (whole.get("usage") or {}).pop("output_tokens", None)  # only the count so far
            case "content_block_start" if event["content_block"]["type"] == "tool_use":
                text.append(f"\n{event['content_block']['name']} ")
            case "content_block_delta":
                text.append(event["delta"].get("text") or event["delta"].get("partial_json") or "")
                thinking.append(event["delta"].get("thinking") or "")
            case "message_delta":
                counts = {name: count for name, count in (event.get("usage") or {}).items() if count is not None}
                whole |= {**event["delta"], "usage": (whole.get("usage") or {}) | counts}  # they are running totals
            case "message_stop":
                content = [{"type": "text", "text": "".join(text)}, {"type": "thinking", "thinking": "".join(thinking)}]
                return whole | {"content": content}
    raise _broke_off()


def describe_tool_call(call: Any) -> str:
    """A chat completion's call of a tool, or one piece of it, as it is shown in the reply's text."""
    function = call.get("function") or {}
    return (f"\n{function['name']} " if function.get("name") else "") + (function.get("arguments") or "")


def without_usage_chunk(stream: bytes) -> bytes:
    """A chat's stream less the chunk with its bill. Code that did not ask for that expects a choice in each."""
    blocks = _BETWEEN_EVENTS.split(stream)
    is_usage = [any(each.get("usage") and not each.get("choices") for each in _events(block)) for block in blocks]
    return b"\n\n".join(block for block, drop in zip(blocks, is_usage, strict=True) if not drop)


def _events(stream: bytes) -> Iterator[Any]:
    for block in _BETWEEN_EVENTS.split(stream):
        data = b"\n".join(line[5:] for line in block.splitlines() if line.startswith(b"data:")).strip()
        if data and data != b"[DONE]":
            event = orjson.loads(data)
            if event.get("error"):
                raise _broke_off()
            yield event


def _broke_off() -> ProviderFailure:
    return ProviderFailure("the model broke off in mid-reply", maybe_billed=True)
