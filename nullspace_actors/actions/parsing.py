"""From a mind's text to one action. This is the strict reading, and `tidying` has the lenient one."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any, NoReturn

from nullspace_actors import limits
from nullspace_actors.actions.base import ACTIONS, Action
from nullspace_actors.actions.env_act import TypedAct
from nullspace_actors.actions.thinking import is_inside_thinking
from nullspace_actors.environments.moves import TypedMove
from nullspace_actors.failures import storable
from nullspace_actors.history.outcomes import Refusal
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, read_exact
from nullspace_actors.validation.fields import as_data

ENVELOPE = "decision"
"""Providers want an object at the root of a schema, so the flat form may come wrapped under this one key."""

MoveTypes = Mapping[str, type[TypedMove]]
NO_MOVE_TYPES: MoveTypes = {}

_FENCE = re.compile(r"```[\w-]{0,20}\s*")
_OTHER_ACTION = re.compile(r"""\{\s*["'\u201c]?action\b""", re.IGNORECASE)


def parse_text(text: str) -> object:
    """The one JSON value in the text, which may follow a `<think>` block or stand in a code fence; or a `Refusal`."""
    if len(text) > limits.REPLY_CHARS:
        return Refusal(f"the reply is longer than {limits.REPLY_CHARS:,} characters")
    text = text.strip()
    if text.startswith("<think>"):
        _, closed, text = text.partition("</think>")
        if not closed:
            return Refusal("the reply ends inside its <think> block")
        text = text.lstrip()
    if not text:
        return Refusal("the reply is empty")
    fence = None if text[0] in "{[" else _FENCE.search(text)
    try:
        data, end = _DECODER.raw_decode(text, fence.end() if fence else 0)
    except (ValueError, RecursionError) as error:
        # The decoder's own words change with Python's version, and the reason is part of the history.
        return Refusal(str(error) if isinstance(error, InvalidValue) else "the reply is not valid JSON")
    around = text[end:].lstrip()
    if fence and not around.startswith("```"):
        return Refusal("the code fence must hold one JSON object and be closed")
    if '"action"' in around or (fence and '"action"' in text[: fence.start()]):
        return Refusal("the reply holds more than one action")
    if not fence:
        return Refusal("the reply has text after its JSON object") if around else data
    before = text[: fence.start()]
    if is_inside_thinking(before, around):
        return Refusal("the reply's code fence is inside its thinking")
    if _OTHER_ACTION.search(before) or _OTHER_ACTION.search(around):
        return Refusal("the reply holds more than one action")
    return data


def parse_action(data: object, allowed: Collection[str], move_types: MoveTypes = NO_MOVE_TYPES) -> Action | Refusal:
    if type(data) is dict and len(data) == 1 and ENVELOPE in data:
        data = data[ENVELOPE]
    if not isinstance(data, dict):
        return Refusal("the reply must be one JSON object, with one action")
    fields = dict(data)
    kind = fields.pop("action", None)
    if not isinstance(kind, str):
        return Refusal('the reply must name one action, as text under "action"')
    if kind not in allowed:
        problem = "is not allowed here" if kind in ACTIONS.entries or kind in move_types else "is unknown"
        return Refusal(f"the action {quote(kind)} {problem}; choose from {', '.join(allowed)}")
    try:
        if kind in move_types:
            note = fields.pop("remember", None)
            note = None if note is None else read_exact(Action, {"remember": note}).remember
            return TypedAct(move=read_exact(move_types[kind], fields), remember=note)
        return read_exact(ACTIONS.get(kind), fields)
    except InvalidValue as error:
        return Refusal(storable(f"{kind}: {error}"))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) != len(pairs):
        raise InvalidValue("the reply repeats a key")
    return data


def _refuse_constant(word: str) -> NoReturn:
    raise InvalidValue(f"{word} is not a JSON number")


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_constant=_refuse_constant)
decode_json = _DECODER.decode


def output_as_data(output: object) -> object:
    """What a Python mind returned, as the data that a model would have written."""
    if isinstance(output, TypedMove):
        return output.as_data()
    if isinstance(output, Action):
        return {"action": output.kind, **as_data(output)}
    return dict(output) if type(output) is not dict and isinstance(output, Mapping) else output
