"""Each measure's mean at each point of a grid."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, Literal

from attrs import frozen

from nullspace.research.measures import intervals
from nullspace.research.measures.built_in import BUILT_IN, Values


@frozen
class Cell:
    """One session of a study. A cell that has not finished is in no mean."""

    session: str
    point: int  # cells of one point have the same number
    parameters: Mapping[str, Any]
    replicate: int | None
    finished: bool
    measures: Values


@frozen
class Estimate:
    """A mean over `n` cells, with its 95% confidence interval. `missing` cells are unfinished or have no value."""

    parameters: Mapping[str, Any]
    measure: str
    n: int
    missing: int
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    sd: float | None = None
    interval: Literal["t", "wilson"] | None = None


def estimate(cells: Sequence[Cell]) -> Iterator[Estimate]:
    points: dict[int, list[Cell]] = {}
    for cell in cells:
        points.setdefault(cell.point, []).append(cell)
    measures = dict.fromkeys(name for cell in cells if cell.finished for name in cell.measures)
    chances = {name for name in measures if _is_yes_or_no(name, cells)}
    for group in points.values():
        for name in measures:
            yield _estimate(group, name, name in chances)


def _values(cells: Sequence[Cell], name: str) -> list[float]:
    return [value for cell in cells if cell.finished and (value := cell.measures.get(name)) is not None]


def _is_yes_or_no(name: str, cells: Sequence[Cell]) -> bool:
    return name not in BUILT_IN and all(type(v) is int and v in (0, 1) for v in _values(cells, name))


def _estimate(group: Sequence[Cell], name: str, is_chance: bool) -> Estimate:
    values = _values(group, name)
    head = group[0].parameters, name, len(values), len(group) - len(values)
    if not values:
        return Estimate(*head)
    deviation = intervals.deviation(values) if len(values) > 1 else None
    if is_chance:
        return Estimate(*head, fmean(values), *intervals.wilson(sum(values), len(values)), deviation, "wilson")
    if deviation is None:
        return Estimate(*head, fmean(values))
    return Estimate(*head, fmean(values), *intervals.student(values), deviation, "t")
