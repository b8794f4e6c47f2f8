"""When a session next has anything to do. It is decided from the state alone, so it holds for a stored one too."""

from collections.abc import Iterator

from nullspace_actors.clocks import END_OF_TIME
from nullspace_actors.rules import schedule
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.residents import residents_of
from nullspace_actors.state.session import SessionState


def next_need_ms(scenario: Scenario, state: SessionState) -> int:
    """The session's time of its next turn, resident's run, scripted event or end, unless a command comes first."""
    if state.ended:
        return END_OF_TIME
    until = scenario.until
    if state.turn or until.reached(state, state.now_ms):
        return state.now_ms
    next_scheduled = sorted(scheduled.at_ms for scheduled in scenario.events)[state.scheduled_done :][:1]
    times = [schedule.next_due_ms(state), until.time_ms, *next_scheduled, *_residents_due_ms(state)]
    return min(time for time in times if time is not None)


def _residents_due_ms(state: SessionState) -> Iterator[int | None]:
    for member in residents_of(state).values():
        residency = member.residency
        if residency.run or residency.abandoned:  # an abandoned callback may yet bring a receipt
            yield state.now_ms
        elif state.switch == "ACTIVE" and not member.remote:
            yield residency.due_ms()


def unix_time(started_at: float, t_ms: int) -> float | None:
    return None if t_ms >= END_OF_TIME else started_at + t_ms / 1000
