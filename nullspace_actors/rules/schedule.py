"""Cycles, heartbeats and phases. An entity that takes no turns for now is due at the end of time.

A shuffled cycle of heartbeats begins with its first turn. Any other is opened by an event before its first turn, so
that `state.queue` is whole and the start of the cycle is a point in the log.
"""

from copy import deepcopy
from typing import NamedTuple

from nullspace_actors.clocks import END_OF_TIME
from nullspace_actors.randomness import shuffled
from nullspace_actors.state.cycles import CycleRules, CycleStart, OpenCycle, Phase, Progress
from nullspace_actors.state.due_index import DueIndex
from nullspace_actors.state.session import TREASURY, EntityState, EntityStatus, SessionState

_CROWD = 64  # among fewer, visiting everyone is quicker than an index
MOST_DOUBLINGS = 4
RETRY_DELAYS_MS = (2_000, 10_000, 60_000, 600_000)
"""For an entity with no heartbeat, the time from each turn that failed or was rejected to its next try."""
MOST_TRIES = len(RETRY_DELAYS_MS) + 1
OUTAGE_DELAYS_MS = tuple(1_200_000 << doublings for doublings in range(6))
"""The same for the tries after those, which it gets only while a cause outside the session fails its turns."""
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


class NextCycle(NamedTuple):
    members: tuple[str, ...]  # in the order of their turns
    rules: CycleRules
    round: int | None = None
    phase: str | None = None


def next_due_ms(state: SessionState) -> int:
    if state.switch != "ACTIVE":
        return END_OF_TIME
    if state.queue:
        return state.now_ms
    if state.phases:
        return min(_next_phase_ms(state), next_timer_ms(state))
    if index := _index_of_crowd(state):
        return min(next_timer_ms(state), index.soonest_ms())
    return min([next_timer_ms(state), *(entity.due_ms for entity in state.entities.values())])


def set_due(state: SessionState, entity: EntityState, due_ms: int) -> None:
    """Sets the time of its next turn. Only `END_OF_TIME` may be set in any other way."""
    entity.due_ms = due_ms
    if state.due_index:
        state.due_index.note(entity)


def _due_at(state: SessionState, now_ms: int) -> list[str]:
    """In listed order."""
    if index := _index_of_crowd(state):
        return index.due_at(now_ms)
    return [entity.name for entity in state.entities.values() if entity.due_ms <= now_ms]


def _index_of_crowd(state: SessionState) -> DueIndex | None:
    """It is made on first use, so a log is read without it."""
    if state.due_index is None and len(state.entities) >= _CROWD:
        state.due_index = DueIndex(state.entities.values())
    return state.due_index


def next_timer_ms(state: SessionState) -> int:
    """When the environment's next timer fires. It waits for the end of a cycle, and while no entity can act."""
    timers = state.environment.get("timers")
    if not timers or state.queue or state.turn or state.switch != "ACTIVE":
        return END_OF_TIME
    if not any(entity.available_ms < END_OF_TIME for entity in state.entities.values()):
        return END_OF_TIME
    if state.soonest_timer is None or state.soonest_timer[0] is not timers:  # each change replaces the mapping
        state.soonest_timer = timers, min(timers.values())
    return state.soonest_timer[1]


def set_phases(state: SessionState, phases: tuple[Phase, ...]) -> None:
    state.phases = phases
    for entity in state.entities.values():
        if phases and entity.reason is None:
            entity.due_ms = END_OF_TIME


def _next_phase_ms(state: SessionState) -> int:
    if state.next_phase(state.next_cycle_ms):
        return state.next_cycle_ms
    members = (member for _, phase in state.phases_ahead() for member in state.members_of(phase))
    return min((member.available_ms for member in members), default=END_OF_TIME)


