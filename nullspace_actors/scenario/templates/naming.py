"""Names for the sessions that one template makes. A name decides a session's randomness, so these never change."""

import re
from collections.abc import Mapping
from typing import Any

import orjson

from nullspace_actors import limits
from nullspace_actors.randomness import derive
from nullspace_actors.validation import resolve

_READABLE = re.compile(r"[\w.+/-]{1,32}")
_POINT_NAME_CHARS = limits.NAME_CHARS - 10  # leaves room for the replicate


def name_with(name: str, values: Mapping[str, Any]) -> str:
    """The scenario's name followed by these values, as in `town-size=8`."""
    for key in sorted(values):
        value = value_as_text(values[key])
        name += f"-{key.rpartition('.')[2]}={value if _READABLE.fullmatch(value) else _hashed(value)}"
    return name if len(name) <= _POINT_NAME_CHARS else f"{name[: _POINT_NAME_CHARS - 13]}-{_hashed(name)}"


def value_as_text(value: object) -> str:
    plain = resolve(value)
    return plain if isinstance(plain, str) else orjson.dumps(plain, option=orjson.OPT_SORT_KEYS).decode()


def _hashed(text: str) -> str:
    return f"{derive(text) >> 15:012x}"
