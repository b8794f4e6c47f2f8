"""The vocabulary of input descriptions: documented fields with bounds, and errors that know their place."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any

import attrs

from nullspace_actors import limits
from nullspace_actors.errors import BadInput
from nullspace_actors.units import quote

_NUMBERS = (int, float)

Step = str | int
Raw = Annotated[Any, "raw"]
"""A part that is kept as it was written, to be read later, once its type is known."""


class InvalidValue(BadInput):
    """A value that does not fit its description, and the keys and indexes that lead to it."""

    def __init__(self, cause: str, *path: Step) -> None:
        super().__init__(cause, *path)
        self.cause = cause
        self.path = path

    def __str__(self) -> str:
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in self.path)
        return f"{place.removeprefix('.')}: {self.cause}" if place else self.cause


@contextmanager
def inside(*path: Step) -> Iterator[None]:
    """Places any `BadInput` from the block under this path."""
    try:
        yield
    except InvalidValue as error:
        raise InvalidValue(error.cause, *path, *error.path) from None
    except BadInput as error:
        raise InvalidValue(str(error), *path) from None


@attrs.frozen
class Unquoted:
    """A bare YAML word that could be text or something else, such as `007` or `true`. Its field decides."""

    text: str
    value: bool | int | float | None


def resolve(data: Any, depth: int = 0) -> Any:
    """Plain JSON data, for a part with no declared type. Refuses whatever JSON cannot hold."""
    if depth > limits.NESTING:
        raise InvalidValue(f"nested more than {limits.NESTING} deep")
    if isinstance(data, Unquoted):
        data = data.value
    if isinstance(data, dict):
        return {whole_text(key): resolve(value, depth + 1) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [resolve(item, depth + 1) for item in data]
    if isinstance(data, str):
        return whole_text(data)
    if data is None or (isinstance(data, int) and abs(data) < 2**63) or (type(data) is float and math.isfinite(data)):
        return data
    raise InvalidValue(f"{quote(data)} cannot be stored as JSON")


def whole_text(value: object) -> str:
    if not isinstance(value, str):
        raise InvalidValue(f"expected text, got {describe(value)}")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise InvalidValue("the text holds half of a surrogate pair, which is no character") from None
    return value if type(value) is str else str.__str__(value)


def describe(value: object) -> str:
    match value:
        case Unquoted(text=text):
            return text[:60] or "nothing"
        case None | bool():
            return {None: "null", True: "true", False: "false"}[value]
        case dict():
            return "a mapping"
        case list() | tuple():
            return "a list"
    return quote(value)


def key_of(field_name: str) -> str:
    """The name that a field has in files and exports: `heartbeat_ms` is `heartbeat`, and `from_` is `from`."""
    return field_name.removesuffix("_ms").removesuffix("_")


def setting(
    doc: str, default: Any = attrs.NOTHING, *, least: float | None = None, most: float | None = None, **options: Any
) -> Any:
    """A documented field. The bounds are on a number's value, or on the length of a text or list."""

    def check(_owner: object, field: "attrs.Attribute[Any]", value: Any) -> None:
        if value is None:
            return
        is_number = isinstance(value, _NUMBERS)
        size = value if is_number else len(value)
        if (least is not None and size < least) or (most is not None and size > most):
            side, bound = ("least", least) if least is not None and size < least else ("most", most)
            unit = "ms" if field.name.endswith("_ms") else "" if is_number else _counted(value)
            raise InvalidValue(f"must be at {side} {bound:,}{unit}, not {size:,}{unit}", key_of(field.name))

    bounded = least is not None or most is not None
    metadata = {"doc": doc, "least": least, "most": most}
    return attrs.field(default=default, validator=check if bounded else None, metadata=metadata, **options)


def _counted(value: object) -> str:
    return " characters" if isinstance(value, str) else " items"


def require_at_most_one(spec: object, *keys: str) -> None:
    """Refuses a spec in which more than one of these fields is set."""
    chosen = [key for key in keys if getattr(spec, key) not in (None, False)]
    if len(chosen) > 1:
        raise InvalidValue(f"choose one of {' and '.join(chosen)}", chosen[-1])


def as_data(instance: Any) -> dict[str, Any]:
    """An attrs instance's fields under their keys, as they would be written."""
    data = {key: getattr(instance, name) for name, key in field_keys(type(instance)).items()}  # type: ignore[arg-type]
    if _SIMPLE.issuperset(map(type, data.values())):
        return data
    return dict(zip(data, attrs.asdict(instance).values(), strict=True))  # which goes into nested values, and is slow


@cache
def field_keys(cls: Any) -> dict[str, str]:
    """The key of each field, by its name."""
    return {name: key_of(name) for name in attrs.fields_dict(cls)}


_SIMPLE = frozenset({str, int, float, bool, type(None)})