def next_cycle(state: SessionState, now_ms: int) -> NextCycle | None:
    """The cycle that an event must open now, if there is one."""
    if state.queue or not (state.phases or state.order != "shuffled") or state.turn or state.switch != "ACTIVE":
        return None
    if not state.phases:
        due = _due_at(state, now_ms)
        rules = CycleRules(state.order)
        return NextCycle(_in_order(state, due, rules), rules) if due else None
    if now_ms < state.next_cycle_ms or (upcoming := state.next_phase(now_ms)) is None:
        return None
    number, phase = upcoming
    members = [member.name for member in state.members_of(phase) if member.available_ms <= now_ms]
    return NextCycle(_in_order(state, members, phase.rules), phase.rules, number, phase.name)


def _in_order(state: SessionState, members: list[str], rules: CycleRules) -> tuple[str, ...]:
    return in_order(members, rules, state.seed, state.random_name, state.cycle + 1)


def in_order(members: list[str], rules: CycleRules, seed: int, session: str, cycle: int) -> tuple[str, ...]:
    """The order in which these members take their turns in that cycle."""
    return tuple(members if rules.order == "listed" else shuffled(members, seed, session, cycle))


def has_had_rounds(state: SessionState, rounds: int, now_ms: int) -> bool:
    """Whether, between two cycles, none of the first so many rounds has a cycle to come."""
    # While nobody can act, no phase is passed over: the session waits.
    upcoming = state.next_phase(max(now_ms, state.next_cycle_ms)) or next(iter(state.phases_ahead()), None)
    return upcoming is None or upcoming[0] > rounds


def open_cycle(state: SessionState, number: int, cycle: NextCycle) -> None:
    before = Progress(state.turns, state.round, state.phase, state.phase_cycles)
    is_same_phase = (cycle.round, cycle.phase) == (state.round, state.phase)
    state.phase_cycles = state.phase_cycles + 1 if is_same_phase else 1
    state.cycle, state.round, state.phase, state.queue = number, cycle.round, cycle.phase, list(cycle.members)
    entities = [state.entities[name] for name in cycle.members]
    for entity in entities:
        entity.due_ms, entity.reason, entity.refused_outside = END_OF_TIME, None, False
    start = _cycle_start(state, entities) if cycle.rules.order == "together" else None
    state.cycle_seq = state.seq
    state.open_cycle = OpenCycle(cycle.rules, before, start)


def _close_cycle(state: SessionState, cycle: OpenCycle) -> None:
    """One with no turn is not counted, so a session that runs out of compute does not use up its rounds."""
    state.open_cycle, before = None, cycle.before
    if state.turns == before.turns:
        state.cycle -= 1
        state.round, state.phase, state.phase_cycles = before.round, before.phase, before.phase_cycles


def _cycle_start(state: SessionState, members: list[EntityState]) -> CycleStart:
    return CycleStart(
        t_ms=state.now_ms,
        seq=state.seq,
        name_count=len(state.known),
        entity_count=len(state.entities),
        message_count=state.message_count,
        messages=state.messages,
        hearing=deepcopy(state.hearing),
        artifacts=state.artifacts,
        environment=state.environment,
        treasury=state.balances[TREASURY],
        balances={member.name: state.balances[member.account] for member in members},
        inboxes={member.name: tuple(member.inbox) for member in members if member.inbox},
    )


def end_turn_in_cycle(state: SessionState, cycle: OpenCycle, entity: EntityState, rejected: bool) -> None:
    """Gives a rejected turn its next attempt, and closes the cycle after its last turn."""
    state.next_cycle_ms = state.now_ms + cycle.rules.every_ms
    if state.phases and entity.reason is None:
        entity.due_ms = END_OF_TIME
    if rejected and entity.status == "ACTIVE":
        cycle.rejections[entity.name] = cycle.rejections.get(entity.name, 0) + 1
        if cycle.rejections[entity.name] < cycle.rules.attempts:
            # In a `together` cycle it goes last, so that the calls of all who try again can overlap.
            state.queue.insert(len(state.queue) if cycle.start else 0, entity.name)
    if not state.queue:
        _close_cycle(state, cycle)


