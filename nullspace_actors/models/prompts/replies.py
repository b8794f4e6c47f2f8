"""The replies that a model may give, as a schema for the server and in words for the model.

Both are needed: some servers enforce a schema without showing it to the model, and others take none.
"""

import inspect
from collections.abc import Mapping
from typing import Any

import orjson

from nullspace_actors.actions.parsing import ENVELOPE
from nullspace_actors.validation.schema import Schema, schema_of


def reply_schema(tag: str, kinds: Mapping[str, type], narrowed: Mapping[str, Schema] | None = None) -> str:
    """One of `kinds`, named under `tag`. `narrowed` replaces the schemas of the fields that it names.

    This is the subset that both providers' strict modes take: an object at the root, `anyOf`, every field
    required, and no bounds.
    """
    variants = []
    for kind, data_type in kinds.items():
        fields = {name: (narrowed or {}).get(name) or _bare(field) for name, field in _fields(data_type).items()}
        variants.append(_closed({tag: {"type": "string", "enum": [kind]}, **fields}))
    return orjson.dumps(_closed({ENVELOPE: {"anyOf": variants}})).decode()


def reply_guide(tag: str, kinds: Mapping[str, type]) -> str:
    data_types = {kind: _fields(data_type) for kind, data_type in kinds.items()}
    first = next(iter(data_types.values()))
    common = {name: field for name, field in first.items() if all(name in fields for fields in data_types.values())}
    lines = []
    for kind, fields in data_types.items():
        own = {name: field for name, field in fields.items() if name not in common}
        example = ", ".join([f'"{tag}": "{kind}"', *(f'"{name}": {_type(field)}' for name, field in own.items())])
        summary = " ".join(inspect.cleandoc(kinds[kind].__doc__ or "").partition("\n\n")[0].split())
        notes = (f"{name}: {field['description']}" for name, field in own.items() if "description" in field)
        lines.append(" ".join([f"{{{example}}}", summary, *notes]))
    for name, field in common.items():
        lines.append(f'Any of these also takes "{name}": {_type(field)}. {field.get("description", "")}')
    return "\n".join(lines)


def _fields(data_type: type) -> dict[str, Schema]:
    """Inherited fields go last, so that a model chooses what to do before it writes a note about it."""
    fields: dict[str, Schema] = schema_of(data_type)["properties"]
    return dict(sorted(fields.items(), key=lambda item: item[0] in ("remember", "agenda")))


def _closed(fields: dict[str, Any]) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _bare(field: Schema) -> Schema:
    return {key: value for key, value in field.items() if key != "description"}


def _type(field: Schema) -> str:
    if "anyOf" in field:
        return " or ".join(map(_type, field["anyOf"]))
    return f"[{_type(field['items'])}, ...]" if "items" in field else str(field["type"])
