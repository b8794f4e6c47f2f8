"""What one entity could see at some turn, worked out by the code that makes a mind's observation."""

from typing import Any

from attrs import evolve, frozen

from nullspace.live.reading.detail import read_scenario
from nullspace.live.reading.history import StoredHistory
from nullspace_actors.environments.moves import LegalMove
from nullspace_actors.history.turns import TurnStarted
from nullspace_actors.minds.observation import Observation, observe
from nullspace_actors.registry import suggest
from nullspace_actors.sessions.replies import describe_failure
from nullspace_actors.state.rows import ArtifactEntry, Message
from nullspace_actors.state.session import LastTurn, SessionState
from nullspace_actors.units import Credits, quote
from nullspace_actors.validation import setting
from nullspace_console.api.problems import Problem
from nullspace_console.api.reading.artifacts import contents_written
from nullspace_console.api.reading.turns import find_turn
from stores.hosting.listing import ListedRow


@frozen(kw_only=True)
class ObservationQuery:
    entity: str = setting("Whose observation it is.")
    turn: int | None = setting("As this turn began, whoever took it. The default is now.", None, least=1, most=2**62)


@frozen
class ObservedMessage:
    id: int
    t: float
    sender: str
    to: tuple[str, ...]
    text: str
    private: bool = setting("Whether only some could hear it.")
    new: bool = setting("Whether another said it since the entity's last executed turn.")


@frozen
class ObservedText:
    source: str = setting("A file's path, or what was asked of the web.")
    text: str = setting("The file's content, or the web's answer.")


@frozen
class ObservedGame:
    rules: str
    state: Any
    moves: list[str]
    score: float
    sealed: Any = setting("Its own move, while the round waits for others.")


@frozen(kw_only=True)
class EntityObservation:
    entity: str
    t: float
    turn_of: str | None = setting("Who took the turn that was asked for.")
    round: int | None
    phase: str | None
    phase_prompt: str | None
    directive: str
    names: tuple[str, ...]
    actions: tuple[str, ...] = setting("None, if it has no turn to come in the open phase.")
    balance: Credits
    treasury: Credits | None
    last: LastTurn | None
    notes: tuple[str, ...]
    messages: list[ObservedMessage] = setting("Those at hand, oldest first.")
    heard: int = setting("How many messages it could hear in all.")
    unheard: int = setting("How many it could not, since they were private or were said in this `together` cycle.")
    artifacts: list[ArtifactEntry]
    reading: list[ObservedText] = setting("The file or web answer that its last turn asked for.")
    environment: ObservedGame | None
    environment_error: str | None = setting("Why the environment's part is missing, such as a plug-in that is absent.")


def read_observation(history: StoredHistory, listed: ListedRow, query: ObservationQuery) -> EntityObservation:
    state, turn_of = _as_turn_began(history, query.turn) if query.turn else (history.state_at(history.last), None)
    if (entity := state.entities.get(state.find(query.entity) or "")) is None:
        raise Problem(404, f"there was no entity {quote(query.entity)} then; {suggest(query.entity, state.entities)}")
    scenario, error = read_scenario(history.db, listed), None
    try:
        seen = observe(state, entity, state.now_ms, scenario)
    except Exception as failure:  # the environment's
        seen, error = observe(state, entity, state.now_ms, scenario, with_view=False), describe_failure(failure)
    reading = [ObservedText(seen.web.request, seen.web.text)] if seen.web else []
    if entry := entity.reading:
        reading.append(ObservedText(entry.path, contents_written(history.event(entry.seq), entry.path)[-1]))
    takes_part = entity.status != "LEFT" and (not state.open_cycle or entity.name in state.queue)
    if not takes_part and entity.name != turn_of:  # so no mind was shown the phase's prompt and actions
        seen = evolve(seen, actions=(), phase_prompt=None)
    same = ("t", "round", "phase", "phase_prompt", "directive", "names", "actions", "balance", "treasury", "last")
    return EntityObservation(
        **{field: getattr(seen, field) for field in (*same, "notes", "heard")},
        entity=entity.name,
        turn_of=turn_of,
        messages=[_message(each, seen) for each in seen.messages],
        unheard=state.message_count - seen.heard,
        artifacts=list(seen.artifacts.values()),
        reading=reading,
        environment=_game(seen),
        environment_error=error,
    )


def _as_turn_began(history: StoredHistory, number: int) -> tuple[SessionState, str]:
    """The state without whatever landed while the turn was under way, and whose turn it was."""
    turn = find_turn(history, number)
    state = history.state_at(seq := turn["seq"] - 1)
    if state.turn:
        while not isinstance(history.event(seq), TurnStarted):
            seq -= 1
        state = history.state_at(seq)
    state.now_ms = round(turn["t"] * 1000)
    return state, turn["entity"]


def _message(message: Message, seen: Observation) -> ObservedMessage:
    is_private, is_new = message.audience is not None, message in seen.new_messages
    return ObservedMessage(message.id, message.t, message.sender, message.to, message.text, is_private, is_new)


def _game(seen: Observation) -> ObservedGame | None:
    if (view := seen.environment) is None:
        return None
    moves = [move.kind if isinstance(move, LegalMove) else str(move) for move in view.moves]
    return ObservedGame(view.rules, view.state, moves, view.score, view.sealed)
