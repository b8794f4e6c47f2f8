"""An environment inside a session: who plays, who hears, and when a sealed round is revealed."""

import functools
from collections.abc import Callable, Collection, Sequence
from random import Random

from attrs import frozen

from nullspace_actors.environments.game import Game
from nullspace_actors.environments.json_data import copied
from nullspace_actors.environments.moves import TypedMove
from nullspace_actors.environments.referee import EnvironmentView, Referee
from nullspace_actors.errors import BadInput
from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.history.base import Effect
from nullspace_actors.history.environment import EnvironmentChanged, Move, Moved, OpenRound
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.history.patches import Document
from nullspace_actors.randomness import generator
from nullspace_actors.registry import is_shipped
from nullspace_actors.rules import schedule
from nullspace_actors.state.session import COMPUTE, EntityState, SessionState


@frozen
class PendingPlay(Effect):
    """Stands in a turn's effects for a user's `play`, which may hang. The entity runs it under the turn's time-out."""

    run: Callable[[], EnvironmentChanged]


@frozen
class SessionEnvironment:
    """Connects an environment to a session's state. The players are the entities that the session starts with."""

    referee: Referee

    def opening(self, players: Sequence[str], seed: int, session: str) -> EnvironmentChanged:
        try:
            return self.referee.set_up(players, generator(seed, session, "environment", "start"))
        except BadInput:
            raise
        except BaseException as error:
            reraise_if_interruption(error)
            raise BadInput(f"the environment failed to start: {type(error).__name__}: {error}") from error

    def view(self, state: SessionState, entity: EntityState, now_ms: int) -> EnvironmentView | None:
        if entity.parent:
            return None
        game = _for_reading(state)
        moves = self.referee.legal_moves(state.environment, game, entity.name)
        game.t_ms = now_ms
        return self.referee.view(state.environment, game, entity.name, moves)

    def hearers(self, state: SessionState, speaker: str) -> set[str] | None:
        """A descendant hears and is heard as its first ancestor is, so that spawning opens no new channel."""
        document, founder = state.environment, state.ancestry(speaker)[-1]
        if (players := self.referee.environment.hearers(_for_reading(state), founder)) is None:
            return None
        near = {founder, *players}
        if len(state.entities) > len(document["players"]):
            near = {name for name in state.entities if state.ancestry(name)[-1] in near}
        return near - {speaker}

    def affected_by_move(self, state: SessionState, entity: EntityState) -> Collection[str] | None:
        """Whose observation the entity's move can change, unless it ends a sealed round. None means anyone's."""
        document, game = state.environment, _for_reading(state)
        if document["asked"] or entity.parent or not self.referee.legal_moves(document, game, entity.name):
            return ()
        return self.referee.environment.affected_by(game, entity.name)

    def awaited(self, state: SessionState) -> set[str] | None:
        """The players without whose next turns the sealed round cannot end. None if no round is open."""
        if not (asked := state.environment["asked"]):
            return None
        missing = (name for name in asked if name not in state.environment["sealed"])
        return {name for name in missing if self._waits_for(state, state.entities[name], "")}

    def move(self, state: SessionState, player: str, move: Move | TypedMove, now_ms: int) -> Outcome:
        document = state.environment
        if reason := self.referee.refusal_reason(document, _for_reading(state), player, move):
            return Refusal(reason)
        if document["asked"] and state.as_observed().environment["plays"] != document["plays"]:
            return Refusal("the round that you saw was played before your move came")
        stored = copied(move.as_data()) if isinstance(move, TypedMove) else move
        if not document["asked"]:
            return Moved(stored), self._play(state, {player: move}, now_ms)
        return Moved(stored, sealed=True), *self._reveal(state, player, {**document["sealed"], player: stored}, now_ms)

    def after_other_action(self, state: SessionState, actor: str, now_ms: int) -> tuple[Effect, ...]:
        """A turn spent on something else may use up the last missing player's patience."""
        document, cycle = state.environment, state.open_cycle
        if not document["asked"] or (cycle and not cycle.rules.allows("env_act")):
            return ()
        return self._reveal(state, actor, document["sealed"], now_ms)

    def phase_needs_ending(self, state: SessionState) -> bool:
        """Whether a phase has had its last cycle, and the environment's `after_phase` is still to run."""
        document = state.environment
        if state.queue or state.turn or state.phase is None or state.switch != "ACTIVE":
            return False
        if document.get("cycle_followed_up", state.cycle) == state.cycle or document["ended"] is not None:
            return False
        ahead = state.phases_ahead()
        upcoming = state.next_phase(max(state.now_ms, state.next_cycle_ms)) or (ahead[0] if ahead else None)
        return upcoming is None or (upcoming[0], upcoming[1].name) != (state.round, state.phase)

    def due_step(self, state: SessionState, now_ms: int) -> Callable[[], EnvironmentChanged] | None:
        """What the environment has to do now, between two cycles: hear the narrator, end a phase or fire a timer."""
        document = state.environment
        if narrator_request(state):
            return functools.partial(self._narrate_by_script, state, now_ms)
        if self.phase_needs_ending(state):
            position = {"round": state.round, "phase": state.phase, "cycle_followed_up": state.cycle}
            rng = _chance(state, "phase", state.cycle)
            return functools.partial(self.referee.end_phase, document, position, rng, now_ms)
        if (due_ms := schedule.next_timer_ms(state)) > now_ms:
            return None
        name = next(name for name, at_ms in document["timers"].items() if at_ms == due_ms)
        rng = _chance(state, "timer", name, due_ms)
        return functools.partial(self.referee.fire_timer, document, name, rng, now_ms)

    def narrated(
        self, state: SessionState, narration: object, rejection: str | None, now_ms: int
    ) -> EnvironmentChanged:
        rng = _chance(state, "narration", state.environment["narrator_request"]["number"])
        return self.referee.narrated(state.environment, narration, rejection, rng, now_ms)

    def _narrate_by_script(self, state: SessionState, now_ms: int) -> EnvironmentChanged:
        rng = _chance(state, "script", state.environment["narrator_request"]["number"])
        narration = self.referee.environment.scripted_narration(Game(state.environment, now_ms), rng)
        return self.narrated(state, narration, None, now_ms)

    @functools.cached_property
    def is_shipped(self) -> bool:
        """Whether its code is known not to hang, and so needs no thread."""
        return is_shipped(type(self.referee.environment))

    def _reveal(self, state: SessionState, actor: str, moves: Document, now_ms: int) -> tuple[Effect, ...]:
        for name in state.environment["asked"]:
            if name not in moves and self._waits_for(state, state.entities[name], actor):
                return ()
        return (self._play(state, moves, now_ms),)

    def _waits_for(self, state: SessionState, player: EntityState, actor: str) -> bool:
        """What the operator has paused is waited for, and so is a player that shares the session's empty account."""
        if player.status == "LEFT":
            return False
        if (patience := self.referee.environment.turns_to_answer()) is None:
            return True
        if player.status in ("SUSPENDED", "STOPPED") or (player.status == "DORMANT" and player.account != COMPUTE):
            return False
        return player.turns + (player.name == actor) - state.part(OpenRound).turns_before[player.name] < patience

    def _play(self, state: SessionState, moves: Document, now_ms: int) -> Effect:
        document = state.environment
        rng = _chance(state, document["plays"])
        play = functools.partial(self.referee.play, document, moves, rng, now_ms, format_1=state.format_1)
        return play() if self.is_shipped else PendingPlay(play)


def narrator_request(state: SessionState) -> Document | None:
    """What the narrator has to answer now. It waits for the end of a cycle."""
    if state.queue or state.turn or state.switch != "ACTIVE" or state.environment["ended"] is not None:
        return None
    return state.environment.get("narrator_request")


def _chance(state: SessionState, *purpose: str | int) -> Random:
    return generator(state.seed, state.random_name, "environment", *purpose)


def _for_reading(state: SessionState) -> Game:
    """The game as copies, so that a method that should only read cannot damage the record."""
    return Game(state.environment, None, state.game_copies)
