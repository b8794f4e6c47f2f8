"""The figures of one session: its timeline, who addressed whom, and what was spent."""

import cmath
import math
from collections import Counter
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nullspace_console.rendering.terminal import clock_time
from nullspace_console.reports.activity import COLUMNS, SessionActivity
from nullspace_console.reports.canvas import COLOURS, SERIES, Size, labels
from nullspace_console.reports.fitting import add_legend, add_notes

MOST_SHOWN = 30
_MARGIN = 1.015
_MOST_ARROWS = 120
_MOST_LEVEL_NAMES = 12  # on a circle; more would collide at its top and bottom
_MARKS: dict[str, dict[str, Any]] = {
    "waited": {"marker": "|", "color": COLOURS["line-strong"], "markersize": 6},
    "acted": {"marker": "s", "color": COLOURS["text-muted"], "markersize": 3.5},
    "spoke": {"marker": "o", "color": SERIES[0], "markersize": 5.5},
    "rejected": {"marker": "^", "color": COLOURS["warn"], "markersize": 6},
    "failed": {"marker": "X", "color": COLOURS["bad"], "markersize": 7},
}


def shown_members(activity: SessionActivity) -> list[str]:
    """The members that figures show, in the session's order. In a crowd, they have the most messages."""
    everyone, messages = list(activity.places), _spoken(activity)
    for (_, recipient), tie in activity.counts.interactions.items():
        if recipient is not None:
            messages[recipient] += tie.messages
    chosen = set(sorted(everyone, key=lambda name: -messages[name])[:MOST_SHOWN])
    return [name for name in everyone if name in chosen]


def draw_timeline(axes: Axes, activity: SessionActivity) -> None:
    shown = shown_members(activity)
    moves = {
        kind: {"marker": "s", "color": SERIES[at + 1], "markersize": 5}
        for at, kind in enumerate(sorted(activity.moves))
    }
    kinds = labels(_MARKS | moves, 28)
    for kind, style in (_MARKS | moves).items():
        marks = [(column, lane) for lane, name in enumerate(shown) for column in sorted(activity.marks[name][kind])]
        if kind == "acted":  # speech is an action too, and has its own mark
            marks = [(column, lane) for column, lane in marks if column not in activity.marks[shown[lane]]["spoke"]]
        if marks:
            times, lanes = [_seconds(activity, column) for column, _ in marks], [lane for _, lane in marks]
            axes.plot(times, lanes, ls="", label=kinds[kind], **style)
    axes.set_yticks(range(len(shown)), labels(shown, 20).values())
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.grid(axis="y")
    axes.tick_params(axis="y", length=0)
    _time_axis(axes, activity)
    if axes.lines:
        add_legend(axes)


def draw_spending(axes: Axes, activity: SessionActivity) -> None:
    named, others = activity.balances.spenders, activity.balances.other_spenders
    points = [*activity.balances.points, activity.balances.points[-1]]
    times = [*(point.t for point in activity.balances.points), activity.end_ms / 1000 * _MARGIN]
    layers, names = [[point.spent_by[name] for point in points] for name in named], list(labels(named, 20).values())
    colours = [colour_of(activity, name) for name in named]
    colours = colours if len(set(colours)) == len(colours) else SERIES[: len(named)]
    if others:
        layers.append([point.spent_by_others for point in points])
        names.append(f"{others:,} others")
    axes.stackplot(times, *layers, labels=names, colors=[*colours, COLOURS["line-strong"]], step="post")
    axes.set_ylabel("credits spent")
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.grid(axis="y")
    add_legend(axes)
    _time_axis(axes, activity)


