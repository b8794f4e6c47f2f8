"""Where a session stands, in words. The `state` in its summary is only that of its switch and its entities."""

from nullspace.runs.results import Run
from nullspace_actors.state.summary import SessionSummary
from nullspace_actors.units import count, dollars
from nullspace_console.rendering.terminal import clock_time


def standing(session: SessionSummary) -> str:
    return "FINISHED" if session.finished else "HALTED" if session.detail else session.state


def why(session: SessionSummary) -> str:
    """Why it ended or halted, or else what keeps turns from starting."""
    reason = None if session.reason == "not_active" else session.reason
    if session.finished:
        cause = reason or (session.state.lower() if session.state != "ACTIVE" else None)
        return f"{session.detail} ({cause})" if cause else str(session.detail)
    return "; ".join(filter(None, (reason, session.detail))) or "not finished"


def describe_totals(run: Run) -> str:
    spent, tokens = sum(each.spent for each in run.sessions), sum(run.operator_paid.values())
    totals = f"{count(run.turns, 'turn')}, {count(spent, 'credit')} ({dollars(spent)}) spent"
    return f"{totals}, and {dollars(tokens)} on tokens that the operator pays for" if tokens else totals


def status_line(session: SessionSummary) -> str:
    word = standing(session)
    verb = word.lower() if word in ("FINISHED", "HALTED") else f"is {word}"
    return f"{session.name} {verb} at {clock_time(session.t_ms)}: {why(session)}"
