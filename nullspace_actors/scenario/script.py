"""One step of an entity's script."""

from typing import Any

import attrs
import orjson

from nullspace_actors.actions.base import ACTIONS, Action
from nullspace_actors.environments.moves import TypedMove
from nullspace_actors.environments.protocol import ENVIRONMENTS
from nullspace_actors.rules.schedule import IDLE_ACTIONS
from nullspace_actors.units import Millis
from nullspace_actors.validation import InvalidValue, inside, key_of, read_written, resolve
from nullspace_actors.validation.schema import Schema, SchemaWriter
from nullspace_actors.validation.strict import as_mapping, refuse_unknown_keys

_FORMS = ("action", "raw", "crash")


@attrs.frozen
class ScriptStep:
    """The text that a scripted mind gives, or raises. An invalid action has its turn rejected, as a model's would."""

    text: str
    takes_ms: int = 0
    crashes: bool = False

    @classmethod
    def from_written(cls, written: object) -> "ScriptStep":
        data = {"action": written} if written in IDLE_ACTIONS else dict(as_mapping(written))
        with inside("takes"):
            takes_ms: int = read_written(Millis, data.pop("takes")) if "takes" in data else 0
        forms = [form for form in _FORMS if form in data]
        if len(forms) != 1:
            refuse_unknown_keys(
                data, [*_FORMS, "takes", *(key for kind in ACTIONS.entries for key in _field_types(kind))]
            )
            raise InvalidValue("a step has exactly one of action, raw and crash")
        with inside(forms[0]):
            text: str = read_written(str, data[forms[0]])
        if forms == ["action"]:
            return cls(orjson.dumps(_as_reply(text, data)).decode(), takes_ms)
        refuse_unknown_keys(data, [*forms, "takes"])
        return cls(text, takes_ms, crashes=forms == ["crash"])

    @classmethod
    def json_schema(cls, writer: SchemaWriter) -> Schema:
        moves = [move for name in ENVIRONMENTS.names() for move in ENVIRONMENTS.get(name).move_types]
        kinds: list[type[Action] | type[TypedMove]] = [*ACTIONS.entries.values(), *moves]
        forms = [(kind.__name__, _action_schema(kind, writer)) for kind in kinds]
        forms += [(key.title(), {"properties": {key: writer.of(str)}, "required": [key]}) for key in _FORMS[1:]]
        for _, form in forms:
            form["properties"]["takes"] = writer.of(Millis)
            form.update(type="object", additionalProperties=False)
        return {"anyOf": [*(writer.named(f"{name}Step", form) for name, form in forms), {"enum": ["wait", "rest"]}]}


def _field_types(kind: str) -> dict[str, Any]:
    return {key_of(field.name): field.type for field in attrs.fields(ACTIONS.get(kind))}


def _as_reply(kind: str, data: dict[str, Any]) -> Any:
    """Spells the fields as a model would: `to: Bo` becomes a list, and `text: 42` becomes text."""
    if kind not in ACTIONS.entries:
        return resolve(data)
    types = {"action": str, "takes": Millis, **_field_types(kind)}
    refuse_unknown_keys(data, types)
    reply = {}
    for key, value in data.items():
        with inside(key):
            try:
                reply[key] = resolve(read_written(types[key], value))
            except InvalidValue:
                reply[key] = resolve(value)
    return reply


def _action_schema(action: type[Action] | type[TypedMove], writer: SchemaWriter) -> Schema:
    schema = writer.of_fields(action)
    schema["properties"]["action"] = {"const": action.kind, "description": action.__doc__}
    return schema | {"required": ["action", *schema["required"]]}
