"""Agendas, steps, results and payloads are kept as JSON text, so no callback can change a saved one in place."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import orjson
from typing_extensions import TypeVar

from nullspace_actors.failures import first_leaf, storable, without_addresses
from nullspace_actors.residency.results import Blocked, Refused

Json = Any
"""None, a bool, a finite number, a string, or lists and string-keyed dicts of those."""

AgendaType = TypeVar("AgendaType", bound=Mapping[str, object] | Sequence[object] | float | None, default=Any)
"""The type of a resident's agenda, such as a `TypedDict`. Left out, it is any JSON data."""

MAX_VALUE_BYTES = 256 * 1024
MAX_DETAIL_CHARS = 2000
_ONLY_JSON = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME
_REFUSE_NAN = json.JSONEncoder(allow_nan=False).encode


def invalid(detail: str) -> Refused:
    return Refused(Blocked("invalid_result", printable(detail)))


def to_text(value: Json, what: str) -> str:
    try:
        encoded = orjson.dumps(value, option=_ONLY_JSON)
        if b"null" in encoded:
            _REFUSE_NAN(value)  # orjson writes NaN and the infinities as null
    except (TypeError, ValueError) as error:
        raise invalid(f"{what} cannot be stored as JSON: {error}") from None
    if len(encoded) > MAX_VALUE_BYTES:
        raise invalid(f"{what} is too large: {len(encoded):,} bytes of JSON, and the limit is {MAX_VALUE_BYTES:,}")
    return encoded.decode()


def from_text(text: str | None) -> Json:
    return None if text is None else orjson.loads(text)


def printable(text: str) -> str:
    """Any text, made short enough and well-formed enough for the record."""
    return storable(without_addresses(text[:MAX_DETAIL_CHARS]))


def describe(error: BaseException) -> str:
    error = first_leaf(error)
    return printable(str(error) if isinstance(error, Refused) else f"{type(error).__name__}: {error}")
