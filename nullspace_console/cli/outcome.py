"""Printing a run's status, for people and as JSON."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nullspace.runs.results import Run
from nullspace_actors.scenario.expectations import Unmet
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.summary import EntitySummary, ResidentSummary, SessionSummary
from nullspace_actors.tables.rows import row_as_data
from nullspace_actors.units import dollars
from nullspace_console.cli import going_on
from nullspace_console.rendering import terminal
from nullspace_console.rendering.status import describe_totals, standing, status_line, why
from nullspace_console.rendering.terminal import clock_time, count

_MOST_LISTED = 20
_TOKEN_COLUMNS = ("dollars", "tokens in", "tokens out")


def print_json(run: Run, **more: object) -> None:
    sessions = [
        row_as_data(each) | {key: list(map(row_as_data, getattr(each, key))) for key in ("entities", "residents")}
        for each in run.sessions
    ]
    data: dict[str, Any] = {"turns": run.turns, "sessions": sessions}
    if run.checked:
        data["expectations"] = {"checked": run.checked, "unmet": list(map(row_as_data, run.unmet))}
    if run.code_changes:
        data["code_changes"] = run.code_changes
    print(json.dumps(data | more), flush=True)


def print_status(run: Run, *, every_session: bool) -> None:
    if len(run.sessions) == 1:
        _print_session(run, run.sessions[0])
    else:
        _print_sessions(run, every_session)
    print_store_notes(run)


def print_store_notes(run: Run) -> None:
    """What holds for the whole store: any change of code, and the use of the spending cap."""
    for change in run.code_changes:
        terminal.say(terminal.one_line(f"Mixed code: {change}"))
    if run.max_spend is not None:
        causes = "failed, interrupted or overbilled calls, or spent on extra room to think"
        used, lost = run.counted + run.cut_off, run.lost + run.cut_off
        loss = f", of which {dollars(lost)} was lost to {causes}" if lost else ""
        terminal.say(f"{dollars(used)} of the {dollars(run.max_spend)} spending cap is used{loss}")


def _print_sessions(run: Run, every_session: bool) -> None:
    shown = run.sessions if every_session else run.sessions[: _MOST_LISTED // 2]
    header = ("session", "state", "turns", "time", "compute", "digest", "why")
    rows = [(s.name, standing(s), s.turns, clock_time(s.t_ms), s.compute, s.digest[:12], why(s)) for s in shown]
    terminal.say(terminal.table(header, rows))
    if len(shown) < len(run.sessions):
        terminal.say(f"... and {len(run.sessions) - len(shown):,} more, which `nullspace status` lists")
    _print_tokens(run)
    finished = sum(each.finished for each in run.sessions)
    terminal.say(f"{count(len(run.sessions), 'session')}, {finished:,} finished: {describe_totals(run)}")


def print_problems(run: Run, db: Path, scenario: Scenario | None, max_spend: int | None = None) -> None:
    """`max_spend` is the store's total, if the command's own flag meant something else."""
    for unmet in run.unmet[:_MOST_LISTED]:
        terminal.complain(_describe(unmet, scenario))
    if run.unmet:
        failed = len({(unmet.session, unmet.number) for unmet in run.unmet})
        terminal.complain(f"{failed:,} of {count(run.checked, 'expectation')} failed")
    stuck = [each for each in run.sessions if not each.finished]
    idle = [run.none_executed[each.name] for each in run.sessions if each.finished and each.name in run.none_executed]
    for last, number in Counter(idle).most_common(_MOST_LISTED):
        terminal.complain(terminal.one_line(f"in {count(number, 'session')} no turn was executed; the last was {last}"))
    if run.none_narrated:
        terminal.complain(f"in {count(len(run.none_narrated), 'session')} the narrator gave no valid reply")
    blocked = Counter((name, error) for (_, name), error in run.blocked_by_errors.items())
    for (name, error), number in blocked.most_common(_MOST_LISTED):
        terminal.complain(terminal.one_line(f"in {count(number, 'session')} {name} is blocked by an error: {error}"))
    for cause, number in _count_causes(map(why, stuck)).most_common(_MOST_LISTED):
        terminal.complain(f"{count(number, 'session')} could not go on: {cause}")
    if advice := going_on.after_halt(run, db, max_spend):
        terminal.complain(advice)
    elif any(each.reason == "paid_disabled" for each in run.sessions):
        terminal.complain("paid_disabled: entities on paid models took no turns; run again with --max-spend AMOUNT")


def _count_causes(causes: Iterable[str]) -> Counter[str]:
    """Those that differ only in amounts of money are counted under the first of them."""
    first: dict[str, str] = {}
    return Counter(first.setdefault(re.sub(r"\$[\d.,]+", "$", cause), cause) for cause in causes)


def _cost(run: Run, session: SessionSummary, member: EntitySummary | ResidentSummary) -> int:
    """Its charges, and any tokens of its that the operator paid for."""
    return member.spent + run.operator_paid.get((session.name, member.name), 0)


def _print_tokens(run: Run) -> None:
    """Each name's use of models, over all sessions."""
    totals: dict[str, Counter[str]] = {}
    for session in run.sessions:
        members: list[EntitySummary | ResidentSummary] = [*session.entities, *session.residents]
        for each in members:
            if each.input_tokens:
                used = {"cost": _cost(run, session, each), "in": each.input_tokens, "out": each.output_tokens}
                totals.setdefault(each.name, Counter()).update(used)
    if rows := [(name, dollars(used["cost"]), used["in"], used["out"]) for name, used in totals.items()]:
        terminal.say("\n" + terminal.table(("entity", *_TOKEN_COLUMNS), rows) + "\n")


def _print_session(run: Run, session: SessionSummary) -> None:
    uses_tokens = any(each.input_tokens for each in session.entities) or any(r.input_tokens for r in session.residents)
    money = ("credits", *(_TOKEN_COLUMNS * uses_tokens))

    def spending(member: EntitySummary | ResidentSummary) -> tuple[object, ...]:
        tokens = (dollars(_cost(run, session, member)), member.input_tokens, member.output_tokens)
        return member.spent, *(tokens * uses_tokens)

    def state(entity: EntitySummary) -> str:
        return standing(session) if entity.state == "ACTIVE" and session.detail else entity.state

    header = ("entity", "state", "turns", *money, "why")
    rows = [(e.name, state(e), e.turns, *spending(e), e.reason) for e in session.entities]
    columns = None if any(entity.reason for entity in session.entities) else -1
    if rows:
        terminal.say(terminal.table(header[:columns], [row[:columns] for row in rows]) + "\n")
    if residents := [
        (r.name, r.state, r.steps, r.decisions, *spending(r), r.detail or r.reason) for r in session.residents
    ]:
        terminal.say(terminal.table(("resident", "state", "steps", "decisions", *money, "why"), residents) + "\n")
    terminal.say(terminal.one_line(status_line(session)))
    counts = f"{count(session.turns, 'turn')}, {count(session.messages, 'message')}"
    terminal.say(f"{counts}; compute {session.compute:,}, treasury {session.treasury:,}; digest {session.digest[:12]}")


def _describe(unmet: Unmet, scenario: Scenario | None) -> str:
    document = scenario and scenario.document
    place = f"{document.source}:{document.line_of(('expect', unmet.number - 1))}: " if document else ""
    return (
        f"{place}expectation {unmet.number} failed in {unmet.session}: {unmet.subject}\n"
        f"  expected: {unmet.expected}\n  actual:   {unmet.actual}"
    )
