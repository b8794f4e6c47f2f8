"""The replies that a model may give, as a schema for the server and in words for the model.

Both are needed: some servers enforce a schema without showing it to the model, and others take none.
"""

import inspect
from collections.abc import Mapping
from typing import Any

import orjson

from nullspace_actors.actions.base import Action
from nullspace_actors.actions.parsing import ENVELOPE
from nullspace_actors.environments.moves import TypedMove
from nullspace_actors.minds.protocol import REASONING
from nullspace_actors.validation.schema import Schema, schema_of


def reply_schema(
    tag: str, kinds: Mapping[str, type], narrowed: Mapping[str, Schema] | None = None, *, reasoning: bool = False
) -> str:
    """One of `kinds`, named under `tag`. `narrowed` replaces the schemas that it names as `field` or `kind.field`.

    This is the subset that both providers' strict modes take: an object at the root, `anyOf`, every field
    required, and no bounds.
    """
    variants, narrowed = [], narrowed or {}
    for kind, data_type in kinds.items():
        fields = {
            name: narrowed.get(f"{kind}.{name}") or narrowed.get(name) or _bare(field)
            for name, field in _fields(data_type).items()
        }
        variants.append(closed_object({tag: {"type": "string", "enum": [kind]}, **fields}))
    thinking = {REASONING: {"type": "string"}} if reasoning else {}
    return orjson.dumps(closed_object({**thinking, ENVELOPE: {"anyOf": variants}})).decode()


def reply_guide(tag: str, kinds: Mapping[str, type], *, reasoning: bool = False) -> str:
    """The same replies in words. Each field shows its type, since a model may copy an example as its answer."""
    data_types = {kind: _fields(data_type) for kind, data_type in kinds.items()}
    first = next(iter(data_types.values()))
    common = {name: field for name, field in first.items() if all(name in fields for fields in data_types.values())}
    opening = f'"{REASONING}": string, ' if reasoning else ""
    lines = ["Answer with one JSON object, in one of these forms."]
    for kind, fields in data_types.items():
        form = ", ".join([f'"{tag}": "{kind}"', *(f'"{name}": {_type(field)}' for name, field in fields.items())])
        summary = " ".join(inspect.cleandoc(kinds[kind].__doc__ or "").partition("\n\n")[0].split())
        own = {name: field for name, field in fields.items() if name not in common}
        lines += ["", " ".join([summary, *_notes(own)]), f'{{{opening}"{ENVELOPE}": {{{form}}}}}']
    lines += ["", *_notes(common)]
    if reasoning:
        lines.append(f"{REASONING}: Your thinking, before you choose. Nobody is shown it.")
    return "\n".join(lines)


def _notes(fields: Mapping[str, Schema]) -> list[str]:
    return [f"{name}: {field['description']}" for name, field in fields.items() if "description" in field]


def _fields(data_type: type) -> dict[str, Schema]:
    """Inherited fields go last, so that a model chooses what to do before it writes a note about it."""
    fields: dict[str, Schema] = schema_of(data_type)["properties"]
    if issubclass(data_type, TypedMove):
        fields |= schema_of(Action)["properties"]
    return dict(sorted(fields.items(), key=lambda item: item[0] in ("remember", "agenda")))


def closed_object(fields: dict[str, Any]) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _bare(field: Schema) -> Schema:
    return {key: value for key, value in field.items() if key != "description"}


def _type(field: Schema) -> str:
    if "anyOf" in field:
        return " or ".join(map(_type, field["anyOf"]))
    return f"[{_type(field['items'])}, ...]" if "items" in field else str(field["type"])
