"""Moves with fields. One attrs class gives a move's parser, its schema and its lines in a prompt."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import attrs
import orjson

from nullspace_actors.units import quote
from nullspace_actors.validation import key_of, read_exact
from nullspace_actors.validation.fields import as_data, field_keys

_CHOICES_LISTED = 100


@attrs.frozen(kw_only=True)
class TypedMove:
    """A move with fields. A subclass's docstring and field docs are what a model is told about it."""

    kind: ClassVar[str]

    @classmethod
    def where(cls, **choices: Iterable[int | str]) -> "LegalMove":
        """This move, with these fields limited to these values."""
        limited = {}
        for name, values in choices.items():
            if name not in field_keys(cls):  # type: ignore[arg-type]
                raise TypeError(f"the move {cls.kind} has no field {name!r}")
            # A set's order differs from one process to the next.
            limited[name] = tuple(sorted(values) if isinstance(values, (set, frozenset)) else values)
        return LegalMove(cls, limited)

    def as_data(self) -> dict[str, Any]:
        """The form in which a mind gives it, and the log keeps it."""
        return {"action": self.kind, **as_data(self)}


@attrs.frozen
class LegalMove:
    """A kind of move that a player may make now, and the values to which some of its fields are limited."""

    move_type: type[TypedMove]
    choices: Mapping[str, tuple[int | str, ...]] = attrs.Factory(dict)

    @property
    def kind(self) -> str:
        """The name under which a mind gives the move."""
        return self.move_type.kind

    def why_not(self, move: TypedMove) -> str | None:
        for name, values in self.choices.items():
            if (value := getattr(move, name)) not in values:
                return f"{move.kind}: {key_of(name)} cannot be {quote(value)}; choose {describe(values)}"
        return None


def read_move(move_types: Mapping[str, type[TypedMove]], data: Mapping[str, Any]) -> TypedMove:
    """The reverse of `as_data`. Raises `InvalidValue`."""
    return read_exact(move_types[data["action"]], {key: value for key, value in data.items() if key != "action"})


def describe(moves: Sequence[object]) -> str:
    if isinstance(moves, range) and moves.step == 1 and len(moves) > 1:
        return f"a whole number from {moves[0]} to {moves[-1]}"
    more = f" and {len(moves) - _CHOICES_LISTED} more" if len(moves) > _CHOICES_LISTED else ""
    return f"one of {orjson.dumps(list(moves[:_CHOICES_LISTED])).decode()}{more}"
