"""`KEY=VALUE` as people type it, and setting a key by its path, such as `entities.Ada.heartbeat`."""

import re
from collections.abc import Iterable
from typing import Any, get_args

import attrs

from nullspace_actors import limits, names
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.scenario.document import Document, bare_word
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.units import quote
from nullspace_actors.validation import key_of, read_written
from nullspace_actors.validation.strict import is_null

MIND_KEYS = ("script", "repeat", "mind", "model")
_RANGE = re.compile(r"(-?\d{1,18})\.\.(-?\d{1,18})(?:\.\.([1-9]\d{0,17}))?")


def split_pairs(flag: str, pairs: Iterable[str]) -> dict[str, str]:
    split: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise BadInput(f"{flag} takes KEY=VALUE, not {quote(pair)}")
        if key in split:
            raise BadInput(f"{flag} gives {quote(key)} twice")
        split[key] = value
    return split


def parse_value(key: str, text: str) -> Any:
    """YAML if it opens a list, a mapping or quotes. Anything else is taken as it stands, colons and all."""
    return Document(key, text.encode(errors="replace")).data if text.startswith(tuple("[{\"'")) else bare_word(text)


def parse_values(key: str, text: str) -> Any:
    """A list with commas between its items, or a range."""
    return text if _RANGE.fullmatch(text) else parse_value(key, f"[{text}]")


def axis_values(written: object) -> list[Any]:
    """The values on one axis of a grid: a list, `FIRST..LAST` or `FIRST..LAST..STEP`."""
    if isinstance(written, str) and (match := _RANGE.fullmatch(written)):
        written = range(int(match[1]), int(match[2]) + 1, int(match[3] or 1))
    if not isinstance(written, list | tuple | range):
        raise BadInput("an axis is a list of values, such as [1, 2, 4], or a range of whole numbers, such as 0..6")
    if not 0 < len(written[: limits.COPIES + 1]) <= limits.COPIES:
        raise BadInput(f"an axis has from 1 to {limits.COPIES:,} values")
    return list(written)


def assign(data_type: Any, data: Any, key: str, value: Any) -> Any:
    """A copy of the data, of that type, with the key set. In a list, a step is a name, an index or `*`."""
    if key.count(".") > limits.NESTING:
        raise BadInput(f"cannot set {quote(key)}: it is nested more than {limits.NESTING} deep")
    try:
        return _assign(data_type, data, key, value)
    except BadInput as error:
        raise BadInput(f"cannot set {quote(key)}: {error}") from None


def _assign(data_type: Any, data: Any, path: str, value: Any) -> Any:
    if not path:
        names_a_model = data_type is ModelSpec and not isinstance(value, dict) and not is_null(value)
        return data | {"name": value} if names_a_model and isinstance(data, dict) else value  # its options stay
    if isinstance(data, list):
        chosen, rest = _choose(data, path)
        return [_assign(data_type, item, rest, value) if at in chosen else item for at, item in enumerate(data)]
    step, _, rest = path.partition(".")
    if not isinstance(data, dict):
        if not is_null(data) and not hasattr(data_type, "shorthand"):
            raise BadInput(f"there is no {quote(step)} inside a plain value")
        data = {} if is_null(data) else {data_type.shorthand: data}
    if step in MIND_KEYS and step != "repeat" and step not in data and _field_class(data_type, "script"):
        data = {key: item for key, item in data.items() if key not in MIND_KEYS}
    return data | {step: _assign(_field_class(data_type, step), data.get(step), rest, value)}


def _choose(items: list[Any], path: str) -> tuple[Iterable[int], str]:
    step, _, rest = path.partition(".")
    if step == "*":
        return range(len(items)), rest
    named = {
        read_written(str, item["name"]): at
        for at, item in enumerate(items)
        if isinstance(item, dict) and "name" in item
    }
    folded, steps = {names.fold(name): at for name, at in named.items()}, path.split(".")
    for length in range(len(steps), 0, -1):  # a name may hold dots
        if (at := folded.get(names.fold(".".join(steps[:length])))) is not None:
            return [at], ".".join(steps[length:])
    if step.isdecimal() and len(step) < 10 and int(step) < len(items):
        return [int(step)], rest
    raise BadInput(f"the list has no item {quote(step)}; {suggest(step, [*named, '*'])}")


def _field_class(data_type: Any, key: str) -> Any:
    """The attrs class under this key, through any list or union."""
    types = [field.type for field in attrs.fields(data_type) if key_of(field.name) == key] if data_type else []
    while types:
        if attrs.has(found := types.pop()):
            return found
        types += get_args(found)
    return None
