"""The OpenAPI description, made from the same classes that read requests and hold answers."""

import inspect
import re
from functools import cache
from typing import Any, get_type_hints

from starlette.responses import Response

from nullspace_actors.validation.schema import Schema, schema_of
from nullspace_actors.version import VERSION
from nullspace_console.api.endpoints import KEY_CHARS, OPERATIONS, Operation
from nullspace_console.api.problems import ErrorBody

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
    "resident": {"type": "http", "scheme": "bearer", "description": "A credential issued for one remote resident."},
}


@cache
def describe_api() -> dict[str, Any]:
    paths: dict[str, dict[str, Any]] = {}
    for each in OPERATIONS:
        paths.setdefault(each.path, {})[each.method.lower()] = _operation(each)
    about = "Amounts are whole credits, a million to the dollar. Times are seconds from a session's start."
    return {
        "openapi": "3.1.0",
        "info": {"title": "Nullspace worker", "version": VERSION, "description": about},
        "paths": paths,
        "components": {"securitySchemes": _SCHEMES, "schemas": {"Refusal": schema_of(ErrorBody)}},
    }


def _operation(endpoint: Operation) -> dict[str, Any]:
    summary, _, description = (inspect.getdoc(endpoint.handler) or "").partition("\n\n")
    answer = get_type_hints(endpoint.handler)["return"]
    content = {endpoint.media_type: {"schema": {"type": "string"} if answer is Response else schema_of(answer)}}
    refusal = _json({"$ref": "#/components/schemas/Refusal"})
    responses = {str(endpoint.status): {"description": "Done.", "content": content}}
    if hasattr(answer, "http_status"):
        responses["202"] = {"description": "Durable, and not yet carried out.", "content": content}
    operation = {
        "operationId": endpoint.handler.__name__,
        "summary": summary,
        "description": description,
        "security": [] if endpoint.access == "anyone" else [{endpoint.access: []}],
        "parameters": _parameters(endpoint),
        "responses": responses | {"default": {"description": "Refused, with the cause.", "content": refusal}},
    }
    if endpoint.body:
        operation["requestBody"] = {"required": True, "content": _json(schema_of(endpoint.body, written=True))}
    return operation


def _parameters(endpoint: Operation) -> list[dict[str, Any]]:
    found = [
        {"name": name, "in": "path", "required": True, "description": _PARTS[name], "schema": {"type": "string"}}
        for name in re.findall(r"\{(\w+)\}", endpoint.path)
    ]
    query = schema_of(endpoint.query) if endpoint.query else {"properties": {}}
    for name, schema in query["properties"].items():
        required, description = name in query["required"], schema.pop("description")
        found.append({"name": name, "in": "query", "required": required, "description": description, "schema": schema})
    return [*found, _KEY] if endpoint.method != "GET" and endpoint.access == "operator" else found


def _json(schema: Schema) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}
