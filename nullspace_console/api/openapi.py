"""The OpenAPI description, made from the same classes that read requests and hold answers."""

import inspect
import re
from functools import cache
from typing import Any, get_type_hints

from starlette.responses import Response

from nullspace.live.operations import KEY_CHARS
from nullspace_actors.validation.schema import Schema
from nullspace_actors.version import VERSION
from nullspace_console.api.endpoints import OPERATIONS, Operation
from nullspace_console.api.problems import ErrorBody
from nullspace_console.api.schemas import NamingWriter

_PARTS = {
    "session": "The session's name, percent-encoded, or `~` and its id.",
    "number": "The turn's number in its session, from 1.",
    "resident": "The resident's name, percent-encoded.",
    "key": "The publication's key, percent-encoded.",
}
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A request that repeats a key takes effect once, and gets the first one's answer.",
    "schema": {"type": "string", "minLength": 1, "maxLength": KEY_CHARS},
}
_SCHEMES = {
    "operator": {"type": "http", "scheme": "bearer", "description": "The token in the link that the server printed."},
    "person": {"type": "http", "scheme": "bearer", "description": "A session token, issued for one person."},
    "resident": {"type": "http", "scheme": "bearer", "description": "A credential issued for one remote resident."},
}


@cache
def describe_api() -> dict[str, Any]:
    paths: dict[str, dict[str, Any]] = {}
    schemas: dict[str, Schema] = {}
    answers, requests = NamingWriter(schemas, written=False), NamingWriter(schemas, written=True)
    # Answers come first, so that a class that is in both keeps its plain name there.
    responses = [_responses(each, answers) for each in OPERATIONS]
    for each, its_responses in zip(OPERATIONS, responses, strict=True):
        paths.setdefault(each.path, {})[each.method.lower()] = _operation(each, requests) | {"responses": its_responses}
    about = "Amounts are whole credits, a million to the dollar. Times are seconds from a session's start."
    return {
        "openapi": "3.1.0",
        "info": {"title": "Nullspace worker", "version": VERSION, "description": about},
        "paths": paths,
        "components": {"securitySchemes": _SCHEMES, "schemas": dict(sorted(schemas.items()))},
    }


def _responses(endpoint: Operation, writer: NamingWriter) -> dict[str, Any]:
    answer = get_type_hints(endpoint.handler)["return"]
    content = {endpoint.media_type: {"schema": {"type": "string"} if answer is Response else writer.of(answer)}}
    if endpoint.events:  # OpenAPI 3.1 has no place of its own for them
        content[endpoint.media_type]["x-events"] = {kind: writer.of(data) for kind, data in endpoint.events.items()}
    refusal = _json(writer.named("Refusal", writer.of_fields(ErrorBody)))
    responses = {str(endpoint.status): {"description": "Done.", "content": content}}
    if hasattr(answer, "http_status"):
        responses["202"] = {"description": "Durable, and not yet carried out.", "content": content}
    return responses | {"default": {"description": "Refused, with the cause.", "content": refusal}}


def _operation(endpoint: Operation, writer: NamingWriter) -> dict[str, Any]:
    summary, _, description = (inspect.getdoc(endpoint.handler) or "").partition("\n\n")
    operation: dict[str, Any] = {
        "operationId": endpoint.handler.__name__,
        "summary": summary,
        "description": description,
        "security": [] if endpoint.access == "anyone" else [{endpoint.access: []}],
        "parameters": _parameters(endpoint, writer),
    }
    if endpoint.for_people:
        operation["security"].append({"person": []})
    if endpoint.body:
        operation["requestBody"] = {"required": True, "content": _json(writer.of(endpoint.body))}
    return operation


def _parameters(endpoint: Operation, writer: NamingWriter) -> list[dict[str, Any]]:
    found = []
    for name in re.findall(r"\{(\w+)\}", endpoint.path):
        schema, description = writer.of(int if name == "number" else str), _PARTS.get(name, "Percent-encoded.")
        found.append({"name": name, "in": "path", "required": True, "description": description, "schema": schema})
    query = writer.of_fields(endpoint.query) if endpoint.query else {"properties": {}}
    for name, schema in query["properties"].items():
        required, description = name in query["required"], schema.pop("description", "")
        found.append({"name": name, "in": "query", "required": required, "description": description, "schema": schema})
    return [*found, _KEY] if endpoint.method != "GET" and endpoint.access == "operator" else found


def _json(schema: Schema) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}
