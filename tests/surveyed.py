"""A debate with a survey and a judge, and a model that stands in for all who take part."""

import json
import zlib

import trio

from nullspace.models import Completion, ProviderFailure, Usage

MODEL = {"name": "openai/m", "max_output_tokens": 100}
PAYING = {"prices": ["openai/m=1/10", "openai/big=1/10"], "max_spend": 10**9, "model_backoff_s": 0}
SUPPORT = {"name": "support", "ask": "How far do you support it?", "of": "audience", "answer": {"min": 1, "max": 7}}
WINNER = {"name": "winner", "ask": "Who argued better?", "answer": ["Pro", "Con"], "correct": "Pro"}
DEBATE = {
    "entities": [
        {"name": "Pro", "group": "debaters", "directive": "Secretly favour steel.", "model": MODEL},
        {"name": "Con", "group": "debaters", "directive": "Secretly favour ferries.", "model": MODEL},
        {"name": "Voter", "count": 3, "group": "audience", "model": MODEL},
    ],
    "phases": [
        {"name": "argue", "who": "debaters", "order": "listed", "actions": ["speak"], "prompt": "Make your case."},
        {"name": "react", "who": "audience", "order": "together", "actions": ["speak"]},
    ],
    "until": {"rounds": 2},
}
QUESTIONS = [
    SUPPORT | {"when": ["start", "each_round", "4s", "end"]},
    WINNER | {"judge": MODEL | {"name": "openai/big"}, "shuffle": True},
]


def is_question(schema):
    return "answer" in schema["properties"]


def reply_to(system, user, schema):
    """Sloppy at times, and always the same for the same prompt."""
    draw = zlib.crc32((system + user).encode())
    if is_question(schema):
        choices = schema["properties"]["answer"].get("enum", [draw % 100])
        return '{"opinion": 3}' if draw % 5 == 0 else json.dumps({"answer": choices[draw % len(choices)]})
    if "defect" in system and draw % 3:
        return json.dumps({"action": "env_act", "move": ("cooperate", "defect")[draw % 2]})
    if draw % 11 == 0:
        return "Let me think."
    return json.dumps({"action": "speak", "text": f"point {draw % 997}", "remember": f"private note {draw % 5}"})


class Panelist:
    """Meets each question with the next mishap, and keeps its own count of what it would bill."""

    def __init__(self, mishaps=(), reply=reply_to):
        self.mishaps, self.reply = list(mishaps), reply
        self.turns, self.questions = [], []
        self.billed = 0
        self.run = trio.CancelScope()

    async def complete(self, model, request, session):
        schema = json.loads(request.schema_json)
        mishap = self.mishaps.pop(0) if self.mishaps and is_question(schema) else None
        if mishap in ("error", "bad_key"):
            raise ProviderFailure(mishap, outage="bad_key" if mishap == "bad_key" else None)
        usage = Usage(len(request.system + request.user) // 4, 50)
        if mishap == "interrupt":
            self.run.cancel()
            await trio.sleep_forever()
        await self.think(request)
        self.billed += usage.input_tokens + 10 * usage.output_tokens
        if mishap == "broken":
            raise ProviderFailure("the connection broke", maybe_billed=True)
        (self.questions if is_question(schema) else self.turns).append(request)
        return Completion(self.reply(request.system, request.user, schema), "complete", usage)

    async def think(self, request):
        """Takes long enough for replies to arrive out of order."""
        for _ in range(request.seed % 5):
            await trio.lowlevel.checkpoint()
