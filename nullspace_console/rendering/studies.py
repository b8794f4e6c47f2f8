"""A study's measures and parameters as text, for the command line and for reports."""

import json
from collections.abc import Sequence
from typing import Any

from nullspace.research.measures.built_in import BUILT_IN
from nullspace.research.measures.summary import Estimate
from nullspace.research.study import Study
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote

_CELL_CHARS = 40
_USUAL = ("turns", "messages", "silence", "reply_delay", "survival", "spent")


def show(value: Any) -> str:
    """A measure to three figures or so, or a parameter."""
    if type(value) in (int, float):
        return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def show_estimate(estimate: Estimate) -> str:
    has_width = estimate.low is not None and estimate.low != estimate.high
    return show(estimate.mean) + (f" [{show(estimate.low)}, {show(estimate.high)}]" if has_width else "")


def rank_measures(study: Study) -> list[str]:
    """The measures that have a value, the likeliest to matter first: phrases, then those that vary."""
    finished = [cell.measures for cell in study.cells if cell.finished]
    values = {
        name: tuple(each.get(name) for each in finished) for name in dict.fromkeys(e.measure for e in study.summary)
    }
    chances = {each.measure for each in study.summary if each.interval == "wilson"}
    names = [name for name in values if set(values[name]) != {None}]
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
    """A header, and a row for each point."""
    varied, rows = study.varied, []
    for group in study.by_point():
        by_name, cells = {each.measure: each for each in group.estimates}, group.cells
        values = [clip(show_parameter(cells[0].parameters.get(key))) for key in varied]
        rows.append(
            [
                *values,
                sum(cell.finished for cell in cells),
                *(show_estimate(by_name[name]) if name in by_name else "" for name in measures),
            ]
        )
    return [*varied, "n", *measures], rows


def show_parameter(value: Any) -> str:
    return repr(value) if type(value) in (int, float) else show(value)


def clip(text: str, most_chars: int = _CELL_CHARS) -> str:
    return text if len(text) <= most_chars else text[: most_chars - 1] + "…"
