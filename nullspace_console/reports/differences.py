"""One measure's contrasts: each difference with its interval, beside a line at zero."""

import textwrap
from collections.abc import Sequence

from attrs import asdict
from matplotlib.axes import Axes

from nullspace.research.measures.contrasts import Contrast
from nullspace.research.study import Study
from nullspace_console.rendering.labels import GridLabels
from nullspace_console.rendering.studies import describe_quality, missing_answers
from nullspace_console.reports.canvas import COLOURS, SERIES, Size, label
from nullspace_console.reports.fitting import add_notes

_MOST_LINES = 72  # of names and the gaps between them, so that the figure fits on a sheet of paper
_LINE_CHARS = 36
_LINE_INCHES = 0.16


class ContrastPlot:
    def __init__(self, study: Study, contrasts: Sequence[Contrast]) -> None:
        self._study, self._all = study, contrasts
        self._names: list[list[str]] = []
        labels, room = GridLabels(study, 24), _MOST_LINES
        for contrast in contrasts:
            lines = _name_lines(contrast, labels)
            if (room := room - len(lines) - 1) < 0:
                break
            self._names.append(lines)
        self._shown = contrasts[: len(self._names)]

    @property
    def size(self) -> Size:
        lines = sum(len(each) + 1 for each in self._names)
        return 5.2, max(lines * _LINE_INCHES * 1.2, 1.1) + 0.6

    def draw(self, axes: Axes) -> None:
        measure, rows, top = self._shown[0].measure, [], 0
        for contrast, lines in zip(self._shown, self._names, strict=True):
            rows.append(row := top + (len(lines) + 1) / 2)
            top += len(lines) + 1
            if contrast.low is not None and contrast.high is not None:
                axes.plot([contrast.low, contrast.high], [row, row], "|-", color=SERIES[0], markersize=7)
            if contrast.difference is not None:
                axes.plot([contrast.difference], [row], "o", color=SERIES[0], markersize=5)
        axes.axvline(0, color=COLOURS["text-muted"], linestyle="--", linewidth=1, zorder=1)
        axes.set_yticks(rows, ["\n".join(lines) for lines in self._names], fontsize=8)
        axes.set_ylim(top, 0)
        axes.grid(axis="x")
        title = f"{'paired ' if self._study.paired else ''}difference in {label(measure)}"
        axes.set_xlabel(textwrap.fill(title, 40), fontsize=8.5)
        notes = [describe_quality({"unanswered": missing_answers(self._study.by_point(), measure)})]
        if len(self._shown) < len(self._all):
            notes.append(f"the first {len(self._shown)} of {len(self._all):,} contrasts")
        add_notes(axes, notes)


def _name_lines(contrast: Contrast, labels: GridLabels) -> list[str]:
    note = ", ".join(filter(None, (f"n={contrast.n:,}", describe_quality(asdict(contrast, recurse=False)))))
    return [*textwrap.wrap(label(labels.contrast(contrast), 400), _LINE_CHARS), *textwrap.wrap(note, _LINE_CHARS)]
