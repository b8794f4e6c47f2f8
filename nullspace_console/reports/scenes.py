"""The figures of one session: its timeline, who addressed whom, and what was spent."""

import cmath
import math
from collections import Counter
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nullspace_console.rendering.terminal import clock_time
from nullspace_console.reports.canvas import COLOURS, SERIES, label
from nullspace_console.reports.story import COLUMNS, Story

MOST_SHOWN = 30
_MARGIN = 1.015
_MOST_ARROWS = 120
_MARKS: dict[str, dict[str, Any]] = {
    "waited": {"marker": "|", "color": COLOURS["line-strong"], "markersize": 6},
    "acted": {"marker": "s", "color": COLOURS["text-muted"], "markersize": 3.5},
    "spoke": {"marker": "o", "color": SERIES[0], "markersize": 5.5},
    "rejected": {"marker": "^", "color": COLOURS["warn"], "markersize": 6},
    "failed": {"marker": "X", "color": COLOURS["bad"], "markersize": 7},
}


def cast_of(story: Story) -> list[str]:
    """In a crowd, those who spoke most. They keep the session's order."""
    everyone, spoken = list(story.tally.state.known.values()), _spoken(story)
    chosen = set(sorted(everyone, key=lambda name: -spoken[name])[:MOST_SHOWN])
    return [name for name in everyone if name in chosen]


def draw_timeline(axes: Axes, story: Story) -> None:
    cast = cast_of(story)
    moves = {
        kind: {"marker": "s", "color": SERIES[at + 1], "markersize": 5} for at, kind in enumerate(sorted(story.moves))
    }
    for kind, style in (_MARKS | moves).items():
        marks = [(column, lane) for lane, name in enumerate(cast) for column in sorted(story.marks[name][kind])]
        if kind == "acted":  # speech is an action too, and has its own mark
            marks = [(column, lane) for column, lane in marks if column not in story.marks[cast[lane]]["spoke"]]
        if marks:
            axes.plot(
                [_seconds(story, c) for c, _ in marks], [lane for _, lane in marks], ls="", label=label(kind), **style
            )
    axes.set_yticks(range(len(cast)), [label(name, 20) for name in cast])
    axes.set_ylim(len(cast) - 0.4, -0.6)
    axes.grid(axis="y")
    axes.tick_params(axis="y", length=0)
    _time_axis(axes, story)
    if axes.lines:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=8, handletextpad=0.2)


def draw_spending(axes: Axes, story: Story) -> None:
    spent = story.tally.state.spent_by
    named = [name for name, _ in Counter(spent).most_common(len(SERIES) - 1)] if len(spent) > len(SERIES) else [*spent]
    samples = [*story.spending.values(), spent]
    times = [*(_seconds(story, column) for column in story.spending), story.end_ms / 1000 * _MARGIN]
    layers = {label(name, 20): [sample.get(name, 0) for sample in samples] for name in named}
    colours = [colour_of(story, name) for name in named]
    colours = colours if len(set(colours)) == len(colours) else SERIES[: len(named)]
    if len(named) < len(spent):
        rest = [sum(sample.values()) - sum(sample.get(name, 0) for name in named) for sample in samples]
        layers[f"{len(spent) - len(named):,} others"] = rest
    axes.stackplot(times, *layers.values(), labels=layers, colors=[*colours, COLOURS["line-strong"]], step="post")
    axes.set_ylabel("credits spent")
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.grid(axis="y")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, handlelength=1, reverse=True)
    _time_axis(axes, story)


def draw_interactions(axes: Axes, story: Story) -> None:
    """Members stand on a circle, and speech to the whole session goes to its centre."""
    cast, spoken = cast_of(story), _spoken(story)
    places: dict[str | None, complex] = {n: 1j * cmath.exp(-2j * math.pi * at / len(cast)) for at, n in enumerate(cast)}
    places[None] = 0
    ties = Counter({pair: tie.messages for pair, tie in story.tally.interactions.items() if set(pair) <= places.keys()})
    for (sender, recipient), messages in ties.most_common(_MOST_ARROWS):
        ends = [(places[name].real, places[name].imag) for name in (sender, recipient)]
        style: dict[str, Any] = (
            {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.12"} if recipient else {"arrowstyle": "-", "ls": ":"}
        )
        width = 0.7 + 2.3 * messages / max(ties.values())
        axes.add_patch(
            FancyArrowPatch(
                *ends,
                color=colour_of(story, sender),
                lw=width,
                alpha=0.75,
                mutation_scale=12,
                shrinkA=8,
                shrinkB=9,
                **style,
            )
        )
    for name in cast:
        place, size = places[name], 5 + 9 * math.sqrt(spoken[name] / max(spoken.values()))
        axes.plot(place.real, place.imag, "o", color=colour_of(story, name), markersize=size)
        side = "left" if place.real > 0.1 else "right" if place.real < -0.1 else "center"
        axes.text(place.real * 1.12, place.imag * 1.17, label(name, 14), ha=side, va="center", fontsize=8.5)
    if any(recipient is None for _, recipient in ties):
        box = {"boxstyle": "round", "fc": COLOURS["surface"], "ec": COLOURS["line-strong"]}
        axes.text(0, 0, "all in earshot", ha="center", va="center", fontsize=8.5, bbox=box)
    axes.set(xlim=(-1.85, 1.85), ylim=(-1.3, 1.3), aspect="equal")
    axes.set_axis_off()


def colour_of(story: Story, name: str) -> str:
    return SERIES[story.places[name] % len(SERIES)]


def _spoken(story: Story) -> Counter[str]:
    spoken: Counter[str] = Counter()
    for (sender, _), tie in story.tally.interactions.items():
        spoken[sender] += tie.messages
    return spoken


def _seconds(story: Story, column: int) -> float:
    return column * story.end_ms / COLUMNS / 1000


def _time_axis(axes: Axes, story: Story) -> None:
    end_s = story.end_ms / 1000
    axes.set_xlim(end_s * (1 - _MARGIN), end_s * _MARGIN)
    steps = (*(n * unit for unit in (1, 60) for n in (1, 2, 5, 10, 15, 30)), *(n * 3600 for n in (1, 2, 6, 12, 24)))
    step = next((each for each in steps if end_s / each <= 6), math.ceil(end_s / 6 / 86_400) * 86_400)
    axes.set_xticks(range(0, int(end_s) + 1, step))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda t, _: clock_time(round(t * 1000))))
