"""Each measure's mean at each point of a grid."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, Literal

from attrs import evolve, field, frozen

from nullspace.research.measures import intervals
from nullspace.research.measures.built_in import BUILT_IN, Values
from nullspace.research.measures.quality import Quality


@frozen
class Cell:
    """One session of a study. A cell that has not finished is in no mean."""

    session: str
    point: int  # cells of one point have the same number
    parameters: Mapping[str, Any]
    replicate: int | None
    finished: bool
    measures: Values
    quality: Quality = field(factory=Quality)
    case: str | None = None
    groups: Mapping[str, Values] = field(factory=dict)  # the measures of each group of entities


@frozen
class Estimate:
    """A mean over `n` cells, with its 95% confidence interval. `missing` cells are unfinished or have no value.

    With cases, it is the mean of their means, and the interval is clustered by case. The last four fields are over
    all the point's cells, and the same for each of its measures.
    """

    parameters: Mapping[str, Any]
    measure: str
    n: int
    missing: int
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    sd: float | None = None
    interval: Literal["t", "wilson"] | None = None
    unfinished: int = 0  # cells that halted
    short: int = 0  # cells that ended through dormancy, suspension or the operator's stop
    rejected: float = 0.0  # a share of the turns
    missed: float = 0.0  # a share of the moves


def estimate(cells: Sequence[Cell]) -> Iterator[Estimate]:
    points: dict[int, list[Cell]] = {}
    for cell in cells:
        points.setdefault(cell.point, []).append(cell)
    # A sweep in which no cell finished still has rows, to say so.
    named_by = [cell for cell in cells if cell.finished] or [cell for cell in cells if cell.replicate]
    measures = dict.fromkeys(name for cell in named_by for name in cell.measures)
    chances = {name for name in measures if _is_yes_or_no(name, cells)}
    for group in points.values():
        quality, has_cases = quality_columns(group), not _are_of_one_case(group)
        for name in measures:
            yield evolve(_estimate(group, name, name in chances, has_cases), **quality)


def quality_columns(cells: Sequence[Cell]) -> dict[str, Any]:
    """`unfinished`, `short`, `rejected` and `missed`, over these cells."""
    each = [cell.quality for cell in cells]
    return {
        "unfinished": sum(not cell.finished for cell in cells),
        "short": sum(one.short for one in each),
        "rejected": sum(one.rejected_turns for one in each) / max(1, sum(one.turns for one in each)),
        "missed": sum(one.missed_moves for one in each) / max(1, sum(one.moves for one in each)),
    }


def cells_with(cells: Sequence[Cell], name: str) -> list[tuple[Cell, float]]:
    """The finished cells that have a value for this measure, each with that value."""
    return [(cell, value) for cell in cells if cell.finished and (value := cell.measures.get(name)) is not None]


def independent_values(cells: Sequence[Cell], name: str) -> list[float]:
    """Each case's mean, since cells of one case are alike. With one case or none, each cell's value."""
    return _values(cells, name) if _are_of_one_case(cells) else _means_of_cases(cells, name)


def _are_of_one_case(cells: Sequence[Cell]) -> bool:
    return all(cell.case == cells[0].case for cell in cells)


def _values(cells: Sequence[Cell], name: str) -> list[float]:
    return [value for cell in cells if cell.finished and (value := cell.measures.get(name)) is not None]


def _means_of_cases(cells: Sequence[Cell], name: str) -> list[float]:
    by_case: dict[str | None, list[float]] = {}
    for cell, value in cells_with(cells, name):
        by_case.setdefault(cell.case, []).append(value)
    return [math.fsum(values) / len(values) for values in by_case.values()]


def _is_yes_or_no(name: str, cells: Sequence[Cell]) -> bool:
    values = (cell.measures.get(name) for cell in cells if cell.finished)
    return name not in BUILT_IN and all(value is None or (type(value) is int and value in (0, 1)) for value in values)


def _estimate(group: Sequence[Cell], name: str, is_chance: bool, has_cases: bool) -> Estimate:
    values = _values(group, name)
    units = _means_of_cases(group, name) if has_cases else values
    head = group[0].parameters, name, len(values), len(group) - len(values)
    if not values:
        return Estimate(*head)
    deviation = intervals.deviation(values) if len(values) > 1 else None
    if is_chance:
        return Estimate(*head, fmean(units), *intervals.clustered_wilson(units, len(values)), deviation, "wilson")
    if len(units) == 1:
        return Estimate(*head, fmean(units), sd=deviation)
    return Estimate(*head, fmean(units), *intervals.student(units), deviation, "t")
