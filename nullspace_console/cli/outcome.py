"""Printing a run's status, for people and as JSON."""

import json
import shlex
from collections import Counter
from pathlib import Path
from typing import Any

from nullspace.runs.results import Run
from nullspace_actors.scenario.expectations import Unmet
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.summary import SessionSummary
from nullspace_actors.tables.rows import row_as_data
from nullspace_actors.units import dollars
from nullspace_console.rendering import terminal
from nullspace_console.rendering.terminal import clock_time, count

_MOST_LISTED = 20
_REPLAY_HALTS = ("replay_differs", "replay_ended")  # which a resume would only meet again


def print_json(run: Run, **more: object) -> None:
    sessions = [
        row_as_data(each) | {key: list(map(row_as_data, getattr(each, key))) for key in ("entities", "residents")}
        for each in run.sessions
    ]
    data: dict[str, Any] = {"turns": run.turns, "sessions": sessions}
    if run.checked:
        data["expectations"] = {"checked": run.checked, "unmet": list(map(row_as_data, run.unmet))}
    print(json.dumps(data | more), flush=True)


def print_status(run: Run, *, every_session: bool) -> None:
    if len(run.sessions) == 1:
        _print_session(run.sessions[0])
    else:
        _print_sessions(run, every_session)
    if run.max_spend is not None:
        lost = run.counted - sum(each.spent for each in run.sessions)
        loss = f", of which {dollars(lost)} was lost to failed, interrupted or overbilled calls" if lost > 0 else ""
        terminal.say(f"{dollars(run.counted)} of the {dollars(run.max_spend)} spending cap is used{loss}")


def _print_sessions(run: Run, every_session: bool) -> None:
    shown = run.sessions if every_session else run.sessions[: _MOST_LISTED // 2]
    header = ("session", "state", "turns", "time", "compute", "digest", "why")
    rows = [(s.name, s.state, s.turns, clock_time(s.t_ms), s.compute, s.digest[:12], _why(s)) for s in shown]
    terminal.say(terminal.table(header, rows))
    if len(shown) < len(run.sessions):
        terminal.say(f"... and {len(run.sessions) - len(shown):,} more, which `nullspace status` lists")
    _print_tokens(run)
    finished, spent = sum(each.finished for each in run.sessions), sum(each.spent for each in run.sessions)
    sessions = f"{count(len(run.sessions), 'session')}, {finished:,} finished"
    terminal.say(f"{sessions}: {count(run.turns, 'turn')}, {count(spent, 'credit')} ({dollars(spent)}) spent")


def print_problems(run: Run, db: Path, scenario: Scenario | None) -> None:
    for unmet in run.unmet[:_MOST_LISTED]:
        terminal.complain(_describe(unmet, scenario))
    if run.unmet:
        failed = len({(unmet.session, unmet.number) for unmet in run.unmet})
        terminal.complain(f"{failed:,} of {count(run.checked, 'expectation')} failed")
    stuck = [each for each in run.sessions if not each.finished]
    for why, number in Counter(map(_why, stuck)).most_common(_MOST_LISTED):
        terminal.complain(f"{count(number, 'session')} could not go on: {why}")
    if any(each.reason not in _REPLAY_HALTS for each in stuck):
        needs_money = any(each.reason in ("cap_reached", "paid_disabled") for each in stuck)
        terminal.complain(how_to_resume(db) + (" --max-spend TOTAL" if needs_money else ""))
    elif any(each.reason == "paid_disabled" for each in run.sessions):
        terminal.complain("paid_disabled: entities on paid models took no turns; run again with --max-spend AMOUNT")


def how_to_resume(db: Path) -> str:
    return f"To go on: nullspace resume --db {shlex.quote(str(db))}"


def _print_tokens(run: Run) -> None:
    """Each name's use of models, over all sessions."""
    totals: dict[str, Counter[str]] = {}
    for each in (entity for session in run.sessions for entity in session.entities if entity.input_tokens):
        used = {"spent": each.spent, "in": each.input_tokens, "out": each.output_tokens}
        totals.setdefault(each.name, Counter()).update(used)
    if rows := [(name, dollars(used["spent"]), used["in"], used["out"]) for name, used in totals.items()]:
        terminal.say("\n" + terminal.table(("entity", "dollars", "tokens in", "tokens out"), rows) + "\n")


def _print_session(session: SessionSummary) -> None:
    uses_tokens = any(entity.input_tokens or entity.output_tokens for entity in session.entities)
    header = ("entity", "state", "turns", "credits", *(("dollars", "tokens in", "tokens out") * uses_tokens), "why")
    rows = [
        (
            e.name,
            e.state,
            e.turns,
            e.spent,
            *((dollars(e.spent), e.input_tokens, e.output_tokens) * uses_tokens),
            e.reason,
        )
        for e in session.entities
    ]
    columns = None if any(entity.reason for entity in session.entities) else -1
    if rows:
        terminal.say(terminal.table(header[:columns], [row[:columns] for row in rows]) + "\n")
    if session.residents:
        residents = [(r.name, r.state, r.steps, r.decisions, r.spent, r.detail or r.reason) for r in session.residents]
        terminal.say(terminal.table(("resident", "state", "steps", "decisions", "credits", "why"), residents) + "\n")
    terminal.say(terminal.one_line(f"{session.name} is {session.state} at {clock_time(session.t_ms)}: {_why(session)}"))
    counts = f"{count(session.turns, 'turn')}, {count(session.messages, 'message')}"
    terminal.say(f"{counts}; compute {session.compute:,}, treasury {session.treasury:,}; digest {session.digest[:12]}")


def _why(session: SessionSummary) -> str:
    progress = f"finished, {session.detail}" if session.finished else session.detail or "not finished"
    return f"{session.reason}; {progress}" if session.reason else progress


def _describe(unmet: Unmet, scenario: Scenario | None) -> str:
    document = scenario and scenario.document
    place = f"{document.source}:{document.line_of(('expect', unmet.number - 1))}: " if document else ""
    return (
        f"{place}expectation {unmet.number} failed in {unmet.session}: {unmet.subject}\n"
        f"  expected: {unmet.expected}\n  actual:   {unmet.actual}"
    )
