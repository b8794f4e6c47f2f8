"""The stored form of events: compact JSON, tagged with a `kind`."""

from functools import cache
from typing import Any

import attrs
import orjson
from cattrs.gen import make_dict_structure_fn, override

from nullspace_actors.errors import BadInput, Damaged
from nullspace_actors.history import cycles, economy, effects, environment, events, forks, orders, residents, turns, web  # noqa: F401
from nullspace_actors.history.base import KINDS, Effect, Event
from nullspace_actors.registry import suggest
from nullspace_actors.state.serialization import converter, fields_writer, stored_fields
from nullspace_actors.units import quote
from nullspace_actors.validation import key_of


@cache
def _reader(kind: str) -> Any:
    if (cls := KINDS.get(kind)) is None:
        raise BadInput(f"unknown kind of record {quote(kind)}; {suggest(kind, KINDS)}")
    renames: Any = {name: override(rename=key_of(name)) for name in attrs.fields_dict(cls) if key_of(name) != name}
    return make_dict_structure_fn(cls, converter, **renames)


def _to_data(record: Event | Effect) -> dict[str, Any]:
    data = fields_writer(record.__class__, key_of)(record)  # type: ignore[arg-type]
    if "effects" in data:
        data["effects"] = [*map(_to_data, data["effects"])]
    elif "fact" in data:
        data["fact"] = residents.fact_to_data(data["fact"])
    data["k"] = record.kind
    return data


def _from_data(data: dict[str, Any], _cls: object = None) -> Any:
    return _reader(data["k"])(data)


converter.register_structure_hook_func(lambda cls: cls is Effect, _from_data)


def encode(event: Event) -> bytes:
    # orjson's result keeps a buffer of 4 KB, and thousands of events wait for the disk at once.
    return memoryview(orjson.dumps(_to_data(event), stored_fields)).tobytes()


def decode(body: bytes) -> Event:
    """Raises `BadInput` for an unknown kind, and `Damaged` for anything else that is no event."""
    try:
        event: Event = _from_data(orjson.loads(body))
    except BadInput:
        raise
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Damaged(f"the event {quote(body.decode(errors='replace'))} cannot be read") from None
    return event
