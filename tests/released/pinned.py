"""Reads the pinned stores in the same way for the script that makes them and for the tests."""

import json
import lzma
from pathlib import Path

from model_server import Say

from nullspace import research

FOLDER = Path(__file__).with_name("format_1")
PRICES = ("openai/talker=1/5", "openai/keeper=2/10")
MAX_SPEND = "$5"
PAID = ("--max-spend", MAX_SPEND, *(word for price in PRICES for word in ("--price", price)))


def answer(request):
    """Answers by the model's name alone, so that a resumed history does not depend on how prompts are worded."""
    if request.body["model"] == "keeper":
        return Say({"action": "wait", "seconds": 50, "reason": "nothing new"})
    return Say({"action": "speak", "text": "Where is the key?", "remember": "I asked about the key."})


def unpack(name, folder):
    """Writes out a store, with its write-ahead log if it has one, and gives its path."""
    folder.mkdir(exist_ok=True)
    for packed in FOLDER.glob(f"{name}.db*.xz"):
        (folder / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    return folder / f"{name}.db"


def read_table(db, table):
    """Gives the values in each column that `nullspace export` has, as JSON data."""
    frame = research.frame(db, table)
    return json.loads(json.dumps(frame.astype(object).where(frame.notna(), None).to_dict("list")))


def digests(run):
    return {session.name: session.digest for session in run.sessions}
