"""The stored form of events: compact JSON, tagged with a `kind`."""

from functools import cache
from typing import Any

import attrs
import orjson
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from nullspace_actors.errors import BadInput, Damaged
from nullspace_actors.history import cycles, economy, effects, environment, events, forks, orders, residents, turns, web  # noqa: F401
from nullspace_actors.history.base import KINDS, Effect, Event
from nullspace_actors.registry import suggest
from nullspace_actors.state.serialization import converter
from nullspace_actors.units import quote
from nullspace_actors.validation import key_of


@cache
def _renames(cls: type) -> dict[str, Any]:
    return {f.name: override(rename=key_of(f.name)) for f in attrs.fields(cls) if key_of(f.name) != f.name}


@cache
def _writer(cls: type) -> Any:
    return make_dict_unstructure_fn(cls, converter, _cattrs_omit_if_default=True, **_renames(cls))


@cache
def _reader(kind: str) -> Any:
    if (cls := KINDS.get(kind)) is None:
        raise BadInput(f"unknown kind of record {quote(kind)}; {suggest(kind, KINDS)}")
    return make_dict_structure_fn(cls, converter, **_renames(cls))  # type: ignore[arg-type]


def _to_data(record: Event | Effect) -> dict[str, Any]:
    data: dict[str, Any] = _writer(record.__class__)(record)  # type: ignore[arg-type]
    data["k"] = record.kind
    return data


def _from_data(data: dict[str, Any], _cls: object = None) -> Any:
    return _reader(data["k"])(data)


converter.register_unstructure_hook_func(lambda cls: cls is Effect, _to_data)
# The general hook for a tuple takes longer than the effect in it.
converter.register_unstructure_hook_func(lambda cls: cls == tuple[Effect, ...], lambda each: [*map(_to_data, each)])
converter.register_structure_hook_func(lambda cls: cls is Effect, _from_data)


def encode(event: Event) -> bytes:
    # orjson's result keeps a buffer of 4 KB, and thousands of events wait for the disk at once.
    return memoryview(orjson.dumps(_to_data(event))).tobytes()


def decode(body: bytes) -> Event:
    """Raises `BadInput` for an unknown kind, and `Damaged` for anything else that is no event."""
    try:
        event: Event = _from_data(orjson.loads(body))
    except BadInput:
        raise
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Damaged(f"the event {quote(body.decode(errors='replace'))} cannot be read") from None
    return event
