"""What counts as an answer to a question: text, a choice, a whole number in a range, or any number."""

import math
import re

from attrs import frozen

from nullspace_actors import limits, names
from nullspace_actors.tables.answers import AnswerKind, AnswerValue
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, Raw, Unquoted, inside, read_written, setting
from nullspace_actors.validation.fields import describe, whole_text
from nullspace_actors.validation.schema import Schema, SchemaWriter

_NUMBER = re.compile(r"[-+]?(\d{1,18}(\.\d{0,30})?|\.\d{1,30})([eE][-+]?\d{1,2})?", re.ASCII)


@frozen(kw_only=True)
class _Scale:
    min: int = setting("The lowest answer.")
    max: int = setting("The highest answer.")


@frozen
class AnswerForm:
    kind: AnswerKind = "text"
    choices: tuple[str, ...] = ()
    min: int | None = None  # with `max`, of a scale
    max: int | None = None

    @classmethod
    def from_written(cls, written: object) -> "AnswerForm":
        if isinstance(written, dict):
            scale = read_written(_Scale, written)
            if scale.min >= scale.max:
                raise InvalidValue(f"must be above min, which is {scale.min}", "max")
            return cls("scale", min=scale.min, max=scale.max)
        if isinstance(written, list | tuple):
            return cls("choice", _read_choices(read_written(list[Raw], written)))
        if (word := _spelling(written)) not in ("text", "number"):
            raise InvalidValue(f"expected text, number, a list of choices, or min and max; got {describe(written)}")
        return cls("text" if word == "text" else "number")

    @classmethod
    def json_schema(cls, writer: SchemaWriter) -> Schema:
        choices = {"type": "array", "items": writer.of(str)}
        return {"anyOf": [{"enum": ["text", "number"]}, choices, writer.of(_Scale)]}

    @property
    def values(self) -> tuple[AnswerValue, ...]:
        """The choices as answers: numbers if they all are, and otherwise text."""
        numbers = tuple(number for choice in self.choices if (number := _number(choice)) is not None)
        return numbers if len(numbers) == len(self.choices) else self.choices

    def read(self, given: object) -> AnswerValue:
        """The answer that this stands for. Nothing is rounded or guessed. Raises `InvalidValue`."""
        text = _spelling(given)
        if not text:
            raise InvalidValue(f"expected {self}, got {'a blank' if text == '' else describe(given)}")
        if self.kind == "text":
            if len(text) > limits.TEXT_CHARS:
                raise InvalidValue(f"an answer has at most {limits.TEXT_CHARS:,} characters")
            return text
        number = _number(text)
        for choice, value in zip(self.choices, self.values, strict=True):
            if names.fold(choice) == names.fold(text) or value == number:
                return value
        if number is not None and self.kind == "number":
            return number
        if isinstance(number, int) and self.min is not None and self.max is not None and self.min <= number <= self.max:
            return number
        raise InvalidValue(f"expected {self}, got {describe(given)}")

    def __str__(self) -> str:
        return {
            "text": "text",
            "number": "a number",
            "scale": f"a whole number from {self.min} to {self.max}",
            "choice": "one of the choices",
        }[self.kind]


def is_same_answer(one: AnswerValue, other: AnswerValue) -> bool:
    if isinstance(one, str) or isinstance(other, str):
        return names.fold(str(one)) == names.fold(str(other))
    return math.isclose(one, other, rel_tol=1e-12)


def _read_choices(written: list[object]) -> tuple[str, ...]:
    if not 2 <= len(written) <= limits.CHOICES:
        raise InvalidValue(f"give from 2 to {limits.CHOICES:,} choices, not {len(written):,}")
    choices: dict[str, str] = {}
    for index, item in enumerate(written):
        with inside(index):
            if not (choice := _spelling(item)) or len(choice) > limits.TEXT_CHARS:
                raise InvalidValue(f"a choice is text of 1 to {limits.TEXT_CHARS:,} characters, not {describe(item)}")
            if names.fold(choice) in choices:
                raise InvalidValue(f"{quote(choice)} is a choice twice, ignoring case")
            choices[names.fold(choice)] = choice
    return tuple(choices.values())


def _spelling(value: object) -> str | None:
    """A text, number or truth value as text. None for anything else."""
    if isinstance(value, Unquoted):
        return value.text
    if isinstance(value, bool):
        return describe(value)
    if isinstance(value, int | float):
        return str(value) if abs(value) < 2**63 else None
    return whole_text(value).strip() if isinstance(value, str) else None


def _number(text: str) -> int | float | None:
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
