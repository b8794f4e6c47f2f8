"""Copies of what an environment's code is handed and hands back."""

from typing import Any

import orjson

from nullspace_actors.units import quote

MAX_BYTES = 8_000_000


def copied(data: Any) -> Any:
    """Through JSON, so that a live run holds exactly what a resumed one reads back."""
    return orjson.loads(encode(data))


def encode(data: Any) -> bytes:
    """The data as JSON. Raises `ValueError` if it is too large."""
    encoded = orjson.dumps(data, default=plain)
    if len(encoded) > MAX_BYTES:
        raise ValueError(f"the environment's state is past the limit of {MAX_BYTES:,} bytes")
    return encoded


def plain(value: Any) -> Any:
    """A NumPy number or array as Python's own."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"{quote(value)} is not JSON data")
    return value.tolist()
