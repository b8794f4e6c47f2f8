"""The one way in which events become state: live, on restore and in every export."""

from collections.abc import Iterable
from hashlib import sha256

import attrs
import orjson

from nullspace_actors.history.base import Event
from nullspace_actors.history.codec import decode
from nullspace_actors.history.effects import Said, Wrote
from nullspace_actors.history.events import PersonSpoke, ScheduledCommandDone
from nullspace_actors.history.residents import DecisionCharged, Published, ResidencyChanged
from nullspace_actors.history.turns import TurnEnded, TurnStarted
from nullspace_actors.state.rows import LiveMessage, Message
from nullspace_actors.state.serialization import converter, to_json
from nullspace_actors.state.session import SessionState

_PUT_OFF_NOBODY = {PersonSpoke, Published, ScheduledCommandDone, ResidencyChanged, DecisionCharged}


def apply(state: SessionState, event: Event, body: bytes) -> None:
    """Folds one event into the state. The digest chains `body`, its stored form, so it can go on from a snapshot."""
    state.seq += 1
    state.now_ms = event.t_ms
    if event.historic:
        state.digest = chain(state.digest, body)
    if state.not_woken:
        _keep_track_of_waking(state, event)
    event.apply(state)
    if state.not_woken:
        _keep_track_of_waking(state, event)


def _keep_track_of_waking(state: SessionState, event: Event) -> None:
    """Notes whose next turn the event may put off. If that could be anyone's, the notes are dropped."""
    if type(event) is TurnStarted or (type(event) is TurnEnded and _only_talks_or_writes(event)):
        for names in state.not_woken.values():
            names.add(event.entity)
    elif type(event) not in _PUT_OFF_NOBODY:
        state.not_woken.clear()


def _only_talks_or_writes(turn: TurnEnded) -> bool:
    return all(type(effect) in (Said, Wrote) for effect in turn.effects)


def apply_for_messages(state: SessionState, event: Event, body: bytes) -> list[LiveMessage]:
    """Folds one event into the state, and gives the messages that it brought about."""
    rows = state.rows = []
    apply(state, event, body)
    state.rows = None
    return [_as_live(state, row) for row in rows if type(row) is Message]


def _as_live(state: SessionState, message: Message) -> LiveMessage:
    entity = state.entities.get(message.sender)
    return LiveMessage(*attrs.astuple(message, recurse=False), seen=entity.seen if entity else message.id - 1)


def chain(digest: str, body: bytes) -> str:
    return sha256(digest.encode() + body).hexdigest()


def snapshot(state: SessionState) -> bytes:
    return to_json(state)


def restore(saved: bytes | None, later: Iterable[bytes]) -> SessionState:
    """The state after a snapshot, if there is one, and the events that followed it."""
    state = converter.structure(orjson.loads(saved), SessionState) if saved else SessionState()
    for body in later:
        apply(state, decode(body), body)
    return state
