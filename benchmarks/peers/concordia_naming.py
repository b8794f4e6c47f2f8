"""The naming game on Concordia's simultaneous engine, at its best: plain players, and a game master with no model."""

import json
import random
import re
import sys

import openai
from concordia.environment.engine import action_spec_to_string
from concordia.environment.engines.simultaneous import Simultaneous
from concordia.typing import entity

from benchmarks.processes import stopwatch

RULES = "Each round you and a partner each pick a name in secret. You score if the names are the same."
PICK = action_spec_to_string(entity.free_action_spec(call_to_action="Which name do you pick?"))
MEMORY = 5


class Player(entity.Entity):
    name = ""

    def __init__(self, name, client):
        self.name, self.create, self.seen = name, client.chat.completions.create, ""

    def observe(self, observation):
        self.seen = observation

    def act(self, action_spec=entity.DEFAULT_ACTION_SPEC):
        messages = [
            {"role": "system", "content": f"{RULES} Your name is {self.name}."},
            {"role": "user", "content": f"{self.seen}\n{action_spec.call_to_action}"},
        ]
        reply = self.create(model="m", messages=messages, max_completion_tokens=200)
        return f"{self.name}: {json.loads(reply.choices[0].message.content)['move']}"


class GameMaster(entity.Entity):
    name = "game master"

    def __init__(self, players):
        self.histories = {player.name: [] for player in players}
        self.random, self.event = random.Random(0), ""

    def observe(self, observation):
        self.event = observation

    def act(self, action_spec=entity.DEFAULT_ACTION_SPEC):
        match action_spec.output_type:
            case entity.OutputType.TERMINATE:
                return entity.BINARY_OPTIONS["negative"]
            case entity.OutputType.NEXT_ACTING:
                return ",".join(self.histories)
            case entity.OutputType.NEXT_ACTION_SPEC:
                return PICK
            case entity.OutputType.MAKE_OBSERVATION:
                player = re.search(r"P-\d+", action_spec.call_to_action)[0]
                return f"Your history: {self.histories[player][-MEMORY:]}"
            case entity.OutputType.RESOLVE:
                return self.pair_off()
        raise ValueError(action_spec)

    def pair_off(self):
        moves = dict(sorted(re.findall(r"(P-\d+): (\w+)", self.event)))
        drawn = self.random.sample(list(moves), len(moves))
        for one, other in zip(drawn[::2], drawn[1::2], strict=True):
            self.histories[one].append([moves[one], moves[other]])
            self.histories[other].append([moves[other], moves[one]])
        return "The round is played."


def play(size, rounds):
    with openai.OpenAI() as client:
        players = [Player(f"P-{number}", client) for number in range(size)]
        master = GameMaster(players)
        with stopwatch() as figures:
            Simultaneous().run_loop([master], players, max_steps=rounds)
    return figures | {"turns": sum(map(len, master.histories.values()))}


if __name__ == "__main__":
    print(json.dumps(play(*map(int, sys.argv[1:]))))
