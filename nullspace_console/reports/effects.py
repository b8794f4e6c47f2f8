"""A measure against a parameter: means with their intervals, over the cells themselves."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from nullspace.research.measures.built_in import TIMES
from nullspace.research.measures.summary import Estimate, independent_values, quality_columns
from nullspace.research.study import GridPoint, Study
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote
from nullspace_console.rendering.labels import GridLabels, show_parameter
from nullspace_console.rendering.studies import describe_mean_quality, describe_quality, missing_answers
from nullspace_console.rendering.terminal import one_line
from nullspace_console.reports.answer_series import GROUP
from nullspace_console.reports.canvas import SERIES, label, labels
from nullspace_console.reports.fitting import add_legend, add_notes

SIZE = (5.2, 3.4)
_MOST_DOTS = 900
_MOST_NUMBER_TICKS = 12
_MOST_WORD_TICKS = 30
_MOST_FIGURES = 4
_MOST_NOTES = 6
_MARKERS = "osD^vP<>"  # so that the lines can be told apart in grey

Mark = tuple[float, GridPoint, Estimate]  # with its place on the x axis


class Layout:
    """One parameter is the x axis, and each combination of the others is a line.

    There are only so many colours, so further lines go in further figures, on the same scale.
    """

    def __init__(self, study: Study, x: str | None, *, is_ordered: bool = False) -> None:
        """With `is_ordered`, a line joins the means even though the values of `x` are no numbers."""
        points, self._labels = study.by_point(), GridLabels(study, 20)
        varied = self._labels.varied
        if x is not None and x not in varied:
            raise BadInput(f"{quote(x)} does not vary in this store; {suggest(x, varied)}")
        self.x = x or max(varied, key=lambda key: len({_shown(point, key) for point in points}), default=None)
        self._is_ordered = is_ordered
        self._others = [key for key in varied if key != self.x]
        lines: dict[str, list[GridPoint]] = {}
        for point in points:
            lines.setdefault(self._name_of_line(point), []).append(point)
        self._line_count = len(lines)
        self._lines = list(lines.items())[: _MOST_FIGURES * len(SERIES)]
        self._legend = labels((name for name, _ in self._lines), 64)
        values: dict[str, Any] = {_shown(each, self.x): each.cells[0].parameters.get(self.x or "") for each in points}
        self.is_numeric = all(type(value) in (int, float) for value in values.values())
        self._is_squeezed = self.is_numeric and _would_overlap(sorted(values.values()))
        if self._is_squeezed:
            values = dict(sorted(values.items(), key=lambda pair: pair[1]))
            self.is_numeric, self._is_ordered = False, True
        self.places: dict[str, Any] = values if self.is_numeric else {name: at for at, name in enumerate(values)}

    @property
    def first_lines(self) -> range:
        """The number of the first line of each figure."""
        return range(0, len(self._lines), len(SERIES))

    def draw(self, axes: Axes, measure: str, first_line: int) -> None:
        lines = self._lines[first_line : first_line + len(SERIES)]
        drawn = [point for _, points in lines for point in points]
        places = sorted(self.places.values())
        gap = min((b - a for a, b in pairwise(places) if b > a), default=1)
        for number, (name, points) in enumerate(lines):
            shift = (number - (len(lines) - 1) / 2) * gap * 0.3 / len(lines)
            marks = [
                (self.places[_shown(point, self.x)] + shift, point, point.estimate_of(measure)) for point in points
            ]
            marks = sorted((mark for mark in marks if mark[2].mean is not None), key=lambda mark: mark[0])
            self._draw_means(axes, marks, number, self._legend[name])
            _draw_cells(axes, marks, number, gap * 0.2 / len(lines), _MOST_DOTS // len(drawn))
        everywhere = [point for _, points in self._lines for point in points]
        if len(drawn) < len(everywhere):
            axes.update_datalim([(places[0], y) for point in everywhere for y in _extent(point, measure)])
            axes.autoscale_view()
        self._label(axes, measure, any(point.estimate_of(measure).interval == "wilson" for point in everywhere))
        if self._line_count > 1:
            add_legend(axes)
        add_notes(axes, [*self._notes(drawn, measure), *self._which_lines(first_line, len(lines))])

    def _name_of_line(self, point: GridPoint) -> str:
        parameters = point.cells[0].parameters
        return ", ".join(
            self._labels.value(key, parameters[key]) if key == GROUP else self._labels.point(parameters, [key])
            for key in self._others
        )

    def _which_lines(self, first_line: int, count: int) -> list[str]:
        if count == self._line_count:
            return []
        note = f"lines {first_line + 1} to {first_line + count} of {self._line_count:,}"
        return [
            note if len(self._lines) == self._line_count else f"{note}; no figure has those past {len(self._lines)}"
        ]

    def _notes(self, points: Sequence[GridPoint], measure: str) -> list[str]:
        """A line for each point whose mean should be read with care."""
        notes = []
        for point in points:
            if quality := describe_mean_quality(point, measure):
                keys = [self.x, *self._others] if self.x else []
                place = ", ".join(self._labels.value(key, point.cells[0].parameters.get(key)) for key in keys)
                notes.append(f"{one_line(place)}: n={point.estimate_of(measure).n:,}, {quality}".removeprefix(": "))
        if len(notes) <= _MOST_NOTES:
            return notes
        sessions = {cell.session: cell for point in points for cell in point.cells}  # one may be at many points
        overall = describe_quality(quality_columns(list(sessions.values())))
        lacking = sum(each.missing - each.unfinished for each in (point.estimate_of(measure) for point in points))
        unanswered = missing_answers(points, measure)
        totals = ", ".join(filter(None, (describe_quality({"missing": lacking, "unanswered": unanswered}), overall)))
        return [*notes[: _MOST_NOTES - 1], f"and {len(notes) - _MOST_NOTES + 1:,} more points. In all: {totals}"]

    def _draw_means(self, axes: Axes, marks: Sequence[Mark], number: int, name: str) -> None:
        means = [each.mean or 0 for _, _, each in marks]
        ends = [[getattr(each, side) for _, _, each in marks] for side in ("low", "high")]
        errors = [
            [0 if end is None else abs(end - mean) for end, mean in zip(side, means, strict=True)] for side in ends
        ]
        style: dict[str, Any] = {"color": SERIES[number], "marker": _MARKERS[number], "markersize": 5, "capsize": 3}
        line = "-" if self.is_numeric or self._is_ordered else "none"
        axes.errorbar([x for x, _, _ in marks], means, errors, linestyle=line, label=name, zorder=3, **style)

    def _label(self, axes: Axes, measure: str, is_chance: bool) -> None:
        unit = " (chance)" if is_chance else " (s)" if measure in TIMES else " (credits)" if measure == "spent" else ""
        axes.set(
            xlabel=label(self.x or "", 44) + (" (not to scale)" if self._is_squeezed else ""),
            ylabel=label(measure, 36) + unit,
        )
        axes.grid(axis="y")
        if is_chance:
            axes.set_ylim(-0.04, 1.04)
        if self.is_numeric and len(self.places) > _MOST_NUMBER_TICKS:
            axes.xaxis.set_major_locator(MaxNLocator(integer=all(type(v) is int for v in self.places.values())))
        else:
            names = labels(self.places, 20)
            ticks = list(self.places)[:: -(-len(self.places) // _MOST_WORD_TICKS)]
            axes.set_xticks([self.places[each] for each in ticks], [names[each] for each in ticks])
        if not self.is_numeric:
            axes.set_xlim(-0.5, len(self.places) - 0.5)


def _would_overlap(values: Sequence[float]) -> bool:
    """Whether a few values, such as 1, 2 and 1000, lie so unevenly that some would be drawn on top of each other."""
    span = values[-1] - values[0]
    return len(values) <= _MOST_NUMBER_TICKS and any(0 < b - a < span / 40 for a, b in pairwise(values))


def _draw_cells(axes: Axes, marks: Sequence[Mark], number: int, width: float, most_per_point: int) -> None:
    xs, ys = [], []
    for x, point, estimate in marks:
        shown = independent_values(point.cells, estimate.measure)[:most_per_point] if estimate.interval == "t" else []
        xs += [x + width * ((at + 0.5) / len(shown) - 0.5) for at in range(len(shown))]
        ys += shown
    axes.plot(xs, ys, ".", color=SERIES[number], alpha=0.25, markersize=4, markeredgewidth=0)


def _extent(point: GridPoint, measure: str) -> list[float]:
    """The values that the y axis must hold for this point."""
    estimate = point.estimate_of(measure)
    ends = [end for end in (estimate.low, estimate.high) if end is not None]
    return [*ends, *independent_values(point.cells, measure)]


def _shown(point: GridPoint, key: str | None) -> str:
    return show_parameter(point.cells[0].parameters.get(key or ""))
