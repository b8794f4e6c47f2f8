"""Makes room in a figure for its text, so that no tick, legend or note runs into another or off the edge."""

import textwrap
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

_PLOT_SHARE = 0.72  # of the height that a figure is given, what the plot keeps however much text surrounds it
_NOTE_CHARS_PER_INCH = 16
_GAP_POINTS = 4


def add_legend(axes: Axes) -> None:
    """Puts the legend above the plot, in as many columns as fit."""
    figure = cast(Figure, axes.figure)
    handles, names = axes.get_legend_handles_labels()
    style: dict[str, Any] = {"loc": "outside upper left", "fontsize": 8, "handletextpad": 0.4, "columnspacing": 1.4}
    for rows in range(1, len(names) + 1):
        legend = figure.legend(handles, names, ncols=-(-len(names) // rows), **style)
        if rows == len(names) or legend.get_window_extent().width < 0.96 * figure.bbox.width:
            return
        legend.remove()


def add_notes(axes: Axes, notes: Iterable[str]) -> None:
    """Puts notes under the plot. They are in the figure, so that they travel with it."""
    figure = cast(Figure, axes.figure)
    width = int(figure.get_figwidth() * _NOTE_CHARS_PER_INCH)
    if lines := [line for note in notes for line in textwrap.wrap(note, width, subsequent_indent="  ")]:
        figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=7.5)


def fit(figure: Figure, axes: Axes) -> None:
    """Call it once all is drawn. The figure may grow taller."""
    if not axes.axison:
        return
    least_plot_height = _PLOT_SHARE * figure.bbox.height
    _grow(figure, axes, least_plot_height)
    figure.draw_without_rendering()  # lays it out
    _separate_ticks(axes, _GAP_POINTS * figure.dpi / 72)
    _grow(figure, axes, least_plot_height)


def _grow(figure: Figure, axes: Axes, least_plot_height: float) -> None:
    with_ticks = axes.get_tightbbox(bbox_extra_artists=[], for_layout_only=True) or axes.bbox
    around = sum(each.get_window_extent().height for each in (*figure.legends, *figure.texts))
    needed = least_plot_height + with_ticks.height - axes.bbox.height + around
    figure.set_figheight(max(figure.bbox.height, needed) / figure.dpi)


def _separate_ticks(axes: Axes, gap: float) -> None:
    """Turns labels that are words. If some still collide, or they are numbers, those in the way are left out."""
    left, right = axes.get_xlim()
    labels = [each for each in axes.get_xticklabels() if left <= each.get_position()[0] <= right]
    labels.sort(key=lambda each: each.get_position()[0])
    if not _collide(labels, gap):
        return
    if any(character.isalpha() for each in labels for character in each.get_text()):
        axes.tick_params(axis="x", labelrotation=90, labelsize=8)
        gap = 0
    free_from = float("-inf")
    for each in labels:
        box = each.get_window_extent()
        if box.x0 < free_from:
            each.set_visible(False)
        else:
            free_from = box.x1 + gap


def _collide(labels: Iterable[Text], gap: float) -> bool:
    return any(one.x1 + gap > other.x0 for one, other in pairwise(each.get_window_extent() for each in labels))
