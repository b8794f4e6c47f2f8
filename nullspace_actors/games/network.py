"""A social network: no moves and no end, only a limit on who hears whom."""

import math
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any, Literal

import attrs

from nullspace_actors.environments.game import Game
from nullspace_actors.environments.protocol import Environment, environment
from nullspace_actors.errors import BadInput
from nullspace_actors.history.environment import Move
from nullspace_actors.validation import setting


@environment("network")
@attrs.frozen(kw_only=True)
class Network(Environment):
    shape: Literal["ring", "grid", "star", "none"] | None = setting("A ring, unless there are `links`.", None)
    links: dict[str, tuple[str, ...]] = setting("Who is linked to whom, both ways.", attrs.Factory(dict))
    shortcuts: int = setting("Further links between strangers, drawn from the seed.", 0, least=0, most=100_000)

    def rules(self) -> str:
        return "Only your neighbours hear what you say, and you hear only them."

    def start(self, game: Game, rng: Random) -> None:
        players = game.players
        neighbours: dict[str, dict[str, None]] = {name: {} for name in players}

        def link(one: str, other: str) -> None:
            for name in one, other:
                if name not in neighbours:
                    raise BadInput(f"`links` names {name!r}, who is not an entity")
            if one != other:
                neighbours[one][other] = neighbours[other][one] = None

        shape = self.shape or ("none" if self.links else "ring")
        for first, second in _shape_links(shape, len(players)):
            link(players[first], players[second])
        for one, others in self.links.items():
            for other in others:
                link(one, other)
        room = math.comb(len(players), 2) - sum(map(len, neighbours.values())) // 2
        if self.shortcuts > room:
            raise BadInput(f"there is room for {room} shortcuts among these entities, not {self.shortcuts}")
        for _ in range(self.shortcuts):
            link(*_strangers(players, neighbours, rng))
        game.state.update(shape=shape, neighbours={name: list(linked) for name, linked in neighbours.items()})

    def view(self, game: Game, player: str) -> Mapping[str, Any]:
        return {"neighbours": self.hearers(game, player)}

    def moves(self, game: Game, player: str) -> Sequence[Move]:
        return ()

    def play(self, game: Game, moves: Mapping[str, Move], rng: Random) -> None:
        raise AssertionError("a network has no legal moves")

    def has_fixed_influence(self) -> bool:
        return True

    def hearers(self, game: Game, speaker: str) -> Sequence[str]:
        neighbours: list[str] = game.state["neighbours"][speaker]
        return neighbours


def _shape_links(shape: str, count: int) -> Iterator[tuple[int, int]]:
    columns = math.ceil(math.sqrt(count))
    for index in range(count):
        if shape == "ring":
            yield index, (index + 1) % count
        elif shape == "star":
            yield 0, index
        elif shape == "grid":
            if index % columns:
                yield index - 1, index
            if index >= columns:
                yield index - columns, index


def _strangers(players: list[str], neighbours: Mapping[str, Mapping[str, None]], rng: Random) -> tuple[str, str]:
    while True:
        one, other = rng.sample(players, 2)
        if other not in neighbours[one]:
            return one, other
