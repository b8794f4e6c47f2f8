"""A council that talks, votes and is surveyed, on a model that is slow, dear, flaky and sloppy."""

import zlib
from functools import partial

from model_server import Disconnect, Say

COUNCIL = """
    name: council
    until: {rounds: 3}
    session: {speech: private}
    entities:
      - {name: Ada, group: east, directive: You run a bakery., model: &m {name: openai/m, reasoning: true}}
      - {name: Bo, group: west, directive: You run the ferry., model: *m}
      - {name: Cy, group: east, directive: You commute., model: *m}
    phases:
      - {name: talk, actions: [speak], prompt: Say what you think.}
      - {name: vote, order: together, actions: [speak], prompt: Cast your vote.}
    questions:
      - {name: support, ask: How far do you support the bridge?, answer: {min: 1, max: 7}, when: [start, each_round]}
    events:
      - {at: 0s, say: {text: The ferry is for sale., to: [Bo]}}
"""
PAID = ("--max-spend", "$5", "--price", "openai/m=3/15")


def sloppy():
    """Makes a `ModelServer`'s answer. Some prompts fail the first time that they are sent."""
    return partial(_answer, set())


def _answer(failed_once, request):
    draw = zlib.crc32((request.system + request.user).encode())
    why = f"I weigh the ferry against the bridge. <b>Thought {draw % 97}</b>. " * (1 + draw % 3)
    said = {"delay_s": draw % 3 / 100, "input_tokens": 900, "output_tokens": 60}
    if "Whom do you trust" in request.user:
        return Say({"reasoning": why, "answer": "Cy"}, **said)
    if "How far do you support" in request.user:
        dodges = "You run the ferry" in request.system and "Cast" not in request.user and "speech" not in request.user
        return Say("It depends!" if dodges else {"reasoning": why, "answer": 1 + draw % 7}, **said)
    if draw % 5 == 0:
        return Say("Let me think about that.", **said)
    if draw % 7 == 0:
        return Say('{"reasoning": "First of all', "truncated", **said)
    if draw % 4 == 0 and draw not in failed_once:
        failed_once.add(draw)
        return Disconnect()
    return Say({"reasoning": why, "action": "speak", "text": f"Here is speech {draw % 1000}."}, **said)
