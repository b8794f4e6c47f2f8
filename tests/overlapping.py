"""Stand-in models and scenario parts for the tests of calls that overlap."""

import json
import random
import re
import zlib

import trio
import trio.testing

import nullspace
from nullspace.models import Completion, Usage
from nullspace.runs.running import start_run
from stores import open_memory_store

MODEL = {"name": "openai/m", "max_output_tokens": 100, "context_bytes": 4000}
PAID = {"prices": ["openai/m=1/10"], "model_backoff_s": 0}
AMPLE = 10**9


def offered(request):
    variants = json.loads(request.schema_json)["properties"]["decision"]["anyOf"]
    return {each["properties"]["action"]["enum"][0]: each["properties"] for each in variants}


def sloppy_reply(request):
    """A draw from what is offered, the same for the same prompt."""
    draw, kinds = random.Random(zlib.crc32((request.system + request.user).encode())), offered(request)
    if draw.random() < 0.1:
        return "Hmm."
    kind = draw.choice([*kinds, *["speak"] * 2 * ("speak" in kinds)])
    reply = {"action": kind, "remember": draw.choice([None, f"key {draw.randrange(9)}"])}
    if kind == "speak":
        numbers = [int(number) for number in re.findall(r"^#(\d+)", request.user, re.MULTILINE)]
        reply |= {
            "text": f"key {draw.randrange(9)} door {draw.randrange(99)}",
            "reply_to": draw.choice([None, *numbers[-2:]]),
        }
        reply |= {"to": draw.choice([[], [], ["P-1"], ["Nobody"]])}
    elif kind == "env_act":
        reply["move"] = draw.choice([*kinds[kind]["move"].get("enum", [1, 2]) * 4, "illegal"])
    elif kind.endswith("artifact"):
        reply |= {"path": "/room/a"} | ({"content": f"{draw.random()}"} if kind == "write_artifact" else {})
    return json.dumps(reply)


ENVIRONMENTS = [
    None,
    {"name": "network", "options": {"shape": "ring"}},
    {"name": "network", "options": {"shape": "ring", "shortcuts": 2}},
    {"name": "prisoners_dilemma", "options": {"rounds": 3, "talk": True, "patience": 2}},
    {"name": "naming_game", "options": {"rounds": 3, "patience": 1}},
    {"name": "fishery", "options": {"months": 2}},
    {"name": "maze", "options": {"map": "S..S..S.S\n....E...S", "earshot": 1}},
]
EVENTS = [
    {"at": 9, "stop": "P-2"},
    {"at": 6, "pause": "P-3"},
    {"at": 30, "say": {"text": "the key", "to": ["P-1"]}},
]


class Lockstep:
    """Answers all open calls at once, whenever nothing else can happen, and counts how often that is."""

    def __init__(self, prose_waves=0):
        self.waves, self._open, self._prose_waves = [], trio.lowlevel.ParkingLot(), prose_waves

    async def complete(self, model, request, session):
        await self._open.park()
        if len(self.waves) <= self._prose_waves:
            return Completion("Hmm.", "complete", Usage(100, 50))
        kinds = offered(request)
        if "env_act" in kinds:
            moves = kinds["env_act"]["move"]["enum"]
            reply = {"action": "env_act", "move": moves[request.seed % min(2, len(moves))]}
        else:
            reply = {"action": "speak", "text": "hello"}
        return Completion(json.dumps(reply), "complete", Usage(100, 50))

    async def run(self, scenario):
        async with trio.open_nursery() as nursery, open_memory_store() as store:
            nursery.start_soon(self._answer)
            await start_run(store, [scenario], nullspace.Settings(model_provider=self, max_spend=AMPLE, **PAID))
            nursery.cancel_scope.cancel()
        return self.waves

    async def _answer(self):
        while True:
            await trio.testing.wait_all_tasks_blocked(0.002)
            if self._open:
                self.waves.append(len(self._open))
                self._open.unpark_all()


def crowd(count, **more):
    return nullspace.build_scenario(entities=[{"name": "P", "count": count, "model": MODEL}], **more)


PAIRS = {"name": "network", "options": {"links": {f"P-{n}": [f"P-{n + 1}"] for n in range(1, 40, 2)}}}
