"""The naming game, after Ashery, Aiello and Baronchelli (Science Advances, 2025).

The paper draws one pair at a time. Here a round pairs off the whole population, so that it is one cycle.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import attrs

from nullspace_actors.environments.game import Game
from nullspace_actors.environments.protocol import RoundGame, environment
from nullspace_actors.errors import BadInput
from nullspace_actors.history.environment import Move
from nullspace_actors.validation import setting

_TALLIES_KEPT = 500


@environment("naming_game")
@attrs.frozen(kw_only=True)
class NamingGame(RoundGame):
    names: tuple[str, ...] = setting("The names to choose from.", tuple("QMXYFJPRCD"), least=2, most=100)
    rounds: int = setting("The game ends after this many rounds, if no consensus comes first.", 100, least=1)
    match: int = setting("The score of each when the names are the same.", 100)
    mismatch: int = setting("The score of each when they differ.", -50)
    memory: int = setting("How many past rounds a player is shown.", 5, least=1, most=100)
    convention: str | None = setting("An established name: everyone starts with a history of matching on it.", None)
    committed: int = setting("How many players, drawn at random, can only say `committed_name`.", 0, least=0)
    committed_name: str | None = setting("By default, the first name that is not the convention.", None)
    settle: int = setting("This many unanimous rounds in a row, on one name, are a consensus.", 3, least=1)

    def __attrs_post_init__(self) -> None:
        if len(set(self.names)) < len(self.names):
            raise BadInput("`names` lists a name twice")
        for name in (self.convention, self.committed_name):
            if name is not None and name not in self.names:
                raise BadInput(f"{name!r} is not one of `names` ({', '.join(self.names)})")

    def rules(self) -> str:
        return (
            "Each round you and a partner each pick a name in secret. If the names are the same you both score "
            f"{self.match}, otherwise you both score {self.mismatch}. Your history shows your latest rounds, oldest "
            "first, each as [your name, your partner's name]. Nobody can hear you speak."
        )

    def start(self, game: Game, rng: Random) -> None:
        players = game.players
        if len(players) < max(2, self.committed):
            raise BadInput(f"this naming game needs {max(2, self.committed)} entities, but there are {len(players)}")
        past = {name: [self.convention, self.convention] for name in players}
        game.state.update(
            round=0,
            rounds=self.rounds,
            names=self.names,
            convention=self.convention,
            committed=rng.sample(players, self.committed),
            committed_name=self.committed_name or next(name for name in self.names if name != self.convention),
            # In one shared order, "pick the first" would be a convention before anyone had met.
            order={name: rng.sample(self.names, len(self.names)) for name in players},
            recent={str(-age): past for age in reversed(range(self.memory))} if self.convention else {},
            tallies={},
            leader=self.convention,
            unanimous_rounds=0,
        )
        game.ask(players)

    def view(self, game: Game, player: str) -> Mapping[str, Any]:
        played, recent = game.state["round"], game.state["recent"]
        rounds = (recent.get(str(number), ()) for number in range(played - self.memory + 1, played + 1))
        return {"round": played + 1, "history": [met[player] for met in rounds if player in met]}

    def moves(self, game: Game, player: str) -> Sequence[Move]:
        state = game.state
        names: list[str] = [state["committed_name"]] if player in state["committed"] else state["order"][player]
        return names

    def play(self, game: Game, moves: Mapping[str, Move], rng: Random) -> None:
        state = game.state
        state["round"] += 1
        met = {}
        drawn = rng.sample(list(moves), len(moves))
        for one, other in zip(drawn[::2], drawn[1::2], strict=False):
            met[one], met[other] = [moves[one], moves[other]], [moves[other], moves[one]]
        for player, (own, partners) in met.items():
            game.scores[player] += self.match if own == partners else self.mismatch
        tally = Counter(moves.values())
        game.narrate(f"round {state['round']}: " + ", ".join(f"{name} {count}" for name, count in tally.most_common()))
        for log, entry, kept in (state["recent"], met, self.memory), (state["tallies"], tally, _TALLIES_KEPT):
            log[str(state["round"])] = entry
            log.pop(str(state["round"] - kept), None)
        self._judge(game, tally, [own == partners for own, partners in met.values()])

    def has_fixed_influence(self) -> bool:
        return True

    def most_rounds(self) -> int:
        return self.rounds

    def hearers(self, game: Game, speaker: str) -> Sequence[str]:
        return []

    def _judge(self, game: Game, tally: Counter[Move], matches: Sequence[bool]) -> None:
        """A round in which some did not move, and the rest agreed, neither makes a consensus nor breaks one."""
        state = game.state
        counted = len(game.players) if game.format_1 else tally.total()
        leader = max(self.names, key=tally.__getitem__) if counted else state["leader"]
        streak = state["unanimous_rounds"] if leader == state["leader"] else 0
        is_undecided = tally[leader] == counted < len(game.players)
        if not is_undecided:
            streak = streak + 1 if tally[leader] == counted else 0
        state.update(leader=leader, unanimous_rounds=streak)
        consensus = streak >= self.settle
        game.measures = {"rounds": state["round"]}
        if not is_undecided:
            flipped = consensus and self.convention not in (None, leader)
            game.measures.update(consensus=int(consensus), flipped=int(flipped))
        if counted > 1:
            game.measures["agreement"] = tally[leader] / counted
        if matches or game.format_1:
            game.measures["success"] = sum(matches) / max(len(matches), 1)
        if consensus or state["round"] == self.rounds:
            game.end("consensus" if consensus else "no_consensus")
        else:
            game.ask(game.players)
