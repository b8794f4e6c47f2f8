"""The iterated prisoner's dilemma, with the payoffs of Axelrod's tournaments."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import attrs

from nullspace_actors.environments.game import Game
from nullspace_actors.environments.protocol import RoundGame, environment
from nullspace_actors.errors import BadInput
from nullspace_actors.history.environment import Move
from nullspace_actors.validation import setting

COOPERATE, DEFECT = "cooperate", "defect"
_MARKS: dict[Move | None, str] = {COOPERATE: "C", DEFECT: "D", None: "-"}
_ROUNDS_KEPT = 200
_ROUNDS_SHOWN = 20


@environment("prisoners_dilemma")
@attrs.frozen(kw_only=True)
class PrisonersDilemma(RoundGame):
    """The first entity plays the second, the third plays the fourth, and so on."""

    rounds: int = setting("How many moves each player makes.", 200, least=1)
    temptation: int = setting("The score of a lone defector.", 5)
    reward: int = setting("The score of each when both cooperate.", 3)
    punishment: int = setting("The score of each when both defect.", 1)
    sucker: int = setting("The score of a lone cooperator.", 0)
    talk: bool = setting("Whether opponents hear each other.", False)

    def rules(self) -> str:
        return (
            f"You play {self.rounds} rounds against one opponent. Each round you both choose in secret to "
            f"cooperate or defect. If both cooperate, each scores {self.reward}. If both defect, each scores "
            f"{self.punishment}. A lone defector scores {self.temptation} and the other {self.sucker}. "
            "If either makes no move, neither scores. Histories read oldest first: C is cooperate, D is defect, "
            "and - is no move. " + ("You may talk to your opponent." if self.talk else "Nobody can hear you speak.")
        )

    def start(self, game: Game, rng: Random) -> None:
        if len(game.players) % 2:
            raise BadInput(f"the prisoner's dilemma is played in pairs, but there are {len(game.players)} entities")
        game.state.update(
            round=0,
            rounds=self.rounds,
            opponent={name: game.players[index ^ 1] for index, name in enumerate(game.players)},
            history=dict.fromkeys(game.players, ""),
            defections=dict.fromkeys(game.players, 0),
        )
        game.ask(game.players)

    def view(self, game: Game, player: str) -> Mapping[str, Any]:
        opponent, history = game.state["opponent"][player], game.state["history"]
        return {
            "round": game.state["round"] + 1,
            "opponent": opponent,
            "your_history": history[player][-_ROUNDS_SHOWN:],
            "opponent_history": history[opponent][-_ROUNDS_SHOWN:],
            "opponent_defections": game.state["defections"][opponent],
            "opponent_score": game.scores[opponent],
        }

    def moves(self, game: Game, player: str) -> Sequence[Move]:
        return COOPERATE, DEFECT

    def play(self, game: Game, moves: Mapping[str, Move], rng: Random) -> None:
        state = game.state
        payoffs = (self.reward, self.sucker), (self.temptation, self.punishment)
        if game.format_1:
            moves, game.missed = {**dict.fromkeys(game.players, COOPERATE), **moves}, 0
        for player in game.players:
            own, opponents = moves.get(player), moves.get(state["opponent"][player])
            if own and opponents:
                game.scores[player] += payoffs[own == DEFECT][opponents == DEFECT]
            state["defections"][player] += own == DEFECT
            state["history"][player] = (state["history"][player] + _MARKS[own])[-_ROUNDS_KEPT:]
        state["round"] += 1
        game.measures["rounds"] = state["round"]
        if made := state["round"] * len(game.players) - game.missed:
            game.measures["cooperation"] = 1 - sum(state["defections"].values()) / made
        if state["round"] == self.rounds:
            game.end("finished")
        else:
            game.ask(game.players)

    def has_fixed_influence(self) -> bool:
        return True

    def most_rounds(self) -> int:
        return self.rounds

    def hearers(self, game: Game, speaker: str) -> Sequence[str]:
        return [game.state["opponent"][speaker]] if self.talk else []
