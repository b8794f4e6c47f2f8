"""What the author of an environment writes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, TypeVar

import attrs

from nullspace_actors.environments.game import Game
from nullspace_actors.environments.moves import TypedMove
from nullspace_actors.registry import Registry
from nullspace_actors.validation import setting


class Environment(ABC):
    """The rules of a world. Subclass it as a frozen attrs class, whose fields are its options in a scenario.

    An instance is shared by sessions and is built anew on resume, so whatever changes belongs in the `Game`,
    and all chance comes from `rng`.
    """

    move_types: ClassVar[Sequence[type[TypedMove]]] = ()
    """Its typed moves. Without any, a move is text or a whole number."""
    narration: ClassVar[type | None] = None
    """If it has a narrator, the attrs class of the narrator's replies."""

    @abstractmethod
    def rules(self) -> str:
        """The explanation that a model gets with every prompt."""

    @abstractmethod
    def start(self, game: Game, rng: Random) -> None:
        """Set the game up. Raise `BadInput` if the options do not suit the players."""

    @abstractmethod
    def view(self, game: Game, player: str) -> Mapping[str, Any] | str:
        """What this player may know, as JSON data or in prose."""

    @abstractmethod
    def moves(self, game: Game, player: str) -> Sequence[Any]:
        """The legal moves; none if the player cannot move now. A typed one is its class, or `Class.where(...)`."""

    @abstractmethod
    def play(self, game: Game, moves: Mapping[str, Any], rng: Random) -> None:
        """Apply legal moves: one player's, or those of a whole sealed round in the order of asking."""

    def refusal(self, game: Game, player: str, move: Any) -> str | None:
        """Why a move that `moves` allows cannot be made after all. The player is shown the reason."""
        return None

    def on_timer(self, game: Game, name: str, rng: Random) -> None:
        """Change the game when a timer fires."""
        raise NotImplementedError("an environment that sets a timer needs an `on_timer`")

    def after_phase(self, game: Game, rng: Random) -> None:  # noqa: B027
        """Change the game after the last cycle of `game.phase`."""

    def on_narration(self, game: Game, narration: Any, rng: Random) -> None:
        """Change the game by the narrator's reply, which is None if it gave no valid one."""
        raise NotImplementedError("an environment that asks its narrator needs an `on_narration`")

    def scripted_narration(self, game: Game, rng: Random) -> Any:
        """The reply that stands in for the narrator's, in a scenario that names no model for it."""
        raise NotImplementedError("this environment needs a model: give the scenario a `narrator`")

    def hearers(self, game: Game, speaker: str) -> Collection[str] | None:
        """Who can hear this player now. None means everyone."""
        return None

    def affected_by(self, game: Game, player: str) -> Collection[str] | None:
        """Whose view, moves or hearing this player's next move can change outside a sealed round, or who is told of it.

        The others' model calls need not wait for it. None means anyone's, or that the move could end the game.
        """
        return None

    def has_fixed_influence(self) -> bool:
        """Whether `hearers` and `affected_by` stay as they start, and its moves are either all sealed or none."""
        return False

    def most_rounds(self) -> int | None:
        """For a game of sealed rounds that each ask every player: how many it can have. None for any other."""
        return None

    def turns_to_answer(self) -> int | None:
        """How many of its turns a player may take without moving, before a round goes on without it. None: any."""
        return None


@attrs.frozen(kw_only=True)
class RoundGame(Environment):
    """An environment whose sealed rounds a silent or dormant player cannot hold up for ever."""

    patience: int = setting("Turns that a player may take without moving, before the round goes on.", 10, least=1)

    def turns_to_answer(self) -> int:
        return self.patience


ENVIRONMENTS: Registry[type[Environment]] = Registry(
    "environment",
    modules=[
        f"nullspace_actors.games.{name}"
        for name in ("dilemma", "feed", "fishery", "maze", "naming", "network", "story", "town", "werewolf")
    ],
    group="nullspace.environments",
)
_EnvironmentClass = TypeVar("_EnvironmentClass", bound=type[Environment])


def environment(name: str) -> Callable[[_EnvironmentClass], _EnvironmentClass]:
    """A decorator that registers a subclass of `Environment` under the name that scenarios use for it."""
    return ENVIRONMENTS.register(name)
