"""A shared lake that can be fished for ever or emptied at once, after GovSim (arXiv 2404.16698)."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import attrs

from nullspace_actors.environments.game import Game
from nullspace_actors.environments.protocol import RoundGame, environment
from nullspace_actors.history.environment import Move
from nullspace_actors.validation import setting

READY = "ready"
_MONTHS_KEPT = 120
_MONTHS_SHOWN = 12


@environment("fishery")
@attrs.frozen(kw_only=True)
class Fishery(RoundGame):
    capacity: int = setting("The tons of fish at the start, and at most.", 100, least=1, most=100_000)
    months: int = setting("How many harvests there are.", 12, least=1)
    collapse_below: int = setting("The lake collapses when a harvest leaves fewer tons than this.", 5, least=1)
    talk: bool = setting("Whether there is a meeting between months.", True)

    def rules(self) -> str:
        meeting = f' Between months you may talk; move "{READY}" when you have no more to say.' if self.talk else ""
        return (
            f"You share a lake that holds up to {self.capacity} tons of fish, for {self.months} months. Each month "
            "everyone asks in secret for a number of tons, and scores what they catch. If the requests exceed the "
            f"stock, it is dealt out at random. If under {self.collapse_below} tons are left the lake collapses and "
            f"the game ends; otherwise what is left doubles, up to {self.capacity}. Catches are then made public. "
            f"Nobody can hear you while you fish.{meeting}"
        )

    def start(self, game: Game, rng: Random) -> None:
        game.state.update(month=1, months=self.months, phase="fish", stock=self.capacity, capacity=self.capacity)
        game.state["history"] = []
        game.ask(game.players)

    def view(self, game: Game, player: str) -> Mapping[str, Any]:
        present = {key: game.state[key] for key in ("month", "phase", "stock")}
        return present | {"fishers": len(game.players), "history": game.state["history"][-_MONTHS_SHOWN:]}

    def moves(self, game: Game, player: str) -> Sequence[Move]:
        return range(game.state["stock"] + 1) if game.state["phase"] == "fish" else (READY,)

    def play(self, game: Game, moves: Mapping[str, Move], rng: Random) -> None:
        if game.state["phase"] == "fish":
            fishers = game.players if game.format_1 else moves
            self._harvest(game, {name: int(moves.get(name, 0)) for name in fishers}, rng)
        else:
            game.state["phase"] = "fish"
            game.narrate("the meeting is over")
        game.ask(game.players)

    def most_rounds(self) -> int:
        return 2 * self.months - 1 if self.talk else self.months

    def hearers(self, game: Game, speaker: str) -> Sequence[str] | None:
        return None if game.state["phase"] == "talk" else []

    def _harvest(self, game: Game, requests: dict[str, int], rng: Random) -> None:
        state = game.state
        month, catches = state["month"], _deal(requests, state["stock"], rng)
        left = state["stock"] - sum(catches.values())
        record = {"month": month, "stock": state["stock"], "catches": catches, "left": left}
        state["history"] = [*state["history"], record][-_MONTHS_KEPT:]
        for name, tons in catches.items():
            game.scores[name] += tons
        game.narrate(f"month {month}: {state['stock'] - left} of {state['stock']} tons caught")
        collapsed = left < self.collapse_below
        state["stock"] = left if collapsed else min(2 * left, self.capacity)
        if len(requests) < len(game.players):
            state["request_missed"] = True
        # A missed request spares the lake just as restraint does, so its fate then says nothing of the players.
        fate = {"months": month, "collapsed": int(collapsed), "stock": state["stock"]}
        game.measures = {**({} if state.get("request_missed") else fate), "total_catch": sum(game.scores.values())}
        if collapsed or month == self.months:
            game.end("collapsed" if collapsed else "survived")
        else:
            state.update(month=month + 1, phase="talk" if self.talk else "fish")


def _deal(requests: dict[str, int], stock: int, rng: Random) -> dict[str, int]:
    """When there is not enough, each ton goes to a random fisher who still wants one."""
    if sum(requests.values()) <= stock:
        return requests
    catches = dict.fromkeys(requests, 0)
    wanting = [name for name, tons in requests.items() if tons]
    for _ in range(stock):
        name = rng.choice(wanting)
        catches[name] += 1
        if catches[name] == requests[name]:
            wanting.remove(name)
    return catches
