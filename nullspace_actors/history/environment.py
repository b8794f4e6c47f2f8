"""What a move leaves in the log. Folding it needs none of the environment's code."""

from typing import Any, ClassVar

from attrs import Factory, define, frozen

from nullspace_actors.history.base import Effect, recorded
from nullspace_actors.history.patches import patched
from nullspace_actors.rules import wakeups
from nullspace_actors.state.rows import Happening
from nullspace_actors.state.session import SessionState

Move = int | str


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
    move: Any  # a `Move`, which JSON keeps as it is
    sealed: bool = False

    def apply(self, state: SessionState, actor: str) -> None:
        if self.sealed:
            state.environment = patched(state.environment, [[["sealed", actor], self.move]])

    def recollection(self) -> str:
        return f"I played {self.move}."


@recorded
@frozen
class EnvironmentChanged(Effect):
    """A change to the game. It wakes those whom the environment names, who may include the mover."""

    kind = "environment"
    patch: list[list[Any]]
    woken: tuple[str, ...] = ()
    news: str | None = None

    def apply(self, state: SessionState, actor: str) -> None:
        document = state.environment = patched(state.environment, self.patch)
        state.part(OpenRound).turns_before = {name: state.entities[name].turns for name in document["asked"]}
        if self.news:
            state.report(Happening(state.now_ms, "played", document["kind"], detail=self.news))
        for name in self.woken:
            wakeups.wake(state, state.entities[name], state.wake_gap_ms, "environment")
