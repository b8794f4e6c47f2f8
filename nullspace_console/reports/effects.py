"""A measure against a parameter: means with their intervals, over the cells themselves."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from attrs import asdict
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from nullspace.research.measures.built_in import TIMES
from nullspace.research.measures.summary import Estimate, independent_values, quality_columns
from nullspace.research.study import GridPoint, Study
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote
from nullspace_console.rendering.studies import describe_quality, missing_answers, show_parameter
from nullspace_console.reports.answer_series import GROUP
from nullspace_console.reports.canvas import SERIES, label

SIZE = (5.2, 3.4)
_MOST_DOTS = 900
_MOST_TICKS = 12
_MOST_NOTES = 6
_MARKERS = "osD^vP<>"  # so that the lines can be told apart in grey


class Layout:
    """One parameter is the x axis, and each combination of the others is a line."""

    def __init__(self, study: Study, x: str | None, *, is_ordered: bool = False) -> None:
        """With `is_ordered`, a line joins the means even though the values of `x` are no numbers."""
        points, varied = study.by_point(), study.varied
        if x is not None and x not in varied:
            raise BadInput(f"{quote(x)} does not vary in this store; {suggest(x, varied)}")
        self.x = x or max(varied, key=lambda key: len({_shown(point, key) for point in points}), default=None)
        self._points, self._is_ordered = points, is_ordered
        self._others = [key for key in varied if key != self.x]
        lines: dict[tuple[str, ...], list[GridPoint]] = {}
        for point in points:
            lines.setdefault(tuple(_shown(point, key) for key in self._others), []).append(point)
        self.lines = dict(list(lines.items())[: len(SERIES)])
        self.lines_left_out = len(lines) - len(self.lines)
        values = {_shown(point, self.x): point.cells[0].parameters.get(self.x or "") for point in points}
        self.is_numeric = all(type(value) in (int, float) for value in values.values())
        self.places: dict[str, Any] = values if self.is_numeric else {name: at for at, name in enumerate(values)}
        self._dots_per_point = _MOST_DOTS // sum(map(len, self.lines.values()))

    def draw(self, axes: Axes, measure: str) -> None:
        places = sorted(self.places.values())
        gap = min((b - a for a, b in pairwise(places) if b > a), default=1)
        is_chance = False
        for number, (values, points) in enumerate(self.lines.items()):
            shift = (number - (len(self.lines) - 1) / 2) * gap * 0.3 / len(self.lines)
            marks = [(self.places[_shown(point, self.x)] + shift, point, _estimate(point, measure)) for point in points]
            marks = sorted((mark for mark in marks if mark[2].mean is not None), key=lambda mark: mark[0])
            is_chance |= any(estimate.interval == "wilson" for _, _, estimate in marks)
            name = ", ".join(
                label(value, 20) if key == GROUP else f"{key.rpartition('.')[2]}={label(value, 20)}"
                for key, value in zip(self._others, values, strict=True)
            )
            self._draw_means(axes, marks, number, name)
            self._draw_cells(axes, marks, number, gap * 0.2 / len(self.lines))
        self._label(axes, measure, is_chance)
        notes = self._notes(measure)
        notes += [f"{self.lines_left_out:,} more lines are left out"] if self.lines_left_out else []
        if notes:
            place: dict[str, Any] = {"xycoords": ("axes fraction", axes.xaxis.label), "textcoords": "offset points"}
            axes.annotate("\n".join(notes), (0, 0), (0, -4), va="top", fontsize=7.5, **place)

    def _notes(self, measure: str) -> list[str]:
        """A line for each point whose mean should be read with care. They are in the figure, so they travel with it."""
        notes = []
        for values, points in self.lines.items():
            for point in points:
                estimate = _estimate(point, measure)
                columns = asdict(estimate, recurse=False) | {"missing": estimate.missing - estimate.unfinished}
                columns["unanswered"] = missing_answers([point], measure)
                if quality := describe_quality(columns):
                    place = label(", ".join(filter(None, (_shown(point, self.x), *values))), 32)
                    notes.append(f"{place}: n={estimate.n}, {quality}".removeprefix(": "))
        if len(notes) <= _MOST_NOTES:
            return notes
        sessions = {cell.session: cell for point in self._points for cell in point.cells}  # one may be at many points
        overall = describe_quality(quality_columns(list(sessions.values())))
        lacking = sum(each.missing - each.unfinished for each in (_estimate(point, measure) for point in self._points))
        unanswered = missing_answers(self._points, measure)
        totals = ", ".join(filter(None, (describe_quality({"missing": lacking, "unanswered": unanswered}), overall)))
        return [*notes[: _MOST_NOTES - 1], f"and {len(notes) - _MOST_NOTES + 1:,} more points. In all: {totals}"]

    def _draw_means(
        self, axes: Axes, marks: Sequence[tuple[float, GridPoint, Estimate]], number: int, name: str
    ) -> None:
        means = [each.mean or 0 for _, _, each in marks]
        ends = [[getattr(each, side) for _, _, each in marks] for side in ("low", "high")]
        errors = [
            [0 if end is None else abs(end - mean) for end, mean in zip(side, means, strict=True)] for side in ends
        ]
        style: dict[str, Any] = {"color": SERIES[number], "marker": _MARKERS[number], "markersize": 5, "capsize": 3}
        line = "-" if self.is_numeric or self._is_ordered else "none"
        axes.errorbar([x for x, _, _ in marks], means, errors, linestyle=line, label=label(name, 60), zorder=3, **style)

    def _draw_cells(
        self, axes: Axes, marks: Sequence[tuple[float, GridPoint, Estimate]], number: int, width: float
    ) -> None:
        xs, ys = [], []
        for x, point, estimate in marks:
            values = independent_values(point.cells, estimate.measure)
            shown = values[: self._dots_per_point] if estimate.interval == "t" else []
            xs += [x + width * ((at + 0.5) / len(shown) - 0.5) for at in range(len(shown))]
            ys += shown
        axes.plot(xs, ys, ".", color=SERIES[number], alpha=0.25, markersize=4, markeredgewidth=0)

    def _label(self, axes: Axes, measure: str, is_chance: bool) -> None:
        unit = " (chance)" if is_chance else " (s)" if measure in TIMES else " (credits)" if measure == "spent" else ""
        axes.set(xlabel=label(self.x or "", 60), ylabel=label(measure, 36) + unit)
        axes.grid(axis="y")
        if is_chance:
            axes.set_ylim(-0.04, 1.04)
        if self.is_numeric and len(self.places) > _MOST_TICKS:
            axes.xaxis.set_major_locator(MaxNLocator(integer=all(type(v) is int for v in self.places.values())))
        else:
            ticks = list(self.places.items())[:: -(-len(self.places) // _MOST_TICKS)]
            names = [label(name, 20) for name, _ in ticks]
            slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, names)) > 45 else {}
            axes.set_xticks([place for _, place in ticks], names, **slant)
        if not self.is_numeric:
            axes.set_xlim(-0.5, len(self.places) - 0.5)
        if len(self.lines) > 1:
            axes.legend(fontsize=8, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)


def _shown(point: GridPoint, key: str | None) -> str:
    return show_parameter(point.cells[0].parameters.get(key or ""))


def _estimate(point: GridPoint, measure: str) -> Estimate:
    return next(each for each in point.estimates if each.measure == measure)
