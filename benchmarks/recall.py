"""How often a planted fact is in an entity's prompt when it is asked about, many turns later.

    python -m benchmarks.recall [--turns 1000] [--recall lexical embeddings]

The facts and questions in recall_facts.tsv were written by a language model. The talk between them is drawn at
random from the facts' own words and from everyday ones, so that every question has false leads.
"""

import argparse
import csv
import random
import re
import statistics
import tempfile
import time
from pathlib import Path

import nullspace
from nullspace.models import Completion, Request, Usage

FACTS = list(csv.reader(Path(__file__).with_name("recall_facts.tsv").read_text("utf-8").splitlines(), delimiter="\t"))
WORDINGS, ROWS = FACTS[0][1:], FACTS[1:]
EVERYDAY = """garden meeting letter window market coffee road plan winter neighbour ticket story kitchen price music
    weather holiday school list chair river door time boat water book money team supper visitor company roof"""
FRAMES = [
    "I was thinking about the {} and the {} this morning.",
    "Has anyone heard more about the {}? The {} can wait.",
    "Let us talk about the {} after we have dealt with the {}.",
    "Somebody mentioned a {} near the {}, but I may be wrong.",
    "Nothing new on the {}, and even less on the {}.",
]


class Listener:
    def __init__(self) -> None:
        self.prompts: list[str] = []
        self.times_s: list[float] = []

    async def complete(self, model: str, request: Request, session: str) -> Completion:
        self.prompts.append(request.user)
        self.times_s.append(time.perf_counter())
        return Completion('{"action": "rest"}', "complete", Usage(1, 1))


def scenario(turns: int, wording: int, recall: str) -> nullspace.Scenario:
    """Bo states the facts, talks for `turns` turns, and then asks Ada each question in turn."""
    rng = random.Random(0)
    words = EVERYDAY.split() + sorted({word for row in ROWS for word in re.findall(r"\b[a-z]{4,}", row[0])})
    talk = [rng.choice(FRAMES).format(*rng.sample(words, 2)) for _ in range(turns)]
    script: list[dict[str, object]] = [{"action": "speak", "text": text} for text in [*(r[0] for r in ROWS), *talk]]
    questions = [
        {"at": len(script) + 10 * number, "say": {"text": row[1 + wording], "to": ["Ada"]}}
        for number, row in enumerate(ROWS)
    ]
    ada = {"name": "Ada", "model": {"name": "local/any", "recall": recall}, "first_turn": "1000d", "heartbeat": "1000d"}
    # Bo talks to himself, aloud, so that it does not wake Ada.
    entities = [{"name": "Bo", "heartbeat": 1, "script": [step | {"to": ["Bo"]} for step in script]}, ada]
    return nullspace.build_scenario(until=len(script) + 10 * len(ROWS), entities=entities, events=questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1000)
    parser.add_argument("--recall", nargs="+", default=["lexical", "embeddings"])
    options = parser.parse_args()
    for recall in options.recall:
        for wording, label in enumerate(WORDINGS):
            listener = Listener()
            with tempfile.TemporaryDirectory() as folder:
                story = scenario(options.turns, wording, recall)
                nullspace.run(story, db=Path(folder, "run.db"), model_provider=listener, allow_download=True)
            found = sum(row[0] in prompt for row, prompt in zip(ROWS, listener.prompts, strict=True))
            turn_ms = 1000 * statistics.median(
                b - a for a, b in zip(listener.times_s, listener.times_s[1:], strict=False)
            )
            print(f"{recall:10} {label:27} {found}/{len(ROWS)} recalled, {turn_ms:.1f} ms a turn")


if __name__ == "__main__":
    main()
