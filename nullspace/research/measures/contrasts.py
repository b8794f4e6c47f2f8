"""Each value of an axis against its first, with the other axes held still."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from attrs import frozen

from nullspace.research.measures import intervals
from nullspace.research.measures.intervals import Interval
from nullspace.research.measures.summary import Cell, cells_with, quality_columns
from nullspace_actors.scenario.templates.naming import value_as_text

Side = list[tuple[Cell, float]]
Match = tuple[list[float], list[float]]
"""The values that one case or one pair has at the point, and at the baseline."""


@frozen(kw_only=True)
class Contrast:
    """How much a measure is higher where `axis` is `value` than where it is `baseline`, with a 95% interval."""

    parameters: Mapping[str, Any]  # the others, which are held still
    measure: str
    axis: str
    value: Any
    baseline: Any
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0  # the cells that count on each side, or the fewer
    paired: bool = False
    unfinished: int = 0  # these four are as in a summary, over both sides
    short: int = 0
    rejected: float = 0.0
    missed: float = 0.0


def find_contrasts(
    points: Sequence[Sequence[Cell]], baselines: Mapping[str, Any], measures: Mapping[str, bool], paired: bool
) -> Iterator[Contrast]:
    """`baselines` has each axis's first value, and `measures` says of each whether it is a chance."""
    for axis, baseline in baselines.items():
        first = value_as_text(baseline)
        at_baseline = {value_as_text(_others(cells, axis)): cells for cells in points if _value(cells, axis) == first}
        for cells in points:
            others = _others(cells, axis)
            base = at_baseline.get(value_as_text(others))
            if base is None or _value(cells, axis) == first:
                continue
            shared = {"axis": axis, "value": cells[0].parameters.get(axis), "baseline": baseline, "paired": paired}
            shared |= quality_columns([*cells, *base])
            for measure, is_chance in measures.items():
                found = _compare(cells, base, measure, is_chance, paired)
                yield Contrast(parameters=others, measure=measure, **shared, **found)


def cells_compared(cells: Sequence[Cell], base: Sequence[Cell], measure: str, paired: bool) -> list[Side]:
    """On each side, the cells that count. The other side must have a value for their pair, or else for their case."""
    sides = [cells_with(cells, measure), cells_with(base, measure)]
    if paired:
        both = set.intersection(*({(cell.case, cell.replicate) for cell, _ in side} for side in sides))
        return [_only(side, both) for side in sides]
    if _has_cases(cells):
        cases = set.intersection(*({cell.case for cell, _ in side} for side in sides))
        return [[(cell, value) for cell, value in side if cell.case in cases] for side in sides]
    return sides if all(sides) else [[], []]


def _has_cases(cells: Sequence[Cell]) -> bool:
    return len({cell.case for cell in cells}) > 1


def _value(cells: Sequence[Cell], axis: str) -> str:
    return value_as_text(cells[0].parameters.get(axis))


def _others(cells: Sequence[Cell], axis: str) -> dict[str, Any]:
    return {key: value for key, value in cells[0].parameters.items() if key != axis}


def _compare(
    cells: Sequence[Cell], base: Sequence[Cell], measure: str, is_chance: bool, paired: bool
) -> dict[str, Any]:
    """The fields `difference`, `low`, `high` and `n`."""
    sides, has_cases = cells_compared(cells, base, measure, paired), _has_cases(cells)
    found: dict[object, Match] = {}
    for at, side in enumerate(sides):
        for cell, value in side:
            key = cell.case if has_cases else cell.replicate if paired else None
            found.setdefault(key, ([], []))[at].append(value)
    if not (matches := list(found.values())):
        return {}
    differences = [fmean(values) - fmean(baseline) for values, baseline in matches]
    if has_cases or paired:
        interval = _matched_chances(matches, differences) if is_chance else _matched_means(differences)
    else:
        interval = _independent(*matches[0], is_chance)
    low, high = interval or (None, None)
    n = min(sum(len(match[side]) for match in matches) for side in (0, 1))
    return {"difference": fmean(differences), "low": low, "high": high, "n": n}


def _only(side: Side, kept: set[tuple[str | None, int | None]]) -> Side:
    """The cells that have a partner, in the order in which both sides have them."""
    partnered = [(cell, value) for cell, value in side if (cell.case, cell.replicate) in kept]
    return sorted(partnered, key=lambda each: each[0].replicate or 0)


def _independent(values: Sequence[float], baseline: Sequence[float], is_chance: bool) -> Interval | None:
    if is_chance:
        return intervals.newcombe(values, baseline)
    return intervals.welch(values, baseline) if min(len(values), len(baseline)) > 1 else None


def _matched_means(differences: Sequence[float]) -> Interval | None:
    return intervals.student(differences) if len(differences) > 1 else None


def _matched_chances(matches: Sequence[Match], differences: Sequence[float]) -> Interval | None:
    """Over clusters, t alone has no width when no pair differs, so it is widened to cover the pairs' own interval."""
    pairs = [value - base for values, baseline in matches for value, base in zip(values, baseline, strict=False)]
    low, high = intervals.bonett_price(pairs)
    if all(len(values) == len(baseline) == 1 for values, baseline in matches):
        return low, high
    if (clustered := _matched_means(differences)) is None:
        return None
    return max(min(low, clustered[0]), -1.0), min(max(high, clustered[1]), 1.0)
