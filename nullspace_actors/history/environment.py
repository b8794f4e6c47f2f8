"""What a move leaves in the log. Folding it needs none of the environment's code."""

from typing import Any, ClassVar

import orjson
from attrs import Factory, define, evolve, frozen

from nullspace_actors.history.base import Effect, Event, recorded
from nullspace_actors.history.patches import patched
from nullspace_actors.names import ENVIRONMENT
from nullspace_actors.rules import ledger, schedule, wakeups
from nullspace_actors.state.cycles import Phase
from nullspace_actors.state.rows import Happening, Message
from nullspace_actors.state.session import COMPUTE, SessionState

Move = int | str
"""A move in an environment that has no typed moves."""


@define
class OpenRound:
    stored_as: ClassVar[str] = "OpenRound"
    turns_before: dict[str, int] = Factory(dict)  # how many turns each player had had when it was asked

    def excuse_turn(self, player: str) -> None:
        """Keeps a turn on which it was not allowed to move from counting against the round's patience."""
        if player in self.turns_before:
            self.turns_before[player] += 1


@recorded
@frozen
class Moved(Effect):
    kind = "moved"
    move: Any  # a `Move`, or a typed move as data
    sealed: bool = False

    def apply(self, state: SessionState, actor: str) -> None:
        if self.sealed:
            state.environment = patched(state.environment, [[["sealed", actor], self.move]])

    def recollection(self) -> str:
        return f"I played {move_in_words(self.move)}."


@frozen
class Telling:
    """News in prose for some players. It is a private message from the environment."""

    to: tuple[str, ...]
    text: str

    def deliver(self, state: SessionState) -> None:
        state.message_count += 1
        content = self.to, self.text, None, self.to
        message = Message(state.message_count, state.now_ms, ENVIRONMENT, *content, state.round, state.phase)
        state.report(message)
        state.hearing.count_private(self.to)
        for name in self.to:
            inbox = state.entities[name].inbox
            inbox.append(evolve(message, to=(name,), audience=(name,)))  # it does not learn who else was told
            del inbox[: -state.window]


@recorded
@frozen
class EnvironmentChanged(Effect):
    """A change to the game. It wakes those whom the environment names, who may include the mover."""

    kind = "environment"
    patch: list[list[Any]]
    woken: tuple[str, ...] = ()
    news: str | None = None
    told: tuple[Telling, ...] = ()
    removed: tuple[str, ...] = ()
    phases: tuple[Phase, ...] = ()  # if any, they replace the session's
    is_same_round: bool = False  # a sealed round stays open, and its patience runs on

    def apply(self, state: SessionState, actor: str) -> None:
        document = state.environment = patched(state.environment, self.patch)
        if not self.is_same_round:
            state.part(OpenRound).turns_before = {name: state.entities[name].turns for name in document["asked"]}
        if self.news:
            state.report(Happening(state.now_ms, "played", document["kind"], detail=self.news))
        for telling in self.told:
            telling.deliver(state)
        for name in self.removed:
            schedule.remove(state, state.entities[name])
        if self.phases:
            schedule.set_phases(state, self.phases)
        for name in self.woken:
            wakeups.wake(state, state.entities[name], state.wake_gap_ms, "environment")


@recorded
@frozen
class EnvironmentStepped(Event):
    """The game changed with no move, between two cycles: a timer fired, a phase ended or the narrator replied."""

    kind = "environment_stepped"
    effects: tuple[Effect, ...]
    charge: int = 0  # for the narrator's call
    top_up: int = 0

    def apply(self, state: SessionState) -> None:
        state.halt = None
        ledger.charge(state, ENVIRONMENT, COMPUTE, self.charge, self.top_up)
        for effect in self.effects:
            effect.apply(state, ENVIRONMENT)


def move_in_words(move: Any) -> str:
    """A typed move reads as `vote(target="Bo")`."""
    if not isinstance(move, dict):
        return str(move)
    fields = (f"{key}={orjson.dumps(value).decode()}" for key, value in move.items() if key != "action")
    return f"{move['action']}({', '.join(fields)})"
