"""JSON Schema for the classes that `strict` reads. A class may supply its own in a `json_schema` class method."""

from types import NoneType
from typing import Any, Literal, get_args, get_origin

import attrs

from nullspace_actors.units import Credits, Millis
from nullspace_actors.validation.fields import Raw, key_of
from nullspace_actors.validation.strict import is_union

Schema = dict[str, Any]

_EXACT: dict[object, Any] = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
_EXACT |= {Millis: "integer", Credits: "integer"}
_WRITTEN = _EXACT | {
    str: ["string", "number", "boolean"],
    Millis: ["number", "string"],
    Credits: ["integer", "string"],
}


def schema_of(data_type: Any, *, written: bool = False) -> Schema:
    """What `read_exact` takes or, with `written`, what `read_written` takes. Bounds are left to the readers."""
    origin, members = get_origin(data_type), get_args(data_type)
    if data_type in (Any, Raw):
        return {}
    if data_type in _EXACT:
        return {"type": (_WRITTEN if written else _EXACT)[data_type]}
    if origin is Literal:
        return {"type": _EXACT[type(members[0])], "enum": list(members)}
    if is_union(data_type):
        return {"anyOf": [schema_of(member, written=written) for member in members]}
    if origin in (tuple, list):
        item = schema_of(members[0], written=written)
        array = {"type": "array", "items": item}
        return {"anyOf": [array, item]} if written and not attrs.has(members[0]) else array
    if origin is dict:
        return {"type": "object", "additionalProperties": schema_of(members[1], written=written)}
    if hasattr(data_type, "json_schema"):
        return dict(data_type.json_schema())
    return _class_schema(data_type, written)


def _class_schema(data_type: Any, written: bool) -> Schema:
    fields = [f for f in attrs.fields(attrs.resolve_types(data_type)) if f.init and "hidden" not in f.metadata]
    properties = {
        key_of(field.name): schema_of(field.type, written=written)
        | ({"description": field.metadata["doc"]} if "doc" in field.metadata else {})
        for field in fields
    }
    required = [key_of(field.name) for field in fields if field.default is attrs.NOTHING]
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    if written and hasattr(data_type, "shorthand"):
        return {"anyOf": [schema, properties[data_type.shorthand]]}
    return schema
