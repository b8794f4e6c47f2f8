"""Copies of what an environment's code is handed and hands back."""

import dataclasses
import math
from contextlib import suppress
from typing import Any

import orjson

from nullspace_actors.units import quote

MAX_BYTES = 8_000_000
_MOST_LEVELS = 255  # as in orjson
_STEPS_SHOWN = 8

Place = tuple[str | int, ...]
"""What a value is called, then the keys and indexes that lead to a part of it."""


def copied(data: Any, name: str = "data") -> Any:
    """Through JSON, so that a live run holds exactly what a resumed one reads back. NaN and infinity become None."""
    return orjson.loads(_encode(data, (name,)))


def copied_whole(data: Any, name: str) -> Any:
    """The same for data that is stored, in which NaN or infinity raises `ValueError`."""
    encoded = _encode(data, (name,))
    copy = orjson.loads(encoded)
    if b"null" in encoded:
        _check_nothing_lost(data, copy, (name,))
    return copy


def as_text(data: Any, place: Place) -> str:
    """The JSON of data that is stored, checked as by `copied_whole`."""
    text = _encode(data, place).decode()
    if "null" in text:
        _check_nothing_lost(data, orjson.loads(text), place)
    return text


def plain(value: Any) -> Any:
    """A NumPy number or array as Python's own."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"{quote(value)} is not JSON data")
    return value.tolist()


def _encode(data: Any, place: Place) -> bytes:
    """Raises `TypeError` or `ValueError` if the data is not JSON, or is too large."""
    try:
        encoded = orjson.dumps(data, default=plain)
    except TypeError:
        encoded = None
    if encoded is None:
        _check(data, place, finite=False)
        encoded = orjson.dumps(
            data, default=plain, option=orjson.OPT_NON_STR_KEYS
        )  # for text of a subclass, as NumPy's
    if len(encoded) > MAX_BYTES:
        raise ValueError(f"the environment's state is past the limit of {MAX_BYTES:,} bytes")
    return encoded


def _check_nothing_lost(data: Any, copy: Any, place: Place) -> None:
    """orjson writes NaN and infinity as null. Comparing is much quicker than looking at each value, so it is first."""
    with suppress(Exception):  # an array is neither equal nor unequal
        if copy == data:
            return
    _check(data, place, finite=True)


def _check(value: Any, place: Place, *, finite: bool) -> None:
    """Raises an error that names the first part that JSON cannot hold."""
    if len(place) > _MOST_LEVELS:
        raise ValueError(f"{_written(place)} is nested too deeply, or holds itself")
    if hasattr(value, "tolist"):
        value = value.tolist()
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(key, str):
                raise TypeError(f"{_written(place)} has the key {key!r}, and a key must be text")
            _check(item, (*place, key), finite=finite)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            _check(item, (*place, index), finite=finite)
    elif isinstance(value, float):
        if finite and not math.isfinite(value):
            raise ValueError(f"{_written(place)} is {value}, which JSON cannot hold; use None or a finite number")
    else:
        try:
            orjson.dumps(value)
        except TypeError as error:
            raise TypeError(f"{_written(place)} is not JSON data: {error}") from None


def _written(place: Place) -> str:
    """As in Python, such as `state['prices'][2]`."""
    name, *steps = place
    shown = "".join(f"[{step if isinstance(step, int) else quote(str(step))}]" for step in steps[:_STEPS_SHOWN])
    return f"{name}{shown}..." if len(steps) > _STEPS_SHOWN else f"{name}{shown}"