def next_token(state: SessionState, now_ms: int) -> TurnToken | None:
    """The next turn, if one is due. A cycle begins with its first turn, so one with no turn is not counted."""
    if state.switch != "ACTIVE":
        return None
    if state.queue:
        return TurnToken(state.queue[0], state.cycle)
    if state.phases or state.order != "shuffled":
        return None  # until `next_cycle` has been opened
    due = _due_at(state, now_ms)
    if not due:
        return None
    first, *followers = shuffled(due, state.seed, state.random_name, state.cycle + 1) if len(due) > 1 else due
    return TurnToken(first, state.cycle + 1, tuple(followers))


def take_slot(state: SessionState, name: str, cycle: int, followers: tuple[str, ...]) -> None:
    if cycle == state.cycle:
        state.queue.remove(name)
    else:
        state.cycle, state.queue, state.cycle_seq = cycle, list(followers), state.seq - 1
    entity = state.entities[name]
    state.halt, entity.reason, entity.refused_outside = None, None, False


def schedule_next_turn(
    state: SessionState, entity: EntityState, now_ms: int, executed: str | None, kept_wake_ms: int, excused: bool
) -> None:
    """Sets the next turn. Earlier wake-ups are consumed; one that came during the turn is kept.

    `executed` is the turn's action, or None if it failed or was rejected. `excused` is as in `TurnEnded`.
    """
    if entity.heartbeat_ms is None:
        left = 0 if executed else max(entity.tries_left - 1, 0)
        left = entity.tries_left = left if excused or left > len(OUTAGE_DELAYS_MS) else 0
        due_ms = now_ms + (RETRY_DELAYS_MS + OUTAGE_DELAYS_MS)[-left] if left else END_OF_TIME
    else:
        entity.waits = min(entity.waits + 1, MOST_DOUBLINGS) if executed in IDLE_ACTIONS else 0
        due_ms = now_ms + (entity.heartbeat_ms << entity.waits)
    if entity.status == "ACTIVE":
        set_due(state, entity, min(due_ms, kept_wake_ms))
    if kept_wake_ms != END_OF_TIME:
        end_back_off(entity)


def end_back_off(entity: EntityState) -> None:
    """Gives it back its base interval or, if it has no heartbeat, all its tries."""
    entity.waits = 0
    if entity.heartbeat_ms is None:
        entity.tries_left = MOST_TRIES + len(OUTAGE_DELAYS_MS)


def deactivate(state: SessionState, entity: EntityState, status: EntityStatus, reason: str) -> None:
    entity.status, entity.reason, entity.due_ms = status, reason, END_OF_TIME
    entity.refused_outside = False
    state.may_have_dormant |= status == "DORMANT"
    if status != "LEFT" and entity.name in state.queue:  # it leaves on its own turn, so it is in no queue
        state.queue.remove(entity.name)
        if state.open_cycle and not state.queue and not state.turn:
            _close_cycle(state, state.open_cycle)


def remove(state: SessionState, entity: EntityState) -> None:
    """Takes a player out at its environment's word, as a turn ends or between cycles."""
    if entity.status == "LEFT":
        return
    deactivate(state, entity, "LEFT", "removed")
    state.left += 1
    if entity.name in state.queue:
        state.queue.remove(entity.name)


def reactivate(state: SessionState, entity: EntityState) -> None:
    """Lets it take turns again. With no heartbeat, it is due only if it has a wake-up still to act on."""
    entity.status, entity.reason, entity.refused_outside = "ACTIVE", None, False
    is_acting = state.turn is not None and state.turn.entity == entity.name
    has_cause = entity.heartbeat_ms is not None or (entity.tries_left and not is_acting)
    set_due(state, entity, state.now_ms if has_cause and not state.phases else END_OF_TIME)
