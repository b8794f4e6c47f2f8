"""An operator's commands as they are written, for the Python interface and the command line alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from nullspace_actors.errors import BadInput

Written = dict[str, Any]


def say(text: str, to: str | Sequence[str], sender: str | None, reply_to: int | None) -> Written:
    return {"say": {"text": text, "to": to, "from": sender, "reply_to": reply_to}}


def switch(verb: str, name: str | None) -> Written:
    """Pauses, resumes, stops or starts the one named, or else the whole session."""
    return {verb: True if name is None else name}


def fund(amount: int | str, to: str | None, treasury: bool) -> Written:
    if to and treasury:
        raise BadInput("money goes to an entity or to the treasury, not to both")
    return {"add_treasury": amount} if treasury else {"add_compute": {"amount": amount, "to": to}}


def set_caps(given: Mapping[str, int | str | None], clear: bool) -> Written:
    """Sets the caps that are `given`. The others stay as they are or, with `clear`, are lifted."""
    return {"set_caps" if clear else "change_caps": {cap: to for cap, to in given.items() if to is not None}}
