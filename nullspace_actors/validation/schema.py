"""JSON Schema for the classes that `strict` reads. A class may supply its own in a `json_schema` class method."""

from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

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
    return SchemaWriter(written=written).of(data_type)


class SchemaWriter:
    """Writes each schema out in full. A subclass may refer to schemas by name instead."""

    def __init__(self, *, written: bool) -> None:
        self.written = written

    def of(self, data_type: Any) -> Schema:
        origin, members = get_origin(data_type), get_args(data_type)
        if data_type in (Any, Raw):
            return {}
        if data_type in _EXACT:
            return {"type": (_WRITTEN if self.written else _EXACT)[data_type]}
        if origin is Annotated:
            return self.of(members[0])
        if origin is Literal:
            return {"type": _EXACT[type(members[0])], "enum": list(members)}
        if is_union(data_type):
            return self.any_of([self.of(member) for member in members])
        if origin in (tuple, list):
            item = self.of(members[0])
            array = {"type": "array", "items": item}
            return self.any_of([array, item]) if self.written and not attrs.has(members[0]) else array
        if origin is dict:
            return {"type": "object", "additionalProperties": self.of(members[1])}
        if hasattr(data_type, "json_schema"):
            return dict(data_type.json_schema(self))
        schema = self.of_fields(data_type)
        whole = self.named(data_type.__name__, schema)
        if self.written and hasattr(data_type, "shorthand"):
            return self.any_of([whole, schema["properties"][data_type.shorthand]])
        return whole

    def of_fields(self, data_type: Any) -> Schema:
        """The schema of a mapping with an attrs class's fields."""
        fields = [f for f in attrs.fields(attrs.resolve_types(data_type)) if f.init and "hidden" not in f.metadata]
        properties = {
            key_of(field.name): self.of(field.type)
            | ({"description": field.metadata["doc"]} if "doc" in field.metadata else {})
            for field in fields
        }
        required = [key_of(field.name) for field in fields if field.default is attrs.NOTHING]
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}

    def any_of(self, schemas: list[Schema]) -> Schema:
        return {"anyOf": schemas}

    def named(self, name: str, schema: Schema) -> Schema:
        """What stands for a schema that has a name."""
        return schema
