"""A user's own world and minds, for `--plugin`."""

import attrs

import nullspace
from nullspace.environments import Environment, TypedMove, environment, setting


@attrs.frozen(kw_only=True)
class Offer(TypedMove):
    """Offer a lot for sale."""

    kind = "offer"
    price: int = setting("In coins.", least=1)


@environment("market")
@attrs.frozen
class Market(Environment):
    move_types = (Offer,)

    def rules(self):
        return "An offer stands for 100 seconds."

    def start(self, game, rng):
        game.state["offers"] = 0

    def view(self, game, player):
        return f"There have been {game.state['offers']} offers."

    def moves(self, game, player):
        return [Offer]

    def play(self, game, moves, rng):
        for player, offer in moves.items():
            game.state["offers"] += 1
            lot = f"lot {game.state['offers']}"
            game.records("lots")[lot] = {"seller": player, "price": offer.price}
            game.set_timer(lot, 100)

    def on_timer(self, game, name, rng):
        del game.records("lots")[name]


@nullspace.mind("asks_twice")
async def asks_twice(observation):
    topic = await observation.ask(f"Name a topic for turn {observation.turn}.", model="local/stand-in")
    return nullspace.Speak(
        text=await observation.ask(f"Name a topic that follows from this one: {topic}", model="local/stand-in")
    )


@nullspace.mind("reads_it_all")
async def reads_it_all(transcript, question):
    return "yes" if any("agree" in line.text for line in transcript) else "no"
