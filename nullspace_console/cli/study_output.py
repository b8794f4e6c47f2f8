"""Printing a study's summary, and a comparison of two sessions."""

from collections.abc import Sequence

from nullspace.research.forks.diffs import Difference
from nullspace.research.study import Study
from nullspace_console.cli import outcome
from nullspace_console.rendering import terminal
from nullspace_console.rendering.labels import clip, show_parameter
from nullspace_console.rendering.status import describe_totals
from nullspace_console.rendering.studies import (
    contrast_rows,
    describe_session_quality,
    quality_legend,
    rank_group_measures,
    rank_measures,
    rows_by_group,
    show,
    summary_rows,
)
from nullspace_console.rendering.terminal import clock_time, count

_MEASURES_SHOWN = 4
_ROWS_SHOWN = 40


def print_summary(study: Study, measures: Sequence[str], *, by_group: bool = False) -> None:
    by_group = by_group and bool(study.by_group)
    shown = measures or (rank_group_measures if by_group else rank_measures)(study)[:_MEASURES_SHOWN]
    header, rows = rows_by_group(study, shown, summary_rows) if by_group else summary_rows(study, shown)
    _print_table([terminal.one_line(name) for name in header], rows)
    if legend := quality_legend(header):
        terminal.say(legend)
    cases = f" over {len(study.cases):,} cases" if len(study.cases) > 1 else ""
    terminal.say(
        f"Means{cases}, with 95% confidence intervals. `nullspace export --table summary` has every measure.\n"
    )
    header, rows = rows_by_group(study, shown, contrast_rows) if by_group else contrast_rows(study, shown)
    if rows:
        _print_table([terminal.one_line(name) for name in header], rows)
        kind = "Paired differences" if study.paired else "Differences"
        terminal.say(f"{kind}, with 95% confidence intervals. `nullspace export --table contrasts` has them all.\n")
    finished = sum(cell.finished for cell in study.cells)
    terminal.say(f"{count(len(study.cells), 'cell')}, {finished:,} finished: {describe_totals(study)}")
    outcome.print_store_notes(study)


def print_problems(study: Study) -> None:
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
    for name, quality in zip(names, difference.quality, strict=True):
        if notes := describe_session_quality(quality):
            terminal.say(f"{name}: {notes}.\n")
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
        place = f", in phase {terminal.one_line(parting.phase)} of round {parting.round}" if parting.phase else ""
        terminal.say(f"They share {shared}, and part at {clock_time(round(parting.t * 1000))}{place}:")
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
