"""A study's measures and parameters as text, for the command line and for reports."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from nullspace.research.measures.built_in import BUILT_IN
from nullspace.research.measures.quality import Quality
from nullspace.research.measures.summary import Estimate, quality_columns
from nullspace.research.study import Study
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote

_CELL_CHARS = 40
QUALITY_LEGEND = {
    "missing": "cells with no value",
    "unfinished": "cells that halted, which are in no mean",
    "short": "cells that ended early through dormancy or suspension",
    "rejected": "the share of turns that were rejected",
    "missed": "the share of moves that were not made",
}
_USUAL = ("turns", "messages", "silence", "reply_delay", "survival", "spent")


def show(value: Any) -> str:
    """A measure to three figures or so, or a parameter."""
    if type(value) in (int, float):
        return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def show_estimate(estimate: Estimate) -> str:
    has_width = estimate.low is not None and estimate.low != estimate.high
    return show(estimate.mean) + (f" [{show(estimate.low)}, {show(estimate.high)}]" if has_width else "")


def show_quality(value: float) -> str:
    """A count, or a share as a percentage that never rounds to 0% or 100%."""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.0%}" if value in (0, 1) or 0.01 <= value <= 0.99 else "<1%" if value < 0.01 else ">99%"


def describe_quality(columns: Mapping[str, Any]) -> str:
    """Those of a summary's columns of quality that are not zero, as in "2 short, 40% rejected"."""
    return ", ".join(f"{show_quality(columns[key])} {key}" for key in QUALITY_LEGEND if columns.get(key))


def describe_session_quality(quality: Quality | None) -> str:
    """What one session's measures should be read with; empty if there is nothing."""
    if quality is None:
        return ""
    notes = (
        (quality.short, "it ended early through dormancy or suspension"),
        (quality.rejected, f"{show_quality(quality.rejected)} of its turns were rejected"),
        (quality.missed, f"{show_quality(quality.missed)} of its moves were missed"),
    )
    return "; ".join(note for applies, note in notes if applies)


def quality_legend(header: Sequence[str]) -> str:
    """Explains the columns of quality in a header that `summary_rows` gave."""
    return "; ".join(f"{key}: {QUALITY_LEGEND[key]}" for key in header if key in QUALITY_LEGEND)


def rank_measures(study: Study) -> list[str]:
    """The measures that have a value, the likeliest to matter first: phrases, then those that vary."""
    finished = [cell.measures for cell in study.cells if cell.finished]
    values = {
        name: tuple(each.get(name) for each in finished) for name in dict.fromkeys(e.measure for e in study.summary)
    }
    chances = {each.measure for each in study.summary if each.interval == "wilson"}
    names = [name for name in values if set(values[name]) - {None}]
    names.sort(key=lambda name: _USUAL.index(name) if name in _USUAL else len(_USUAL))
    first_with = {values[name]: name for name in reversed(names)}

    def rank(name: str) -> tuple[bool, ...]:
        adds_nothing = len(set(values[name])) < 2 or (name in BUILT_IN and first_with[values[name]] != name)
        is_a_phrase = name.startswith(("spread:", "reach:"))
        return not is_a_phrase, adds_nothing, name in BUILT_IN, name not in chances

    return sorted(names, key=rank)


def check_measures(study: Study, wanted: Sequence[str]) -> None:
    known = dict.fromkeys(each.measure for each in study.summary)
    for name in wanted:
        if name not in known:
            raise BadInput(f"unknown measure {quote(name)}; {suggest(name, known)}")


def summary_rows(study: Study, measures: Sequence[str]) -> tuple[list[str], list[list[object]]]:
    """A header, and a row for each point. A column of quality is there if it is not zero at some point."""
    varied, points, rows = study.varied, study.by_point(), []
    qualities = [quality_columns(point.cells) for point in points]
    noted = [key for key in QUALITY_LEGEND if any(quality.get(key) for quality in qualities)]
    for point, quality in zip(points, qualities, strict=True):
        by_name = {each.measure: each for each in point.estimates}
        values = [clip(show_parameter(point.cells[0].parameters.get(key))) for key in varied]
        means = [_show_with_missing(by_name[name]) if name in by_name else "" for name in measures]
        finished = len(point.cells) - quality["unfinished"]
        rows.append([*values, finished, *(show_quality(quality[key]) for key in noted), *means])
    return [*varied, "n", *noted, *measures], rows


def _show_with_missing(estimate: Estimate) -> str:
    """It names the finished cells that have no value. The unfinished ones have a column."""
    lacking = estimate.missing - estimate.unfinished
    return f"{show_estimate(estimate)} ({lacking:,} missing)".lstrip() if lacking else show_estimate(estimate)


def show_parameter(value: Any) -> str:
    return repr(value) if type(value) in (int, float) else show(value)


def clip(text: str, most_chars: int = _CELL_CHARS) -> str:
    return text if len(text) <= most_chars else text[: most_chars - 1] + "…"
