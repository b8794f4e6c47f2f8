"""Who is woken by speech and artifacts, and how soon. With phases, nobody is.

Waking an entity again changes nothing until it has had a turn. So in a crowd, `state.not_woken` keeps those who have
had one since all were last woken, and only they are visited. An event that could put off others' turns empties it.
"""

from collections.abc import Collection, Iterable

from nullspace_actors.rules.schedule import end_back_off, set_due
from nullspace_actors.state.residents import deliver
from nullspace_actors.state.rows import Message, WakeCause, WakeUp
from nullspace_actors.state.session import EntityState, SessionState


def wake(state: SessionState, entity: EntityState, delay_ms: int, cause: WakeCause) -> None:
    """Ends the entity's back-off and brings its next turn forward, never back."""
    if state.phases:
        return
    end_back_off(entity)
    due_ms, turn = state.now_ms + delay_ms, state.turn
    if turn is not None and turn.entity == entity.name:
        if due_ms >= turn.kept_wake_ms:
            return
        turn.kept_wake_ms = due_ms
    elif due_ms < entity.due_ms and entity.reason is None:
        set_due(state, entity, due_ms)
    else:
        return
    if state.rows is not None:
        state.rows.append(WakeUp(state.now_ms, entity.name, cause, due_ms))


def after_speech(state: SessionState, message: Message) -> dict[str, int]:
    """Wakes all who heard it. Returns those who were addressed or mentioned, with their delay in gaps."""
    gaps = dict.fromkeys(state.directory.mentioned_in(message.text), 2)
    if message.to:
        gaps.update(dict.fromkeys(message.to, 1))
        deliver(state, message)
    gaps.pop(message.sender, None)
    if state.phases:
        return gaps
    entities = state.entities
    if message.audience is None:
        hearers = _all_who_may_wake(state, message.sender, gaps, is_overheard=bool(message.to))
    else:
        hearers = [entities[name] for name in message.audience if name in entities]
    gaps_of_others, now_ms = 0 if message.to else 3, state.now_ms
    for entity in hearers:
        if entity.name == message.sender:
            continue
        gap_count = gaps.get(entity.name, gaps_of_others)
        delay_ms = gap_count * state.wake_gap_ms
        if entity.heartbeat_ms is None:
            if gap_count:  # what it only overhears waits for its next turn
                wake(state, entity, delay_ms, _CAUSES[gap_count])
        elif not gap_count or delay_ms > entity.heartbeat_ms:
            wake(state, entity, entity.heartbeat_ms, "overheard")
        elif entity.waits or state.turn or now_ms + delay_ms < entity.due_ms:  # in a busy room, most are due sooner
            wake(state, entity, delay_ms, _CAUSES[gap_count])
    return gaps


def after_artifact(state: SessionState, author: str) -> None:
    if state.phases:
        return
    for entity in _all_who_may_wake(state, author, (), is_overheard=True):
        if entity.name != author and entity.heartbeat_ms is not None:
            wake(state, entity, entity.heartbeat_ms, "artifact")


def _all_who_may_wake(
    state: SessionState, source: str, singled_out: Collection[str], *, is_overheard: bool
) -> Iterable[EntityState]:
    """In listed order. The caller then wakes all of them but the source."""
    entities = state.entities
    if len(entities) < _CROWD:
        return entities.values()
    names = state.not_woken.get(is_overheard)
    state.not_woken[is_overheard] = {source, state.turn.entity} if state.turn else {source}
    if names is None:
        return entities.values()
    return [entities[name] for name in sorted(names.union(singled_out), key=state.directory.place) if name in entities]


_CROWD = 16
_CAUSES: dict[int, WakeCause] = {1: "addressed", 2: "mentioned", 3: "speech"}
