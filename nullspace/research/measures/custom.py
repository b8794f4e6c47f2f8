"""Users' own measures: what they are given, and what they may give back."""

import math
import numbers
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, TypeVar

from attrs import field, frozen

from nullspace.runs.history import History
from nullspace_actors.registry import Registry
from nullspace_actors.state.summary import SessionSummary
from nullspace_actors.units import quote


@frozen
class Subject(History):
    """The session that a measure is taken of: its tables, and how it ended."""

    summary: SessionSummary
    parameters: Mapping[str, Any]
    environment: Mapping[str, Any]  # `scores`, `measures` and `state`, if the session has an environment
    _read_rows: Callable[[str], Iterator[Any]] = field(repr=False)

    def _read(self, table: str) -> Iterator[Any]:
        return self._read_rows(table)


Measure = Callable[[Subject], object]

MEASURES: Registry[Measure] = Registry("measure")
_Measure = TypeVar("_Measure", bound=Measure)


def measure(name: str) -> Callable[[_Measure], _Measure]:
    """A decorator that registers a function of a `Subject` as a measure, to be taken of every session of a study.

    The function gives a number, a truth value, None, or a mapping from entities' names to those.
    """
    return MEASURES.register(name)


def take(function: Measure, subject: Subject, members: Collection[str]) -> float | dict[str, float | None] | None:
    """Raises whatever the function does, or `ValueError` for a result that is no measure."""
    result = function(subject)
    if not isinstance(result, Mapping):
        return _number(result)
    for name in result:
        if name not in members:
            raise ValueError(f"it gave a value for {quote(name)}, who is not in the session")
    return {name: _number(value) for name, value in result.items()}


def _number(value: Any) -> float | None:
    value = value.item() if hasattr(value, "item") else value  # as NumPy's scalars have
    if value is None:
        return None
    if not isinstance(value, numbers.Real):
        raise ValueError(f"it gave {quote(value)}, which is not a number")
    if isinstance(value, int) and abs(value) < 2**63:
        return int(value)
    return float(value) if math.isfinite(value) else None
