"""A maze under fog. Each player sees only where it has been, so what the others have seen is worth asking for."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from random import Random
from typing import Any

import attrs

from nullspace_actors.environments.game import Game
from nullspace_actors.environments.protocol import Environment, environment
from nullspace_actors.errors import BadInput
from nullspace_actors.games import grid
from nullspace_actors.history.environment import Move
from nullspace_actors.validation import setting


@environment("maze")
@attrs.frozen(kw_only=True)
class Maze(Environment):
    map: str | None = setting("Rows of # . S and E. Without it, a maze is carved from the session's seed.", None)
    width: int = setting("Of a carved maze, walls included; odd.", 15, least=5, most=grid.MAX_SIDE)
    height: int = setting("Of a carved maze, walls included; odd.", 11, least=5, most=grid.MAX_SIDE)
    sight: int = setting("How many cells a player sees in every direction.", 1, least=1)
    earshot: int | None = setting("How many cells speech carries. By default everyone hears it.", None, least=0)
    reward: int = setting("The score for reaching an exit. Each step costs 1.", 100)

    def __attrs_post_init__(self) -> None:
        if self.map is not None:
            grid.read_map(self.map)
        elif not self.width % 2 or not self.height % 2:
            raise BadInput("`width` and `height` must be odd, because walls and corridors alternate")

    def rules(self) -> str:
        hearing = "Everyone hears you" if self.earshot is None else f"Your voice carries {self.earshot} cells"
        return (
            "Find the way out of a maze. On your map # is wall, . is floor, S is a start, E is an exit and ? is "
            "what you have not seen. A position is [x, y], from [0, 0] at the top left; north is up. Each step "
            f"costs 1 point and reaching an exit earns {self.reward}. The others have seen other parts. {hearing}, "
            "even once you are out. The game ends when all are out."
        )

    def start(self, game: Game, rng: Random) -> None:
        rows = grid.carve(self.width, self.height, rng) if self.map is None else grid.read_map(self.map)
        game.state.update(
            rows=rows,
            at=dict(zip(game.players, cycle(grid.find(rows, grid.START)))),
            seen={name: [grid.FOG * len(row) for row in rows] for name in game.players},
            out=[],
        )
        game.measures.update(steps=0, escaped=0)
        for player in game.players:
            self._look(game, player)

    def view(self, game: Game, player: str) -> Mapping[str, Any]:
        state = game.state
        return {
            "position": state["at"][player],
            "map": state["seen"][player],
            "in_sight": {name: state["at"][name] for name in _within(game, player, self.sight)},
            "out": state["out"],
        }

    def moves(self, game: Game, player: str) -> Sequence[Move]:
        if player in game.state["out"]:
            return ()
        (x, y), rows = game.state["at"][player], game.state["rows"]
        return [name for name, (dx, dy) in grid.STEPS.items() if grid.mark_at(rows, x + dx, y + dy) != grid.WALL]

    def play(self, game: Game, moves: Mapping[str, Move], rng: Random) -> None:
        state = game.state
        for player, move in moves.items():
            (x, y), (dx, dy) = state["at"][player], grid.STEPS[str(move)]
            state["at"][player] = [x + dx, y + dy]
            game.scores[player] -= 1
            game.measures["steps"] += 1
            self._look(game, player)
            if state["rows"][y + dy][x + dx] == grid.EXIT:
                state["out"].append(player)
                game.scores[player] += self.reward
                game.measures["escaped"] += 1
                game.narrate(f"{player} is out")
        if len(state["out"]) == len(game.players):
            game.end("escaped")

    def hearers(self, game: Game, speaker: str) -> Sequence[str] | None:
        return None if self.earshot is None else _within(game, speaker, self.earshot)

    def affected_by(self, game: Game, player: str) -> Sequence[str] | None:
        (x, y), rows = game.state["at"][player], game.state["rows"]
        may_get_out = any(grid.mark_at(rows, x + dx, y + dy) == grid.EXIT for dx, dy in grid.STEPS.values())
        return None if may_get_out else _within(game, player, max(self.sight, self.earshot or 0) + 1)

    def _look(self, game: Game, player: str) -> None:
        (x, y), rows, seen = game.state["at"][player], game.state["rows"], game.state["seen"][player]
        left, right = max(x - self.sight, 0), x + self.sight + 1
        for row in range(max(y - self.sight, 0), min(y + self.sight + 1, len(rows))):
            seen[row] = seen[row][:left] + rows[row][left:right] + seen[row][right:]


def _within(game: Game, player: str, cells: int) -> list[str]:
    at = game.state["at"]
    x, y = at[player]
    return [
        name for name in game.players if name != player and max(abs(at[name][0] - x), abs(at[name][1] - y)) <= cells
    ]
