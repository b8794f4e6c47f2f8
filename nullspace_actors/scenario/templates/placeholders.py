"""`$name` and `${name}` in a scenario's values. They hold no logic, and what is filled in is not read again."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from attrs import frozen

from nullspace_actors import limits, names
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, Unquoted
from nullspace_actors.validation.fields import describe

_PLACEHOLDER = re.compile(r"\$(?:\$|([^\W\d]\w*)|\{([^{}$]{1,100})\})")
_TEXT_KEYS = ("directive", "role", "prompt", "system", "text", "ask", "remember", "description")


@frozen
class Nested:
    """A list or a mapping in a table's cell. It stands as `text` where text is wanted, and as `data` elsewhere."""

    text: str
    data: Any


def value_under(key: str | int, value: Any) -> Any:
    """What a parameter or a cell gives when it is the whole value of this key."""
    if isinstance(value, Nested):
        return value.text if key in _TEXT_KEYS else value.data
    return value


def key_for(name: str) -> str:
    """The form in which names are matched, so that a column headed `First Name` fills `$first_name`."""
    return re.sub(r"\W+", "_", names.fold(name)).strip("_")


def placeholders_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield from (key_for(bare or braced) for bare, braced in _PLACEHOLDER.findall(data) if bare or braced)
    elif isinstance(data, dict | list | tuple):
        for item in data.values() if isinstance(data, dict) else data:
            yield from placeholders_in(item)


class Filler:
    """Fills the parts of one scenario, and keeps their sum within the limits of a file."""

    def __init__(self) -> None:
        self.used: set[str] = set()
        self._values = self._chars = 0

    def fill(self, data: Any, known: Mapping[str, Any] | None, key: str | int = "") -> Any:
        """A placeholder that is a whole value keeps its type. With `known` as None, the data is only counted."""
        self._count(len(data) if isinstance(data, str) else 0)
        if isinstance(data, dict):
            return {step: self._fill_at(step, item, known) for step, item in data.items()}
        if isinstance(data, list | tuple):
            return [self._fill_at(index, item, known) for index, item in enumerate(data)]
        if known is None or not isinstance(data, str) or "$" not in data:
            return data
        if (whole := _PLACEHOLDER.fullmatch(data)) and whole.lastindex:
            return self.fill(value_under(key, self._look_up(whole, known)), None)
        return _PLACEHOLDER.sub(lambda match: self._as_text(match, known), data)

    def _fill_at(self, step: str | int, data: Any, known: Mapping[str, Any] | None) -> Any:
        try:
            return self.fill(data, known, step)
        except InvalidValue as error:
            raise InvalidValue(error.cause, step, *error.path) from None

    def _look_up(self, match: re.Match[str], known: Mapping[str, Any]) -> Any:
        if (key := key_for(match[1] or match[2])) not in known:
            raise InvalidValue(
                f"unknown parameter {quote(match[0])}; {suggest(key, known)} (write $$ for a dollar sign)"
            )
        self.used.add(key)
        return known[key]

    def _as_text(self, match: re.Match[str], known: Mapping[str, Any]) -> str:
        value = self._look_up(match, known) if match.lastindex else "$"
        if isinstance(value, dict | list | tuple):
            raise InvalidValue(f"{match[0]} is {describe(value)}, which cannot stand inside text")
        text = (
            value if isinstance(value, str) else value.text if isinstance(value, Unquoted | Nested) else describe(value)
        )
        self._count(len(text))
        return text

    def _count(self, chars: int) -> None:
        self._values += 1
        self._chars += chars
        if self._values > limits.VALUES or self._chars > limits.EXPANDED_CHARS:
            most = f"{limits.VALUES:,} values and {limits.EXPANDED_CHARS:,} characters"
            raise InvalidValue(f"too large once its parameters and populations are filled in; the limit is {most}")
