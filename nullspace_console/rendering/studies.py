"""A study's summary and a comparison of two sessions, for people."""

import json
from collections.abc import Sequence
from typing import Any

from nullspace.research.forks.diffs import Difference
from nullspace.research.measures.built_in import BUILT_IN
from nullspace.research.measures.summary import Estimate
from nullspace.research.study import Study
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.units import dollars, quote
from nullspace_console.rendering import terminal
from nullspace_console.rendering.terminal import clock_time, count

_MEASURES_SHOWN = 4
_ROWS_SHOWN = 40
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
    """Those that have a value, the likeliest to matter first: phrases, then those that vary."""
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


def print_summary(study: Study, measures: Sequence[str]) -> None:
    header, rows = summary_rows(study, measures or rank_measures(study)[:_MEASURES_SHOWN])
    _print_table([terminal.one_line(name) for name in header], rows)
    terminal.say("Means, with 95% confidence intervals. `nullspace export --table summary` has every measure.\n")
    finished, spent = sum(cell.finished for cell in study.cells), sum(each.spent for each in study.sessions)
    totals = f"{count(study.turns, 'turn')}, {count(spent, 'credit')} ({dollars(spent)}) spent"
    terminal.say(f"{count(len(study.cells), 'cell')}, {finished:,} finished: {totals}")


def complain_of_cells(study: Study) -> None:
    if failed := study.failed:
        more = f" and {len(failed) - _ROWS_SHOWN:,} more" if len(failed) > _ROWS_SHOWN else ""
        terminal.complain(f"{count(len(failed), 'cell')} failed: {', '.join(failed[:_ROWS_SHOWN])}{more}")
    for fault, cells in list(study.faults.items())[:_ROWS_SHOWN]:
        terminal.complain(f"in {count(cells, 'cell')}, {fault}")
    if troubled := [cell.session for cell in study.cells if cell.finished and cell.measures.get("turns_failed")]:
        terminal.complain(
            f"note: the means include {count(len(troubled), 'cell')} with failed turns, such as {troubled[0]}"
        )


def print_difference(difference: Difference) -> None:
    names, parting = difference.sessions, difference.parting
    names = names if names[0] != names[1] else (f"{names[0]} (first)", f"{names[1]} (second)")
    for name, has_finished in zip(names, difference.finished, strict=True):
        if not has_finished:
            terminal.say(f"{name} has not finished, so its measures are those so far.\n")
    if difference.setup:
        _print_table(
            ["set-up", *names],
            [[key, *(clip(show_parameter(v)) for v in pair)] for key, pair in difference.setup.items()],
        )
        terminal.say()
    if parting is None:
        terminal.say(f"The same happened in both, over {count(difference.shared_turns, 'turn')}.")
    else:
        shared = f"{count(difference.shared_turns, 'turn')}, into cycle {parting.cycle:,}"
        terminal.say(f"They share {shared}, and part at {clock_time(round(parting.t * 1000))}:")
        for name, told in zip(names, parting.told, strict=True):
            terminal.say(terminal.one_line(f"  {name}: {clip(told, 300)}"))
    if difference.measures:
        terminal.say()
        rows = [[name, show(one), show(two), _change(one, two)] for name, (one, two) in difference.measures.items()]
        _print_table(["measure", *names, "change"], rows)
    if difference.entities:
        terminal.say(f"\n{count(len(difference.entities), 'member')} had other measures, which --json lists.")


def _change(one: float | None, two: float | None) -> str:
    return "" if one is None or two is None else ("+" if two > one else "") + show(two - one)


def _print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    terminal.say(terminal.table(header, rows[:_ROWS_SHOWN]))
    if len(rows) > _ROWS_SHOWN:
        terminal.say(f"... and {len(rows) - _ROWS_SHOWN:,} more")
