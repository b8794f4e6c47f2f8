"""Results as a notebook displays them: short, and with every text escaped."""

import html
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import click

from nullspace.displays import DISPLAYS
from nullspace.extras import require_extra
from nullspace.research.measures.taking import Measurer
from nullspace.research.study import Study
from nullspace.runs.asking import Survey
from nullspace.runs.history import History, Transcript
from nullspace.runs.results import Run
from nullspace_actors.errors import BadInput
from nullspace_actors.state.session import SessionState
from nullspace_actors.units import count, dollars
from nullspace_console.rendering import studies
from nullspace_console.rendering.answers import answers_table
from nullspace_console.rendering.labels import clip
from nullspace_console.rendering.status import describe_totals, standing, why
from nullspace_console.rendering.terminal import clock_time, one_line
from nullspace_console.rendering.transcript import transcript
from stores import open_reader

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 20
_MOST_MEASURES = 4
_MOST_PROBLEMS = 5
_NOTE_CHARS = 300
_LINE_CHARS = 2_000


@DISPLAYS.register("run")
def display_run(run: Run) -> str:
    header = ("session", "state", "turns", "messages", "time", "why")
    rows = [(s.name, standing(s), s.turns, s.messages, clock_time(s.t_ms), why(s)) for s in run.sessions]
    return _page(_note(f"{run.db.name}: {describe_totals(run)}"), _table(header, rows), _problems(_of_run(run)))


@DISPLAYS.register("study")
def display_study(study: Study) -> str:
    header, rows = studies.summary_rows(study, studies.rank_measures(study)[:_MOST_MEASURES])
    faults = [f"In {count(cells, 'cell')}, {fault}" for fault, cells in study.faults.items()]
    return _page(
        _note(f"{study.db.name}: {count(len(study.cells), 'cell')}, {describe_totals(study)}"),
        _table(header, rows),
        _note(studies.quality_legend(header)),
        _note('Means, with 95% confidence intervals. research.frame(study, "summary") has every measure.'),
        _problems([*faults, *_of_run(study)]),
    )


@DISPLAYS.register("survey")
def display_survey(survey: Survey) -> str:
    problems = [f"{session} lacks answers: {cause}" for session, cause in survey.unanswered.items()]
    return _page(_verbatim(answers_table(survey.answers)), _note(f"{dollars(survey.spent)} spent"), _problems(problems))


@DISPLAYS.register("transcript")
def display_transcript(stretch: Transcript) -> str:
    text = "\n".join(clip(line, _LINE_CHARS) for line in stretch.lines)
    more = "" if stretch.next_start is None else f"More follows: history.transcript(start={stretch.next_start})"
    return _page(_verbatim(text) if text else _note("The transcript has no lines here."), _note(more))


@DISPLAYS.register("transcript lines")
def read_transcript(history: History, start: int, lines: int | None) -> Transcript:
    end = None if lines is None else start + lines
    with open_reader(history.db) as reader:
        whole = transcript(reader.log(reader.session(history.session)), SessionState())
        chosen = tuple(map(click.unstyle, islice(whole, start, end)))
        return Transcript(chosen, None if next(whole, None) is None else end)


@DISPLAYS.register("figure")
def draw_figure(study: Study, measure: str | None, x: str | None, kind: str | None) -> "Figure":
    require_extra("report", "a figure", "matplotlib", "jinja2")
    from nullspace_console.reports import canvas  # these import Matplotlib
    from nullspace_console.reports.study_figures import first_of_kind, study_figures

    wanted = [] if measure is None else [measure]
    studies.check_measures([study, *study.by_group.values()], wanted)
    if not study.cells:
        raise BadInput(f"{study.db} holds no session")
    with open_reader(study.db) as reader:
        figures = study_figures(Measurer(reader, study.db, ()), study, wanted, x)
        chosen = first_of_kind(figures, kind or ("means" if measure or x else None))
    return canvas.figure(chosen.draw, chosen.size)


def _of_run(run: Run) -> Iterator[str]:
    """What makes a run not `ok`, and what its results should be read with."""
    if run.live:
        yield f"It has {count(len(run.live), 'live session')}, which nullspace.open_worker({str(run.db)!r}) runs."
    if halted := sum(not each.finished for each in run.sessions) - len(run.live):
        yield f"{count(halted, 'session')} did not finish; nullspace.resume({str(run.db)!r}) goes on."
    if any(each.reason == "paid_disabled" for each in run.sessions):
        yield "Entities on paid models took no turns. To let them, give max_spend."
    for change in run.code_changes:
        yield f"Mixed code: {change}"
    for session, last in run.none_executed.items():
        yield f"In {session} no turn was executed; the last was {last}"
    for session in run.none_narrated:
        yield f"In {session} the narrator gave no valid reply."
    for (session, name), error in run.blocked_by_errors.items():
        yield f"In {session}, {name} is blocked by an error: {error}"
    for unmet in run.unmet:
        yield f"In {unmet.session}, expected {unmet.subject}: {unmet.expected}, but got {unmet.actual}"


def _page(*parts: str) -> str:
    # Without these classes, a notebook sets whatever stands between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _text(value: object) -> str:
    return f"{value:,}" if type(value) is int else html.escape(clip(one_line(str(value)), _NOTE_CHARS))


def _note(text: str) -> str:
    return f"<p>{_text(text)}</p>" if text else ""


def _more(left_out: int) -> str:
    return _note(f"… and {left_out:,} more") if left_out > 0 else ""


def _problems(problems: Iterable[str]) -> str:
    listed = list(problems)
    return "".join(map(_note, listed[:_MOST_PROBLEMS])) + _more(len(listed) - _MOST_PROBLEMS)


def _verbatim(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>'


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def line(tag: str, values: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{_text(value)}</{tag}>" for value in values) + "</tr>"

    body = "".join(line("td", row) for row in rows[:_MOST_ROWS])
    return f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>" + _more(len(rows) - _MOST_ROWS)
