"""What the author of an environment writes, and what the runtime hands over."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from random import Random
from typing import Any

import attrs

from nullspace_actors.history.environment import Move
from nullspace_actors.registry import Registry
from nullspace_actors.validation import setting


@attrs.define
class Game:
    """All that an environment knows, as JSON data. Moves that are still sealed are never in it.

    `start` and `play` get a private copy to change, and the runtime records the difference. The other methods
    only read.
    """

    players: list[str]
    state: dict[str, Any]
    scores: dict[str, float]
    measures: dict[str, float]
    """Outcomes of the whole session, for expectations and sweeps."""
    ended: str | None = None
    asked: list[str] = attrs.Factory(list)
    woken: list[str] = attrs.Factory(list)
    news: str | None = None
    round: int | None = None
    """With `phase`, where the scenario's `phases` stand. None without them, and in `start`."""
    phase: str | None = None
    missed: int = 0
    """In `play`: how many moves were asked for and not made, those of this round included."""
    format_1: bool = False
    """Whether the session began in release 0.1.0. A shipped game then treats a missed move as that release did."""

    def ask(self, players: Iterable[str]) -> None:
        """Wake these players for a sealed round. `play` gets their moves together, once all are in."""
        self.asked = sorted(players) if isinstance(players, set | frozenset) else list(dict.fromkeys(players))
        self.wake(self.asked)

    def wake(self, players: Iterable[str]) -> None:
        self.woken.extend(players)

    def narrate(self, text: str) -> None:
        """Add to the transcript. No entity sees it."""
        self.news = f"{self.news}; {text}" if self.news else text

    def end(self, reason: str) -> None:
        """Finish the game, and with it the session."""
        self.ended = reason


class Environment(ABC):
    """The rules of a world. Subclass it as a frozen attrs class, whose fields are its options in a scenario.

    An instance is shared by sessions and is built anew on resume, so whatever changes belongs in the `Game`,
    and all chance comes from `rng`.
    """

    @abstractmethod
    def rules(self) -> str:
        """The explanation that a model gets with every prompt."""

    @abstractmethod
    def start(self, game: Game, rng: Random) -> None:
        """Set the game up. Raise `BadInput` if the options do not suit the players."""

    @abstractmethod
    def view(self, game: Game, player: str) -> Mapping[str, Any]:
        """What this player may know, as JSON data."""

    @abstractmethod
    def moves(self, game: Game, player: str) -> Sequence[Move]:
        """The legal moves; none if the player cannot move now."""

    @abstractmethod
    def play(self, game: Game, moves: Mapping[str, Move], rng: Random) -> None:
        """Apply legal moves: one player's, or those of a whole sealed round in the order of asking."""

    def hearers(self, game: Game, speaker: str) -> Collection[str] | None:
        """Who can hear this player now. None means everyone."""
        return None

    def affected_by(self, game: Game, player: str) -> Collection[str] | None:
        """Whose view, moves or hearing this player's next move can change, outside a sealed round.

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
    modules=[f"nullspace_actors.games.{name}" for name in ("dilemma", "fishery", "maze", "naming", "network")],
    group="nullspace.environments",
)
environment = ENVIRONMENTS.register
