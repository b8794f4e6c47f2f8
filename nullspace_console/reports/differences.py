"""One measure's contrasts: each difference with its interval, beside a line at zero."""

from collections.abc import Sequence

from attrs import asdict
from matplotlib.axes import Axes

from nullspace.research.measures.contrasts import Contrast
from nullspace.research.study import Study
from nullspace_console.rendering.studies import describe_contrast, describe_quality, missing_answers
from nullspace_console.reports.canvas import COLOURS, SERIES, Size, label

MOST_CONTRASTS = 24


def size_for(contrasts: Sequence[Contrast]) -> Size:
    return 5.2, 1.1 + 0.42 * max(min(len(contrasts), MOST_CONTRASTS), 2)


def draw_contrasts(axes: Axes, study: Study, contrasts: Sequence[Contrast]) -> None:
    shown, measure, varied = contrasts[:MOST_CONTRASTS], contrasts[0].measure, study.varied
    names = []
    for row, contrast in enumerate(shown):
        note = ", ".join(filter(None, (f"n={contrast.n:,}", describe_quality(asdict(contrast, recurse=False)))))
        names.append(f"{label(describe_contrast(contrast, varied), 44)}\n{note}")
        if contrast.low is not None and contrast.high is not None:
            axes.plot([contrast.low, contrast.high], [row, row], "|-", color=SERIES[0], markersize=7)
        if contrast.difference is not None:
            axes.plot([contrast.difference], [row], "o", color=SERIES[0], markersize=5)
    axes.axvline(0, color=COLOURS["text-muted"], linestyle="--", linewidth=1, zorder=1)
    axes.set_yticks(range(len(shown)), names, fontsize=8)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.grid(axis="x")
    lines = [f"{'paired ' if study.paired else ''}difference in {label(measure, 30)}"]
    lines += [describe_quality({"unanswered": missing_answers(study.by_point(), measure)})]
    lines += [f"the first {len(shown)} of {len(contrasts):,} contrasts" if len(shown) < len(contrasts) else ""]
    axes.set_xlabel("\n".join(filter(None, lines)))