def draw_interactions(axes: Axes, activity: SessionActivity) -> None:
    """Members stand on a circle, and speech to the whole session goes to its centre."""
    shown, spoken = shown_members(activity), _spoken(activity)
    places: dict[str | None, complex] = {
        n: 1j * cmath.exp(-2j * math.pi * at / len(shown)) for at, n in enumerate(shown)
    }
    places[None] = 0
    ties = Counter(
        {pair: tie.messages for pair, tie in activity.counts.interactions.items() if set(pair) <= places.keys()}
    )
    for (sender, recipient), messages in ties.most_common(_MOST_ARROWS):
        ends = [(places[name].real, places[name].imag) for name in (sender, recipient)]
        style: dict[str, Any] = (
            {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.12"} if recipient else {"arrowstyle": "-", "ls": ":"}
        )
        width = 0.7 + 2.3 * messages / max(ties.values())
        axes.add_patch(
            FancyArrowPatch(
                *ends,
                color=colour_of(activity, sender),
                lw=width,
                alpha=0.75,
                mutation_scale=12,
                shrinkA=8,
                shrinkB=9,
                **style,
            )
        )
    names, is_crowd = labels(shown, 14), len(shown) > _MOST_LEVEL_NAMES
    most_spoken = max(spoken.values())
    for name in shown:
        place, size = places[name], 5 + 9 * math.sqrt(spoken[name] / most_spoken)
        axes.plot(place.real, place.imag, "o", color=colour_of(activity, name), markersize=size)
        (_write_outwards if is_crowd else _write_level)(axes, place, names[name])
    if any(recipient is None for _, recipient in ties):
        box = {"boxstyle": "round", "fc": COLOURS["surface"], "ec": COLOURS["line-strong"]}
        axes.text(0, 0, "all in earshot", ha="center", va="center", fontsize=8.5, bbox=box)
    reach = 1.85 if is_crowd else 1.3
    axes.set(xlim=(-1.95, 1.95), ylim=(-reach, reach), aspect="equal")
    axes.set_axis_off()
    everyone = len(activity.places)
    notes = [f"the {len(shown)} of {everyone:,} who sent and got most messages"] if len(shown) < everyone else []
    notes += [f"the {_MOST_ARROWS} of {len(ties):,} pairs with most messages"] if len(ties) > _MOST_ARROWS else []
    add_notes(axes, notes)


def interactions_size(activity: SessionActivity) -> Size:
    return (5.2, 5.2) if len(activity.places) > _MOST_LEVEL_NAMES else (5.2, 3.4)


def _write_level(axes: Axes, place: complex, name: str) -> None:
    side = "left" if place.real > 0.1 else "right" if place.real < -0.1 else "center"
    axes.text(place.real * 1.12, place.imag * 1.17, name, ha=side, va="center", fontsize=8.5)


def _write_outwards(axes: Axes, place: complex, name: str) -> None:
    side, direction = ("left", place) if place.real >= 0 else ("right", -place)
    turned: dict[str, Any] = {"rotation": math.degrees(cmath.phase(direction)), "rotation_mode": "anchor"}
    axes.text(place.real * 1.11, place.imag * 1.11, name, ha=side, va="center", fontsize=8, **turned)


def colour_of(activity: SessionActivity, name: str) -> str:
    return SERIES[activity.places.get(name, len(activity.places)) % len(SERIES)]


def _spoken(activity: SessionActivity) -> Counter[str]:
    spoken: Counter[str] = Counter()
    for (sender, _), tie in activity.counts.interactions.items():
        spoken[sender] += tie.messages
    return spoken


def _seconds(activity: SessionActivity, column: int) -> float:
    return column * activity.end_ms / COLUMNS / 1000


def _time_axis(axes: Axes, activity: SessionActivity) -> None:
    end_s = activity.end_ms / 1000
    axes.set_xlim(end_s * (1 - _MARGIN), end_s * _MARGIN)
    steps = (*(n * unit for unit in (1, 60) for n in (1, 2, 5, 10, 15, 30)), *(n * 3600 for n in (1, 2, 6, 12, 24)))
    step = next((each for each in steps if end_s / each <= 6), math.ceil(end_s / 6 / 86_400) * 86_400)
    axes.set_xticks(range(0, int(end_s) + 1, step))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda t, _: clock_time(round(t * 1000))))
