"""A plug-in whose game leaves infinity in its state, which format 1 stored as None."""

import math

import attrs

from nullspace.environments import Environment, environment


@environment("gauge")
@attrs.frozen(kw_only=True)
class Gauge(Environment):
    def rules(self):
        return "Name a reading. Its ratio to the last one is kept."

    def start(self, game, rng):
        game.state.update(last=0, ratios=[])

    def view(self, game, player):
        return game.state

    def moves(self, game, player):
        return range(10)

    def play(self, game, moves, rng):
        (reading,), last = moves.values(), game.state["last"]
        game.state["ratios"].append(reading / last if last else math.inf)
        game.state["last"] = reading
