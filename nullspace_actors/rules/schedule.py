"""Cycles and heartbeats. An entity that takes no turns for now is due at the end of time."""

from typing import NamedTuple

from nullspace_actors.clocks import END_OF_TIME
from nullspace_actors.randomness import shuffled
from nullspace_actors.state.session import EntityState, EntityStatus, SessionState

MOST_DOUBLINGS = 4
IDLE_ACTIONS = ("wait", "rest")
"""These lengthen the heartbeat. A log is folded without the action classes, so it knows them by name."""


class TurnToken(NamedTuple):
    """The right to take one turn. On the turn that opens a cycle, `followers` is the rest of its order."""

    entity: str
    cycle: int
    followers: tuple[str, ...] = ()

    def passed_on(self) -> "TurnToken | None":
        """The token that opens the cycle instead, when the gate has refused this one."""
        return TurnToken(self.followers[0], self.cycle, self.followers[1:]) if self.followers else None


def next_due_ms(state: SessionState) -> int:
    if state.switch != "ACTIVE":
        return END_OF_TIME
    if state.queue:
        return state.now_ms
    return min([entity.due_ms for entity in state.entities.values()], default=END_OF_TIME)


def next_token(state: SessionState, now_ms: int) -> TurnToken | None:
    """The next turn, if one is due. A cycle begins with its first turn, so one with no turn is not counted."""
    if state.switch != "ACTIVE":
        return None
    if state.queue:
        return TurnToken(state.queue[0], state.cycle)
    due = [entity.name for entity in state.entities.values() if entity.due_ms <= now_ms]
    if not due:
        return None
    first, *followers = shuffled(due, state.seed, state.name, state.cycle + 1) if len(due) > 1 else due
    return TurnToken(first, state.cycle + 1, tuple(followers))


def take_slot(state: SessionState, name: str, cycle: int, followers: tuple[str, ...]) -> None:
    if cycle == state.cycle:
        state.queue.remove(name)
    else:
        state.cycle, state.queue = cycle, list(followers)
    entity = state.entities[name]
    state.halt, entity.reason, entity.refused_outside = None, None, False


def schedule_next_turn(entity: EntityState, now_ms: int, idled: bool, kept_wake_ms: int) -> None:
    """Sets the next turn. Earlier wake-ups are consumed; one that came during the turn is kept."""
    entity.waits = min(entity.waits + 1, MOST_DOUBLINGS) if idled else 0
    if entity.status == "ACTIVE":
        entity.due_ms = min(now_ms + (entity.heartbeat_ms << entity.waits), kept_wake_ms)
    if kept_wake_ms != END_OF_TIME:
        entity.waits = 0


def deactivate(state: SessionState, entity: EntityState, status: EntityStatus, reason: str) -> None:
    entity.status, entity.reason, entity.due_ms = status, reason, END_OF_TIME
    entity.refused_outside = False
    if entity.name in state.queue:
        state.queue.remove(entity.name)


def reactivate(state: SessionState, entity: EntityState) -> None:
    entity.status, entity.reason, entity.due_ms = "ACTIVE", None, state.now_ms
    entity.refused_outside = False
