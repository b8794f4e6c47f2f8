"""Names the features of the runtime that a finished run has used, so that a campaign can show what it covers."""

from collections.abc import Iterator
from typing import Any

_BY_KIND = {
    "environment_stepped": "an environment's step",
    "published": "a resident's publication",
    "cued": "a scheduled command",
}


def features_of(event: dict[str, Any]) -> Iterator[str]:
    kind = event["k"]
    if kind in _BY_KIND:
        yield _BY_KIND[kind]
    elif kind == "halted":
        yield f"a halt: {event['reason']}"
    elif kind == "barred":
        yield f"a refused turn: {event['reason']}"
    elif kind == "cycle_opened":
        if event.get("phase"):
            yield "a phase"
        if event["rules"].get("order") == "together":
            yield "a cycle taken together"
    elif kind == "turn" and event.get("input_tokens"):
        if event.get("status") == "rejected":
            yield "a model's reply: rejected"
        if event.get("tidied"):
            yield "a model's reply: tidied"
