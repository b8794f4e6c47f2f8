"""When a session next has anything to do. It is decided from the state alone, so it holds for a stored one too."""

from collections.abc import Iterator

from nullspace_actors.clocks import END_OF_TIME
from nullspace_actors.rules import schedule
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.residents import residents_of
from nullspace_actors.state.session import SessionState


def next_need_ms(scenario: Scenario, state: SessionState) -> int:
    """The session's time of its next turn, resident's run, scripted event or end, unless a command comes first."""
    ends_ms = scenario.until.time_ms
    return min(next_activity_ms(scenario, state), END_OF_TIME if state.ended or ends_ms is None else ends_ms)


def next_activity_ms(scenario: Scenario, state: SessionState) -> int:
    """The same, but for the session's time limit, at which nobody acts."""
    if state.ended:
        return END_OF_TIME
    if state.turn or scenario.until.reached(state, state.now_ms):
        return state.now_ms
    next_scheduled = sorted(scheduled.at_ms for scheduled in scenario.events)[state.scheduled_done :][:1]
    times = [schedule.next_due_ms(state), *next_scheduled, *_residents_due_ms(state)]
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
