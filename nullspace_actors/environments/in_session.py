"""An environment inside a session: who plays, who hears, and when a sealed round is revealed."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence

from attrs import frozen

from nullspace_actors.environments.referee import EnvironmentView, Referee, private_copy, read_game
from nullspace_actors.errors import BadInput
from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.history.base import Effect
from nullspace_actors.history.environment import EnvironmentChanged, Move, Moved, OpenRound
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.history.patches import Document
from nullspace_actors.randomness import generator
from nullspace_actors.state.session import COMPUTE, EntityState, SessionState


@frozen
class PendingPlay(Effect):
    """Stands in a turn's effects for a user's `play`, which may hang. The entity runs it under the turn's time-out."""

    run: Callable[[], EnvironmentChanged]


@frozen
class SessionEnvironment:
    """Connects an environment to a session's state. The players are the entities that the session starts with."""

    referee: Referee

    def opening(self, players: Sequence[str], seed: int, session: str) -> Effect:
        try:
            return self.referee.set_up(players, generator(seed, session, "environment", "start"))
        except BadInput:
            raise
        except BaseException as error:
            reraise_if_interruption(error)
            raise BadInput(f"the environment failed to start: {type(error).__name__}: {error}") from error

    def view(self, state: SessionState, entity: EntityState) -> EnvironmentView | None:
        return None if entity.parent else self.referee.view(_for_reading(state), entity.name)

    def hearers(self, state: SessionState, speaker: str) -> set[str] | None:
        """A descendant hears and is heard as its first ancestor is, so that spawning opens no new channel."""
        document, founder = _for_reading(state), state.ancestry(speaker)[-1]
        if (players := self.referee.environment.hearers(read_game(document), founder)) is None:
            return None
        near = {founder, *players}
        if len(state.entities) > len(document["players"]):
            near = {name for name in state.entities if state.ancestry(name)[-1] in near}
        return near - {speaker}

    def affected_by_move(self, state: SessionState, entity: EntityState) -> Collection[str] | None:
        """Whose observation the entity's move can change, unless it ends a sealed round. None means anyone's."""
        document = _for_reading(state)
        if document["asked"] or entity.parent or not self.referee.has_legal_move(document, entity.name):
            return ()
        return self.referee.environment.affected_by(read_game(document), entity.name)

    def awaited(self, state: SessionState) -> set[str] | None:
        """The players without whose next turns the sealed round cannot end. None if no round is open."""
        if not (asked := state.environment["asked"]):
            return None
        missing = (name for name in asked if name not in state.environment["sealed"])
        return {name for name in missing if self._waits_for(state, state.entities[name], "")}

    def move(self, state: SessionState, player: str, move: Move) -> Outcome:
        document = state.environment
        if reason := self.referee.refusal_reason(_for_reading(state), player, move):
            return Refusal(reason)
        if document["asked"] and state.as_observed().environment["plays"] != document["plays"]:
            return Refusal("the round that you saw was played before your move came")
        if not document["asked"]:
            return Moved(move), self._play(state, {player: move})
        return Moved(move, sealed=True), *self._reveal(state, player, {**document["sealed"], player: move})

    def after_other_action(self, state: SessionState, actor: str) -> tuple[Effect, ...]:
        """A turn spent on something else may use up the last missing player's patience."""
        document, cycle = state.environment, state.open_cycle
        if not document["asked"] or (cycle and not cycle.rules.allows("env_act")):
            return ()
        return self._reveal(state, actor, document["sealed"])

    def _reveal(self, state: SessionState, actor: str, moves: Mapping[str, Move]) -> tuple[Effect, ...]:
        for name in state.environment["asked"]:
            if name not in moves and self._waits_for(state, state.entities[name], actor):
                return ()
        return (self._play(state, moves),)

    def _waits_for(self, state: SessionState, player: EntityState, actor: str) -> bool:
        """What the operator has paused is waited for, and so is a player that shares the session's empty account."""
        if player.status == "LEFT":
            return False
        if (patience := self.referee.environment.turns_to_answer()) is None:
            return True
        if player.status in ("SUSPENDED", "STOPPED") or (player.status == "DORMANT" and player.account != COMPUTE):
            return False
        return player.turns + (player.name == actor) - state.part(OpenRound).turns_before[player.name] < patience

    def _play(self, state: SessionState, moves: Mapping[str, Move]) -> Effect:
        document = state.environment
        rng = generator(state.seed, state.random_name, "environment", document["plays"])
        play = functools.partial(self.referee.play, document, moves, rng, format_1=state.format_1)
        is_shipped = type(self.referee.environment).__module__.startswith("nullspace_actors.")
        return play() if is_shipped else PendingPlay(play)


def _for_reading(state: SessionState) -> Document:
    """The document with a copy of the game, so that a method that should only read cannot damage the record."""
    document = state.environment
    if state.game_copy is None or state.game_copy[0] != document["plays"]:
        state.game_copy = document["plays"], private_copy(document)
    return document | state.game_copy[1]
