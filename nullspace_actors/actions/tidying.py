"""Reads a reply that is not in the form asked for, where it holds one action that can be read in only one way.

The strict reading comes first and is final when it succeeds. When both fail, the strict one gives the reason.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

from attrs import evolve

from nullspace_actors import limits, names
from nullspace_actors.actions.base import Action
from nullspace_actors.actions.lenient_json import find_object
from nullspace_actors.actions.parsing import (
    ENVELOPE,
    NO_MOVE_TYPES,
    MoveTypes,
    output_as_data,
    parse_action,
    parse_text,
)
from nullspace_actors.actions.speak import Speak
from nullspace_actors.environments.moves import LegalMove, TypedMove
from nullspace_actors.history.outcomes import Refusal

Parsed = TypeVar("Parsed")
Tidied = tuple[str, ...]
"""What had to be put right, in a few words each."""
IsKnown = Callable[[str], bool]
"""Whether the speaker can address someone of this name."""

_TAG = "action"
_ARGUMENTS = ("arguments", "args", "parameters", "params")
_EVERYONE = ("everyone", "everybody", "all", "")
_BETWEEN_NAMES = re.compile(r"\s*(?:[,;&](?:\s*and\b)?|\band\b)\s*|\s+(?=@)")


def read_action(
    output: object,
    allowed: Collection[str],
    is_known: IsKnown,
    prepare: Callable[[object], object] = lambda data: data,
    move_types: MoveTypes = NO_MOVE_TYPES,
) -> tuple[Action | Refusal, Tidied]:
    """The action in a reply, and what was tidied. `prepare` is applied to the data first."""
    if move_types and "env_act" in allowed:
        allowed = [*move_types, *(kind for kind in allowed if kind != "env_act")]
    action, tidied = read_reply(output, allowed, lambda data: parse_action(prepare(data), allowed, move_types))
    if isinstance(action, Speak) and action.to and (meant := tidy_recipients(tuple(action.to), is_known)) is not None:
        return evolve(action, to=meant), tuple(dict.fromkeys((*tidied, "recipients")))
    return action, tidied


def read_reply(
    output: object, kinds: Collection[str], parse: Callable[[object], Parsed | Refusal]
) -> tuple[Parsed | Refusal, Tidied]:
    """`parse` reads the data of a reply strictly, as one of `kinds`."""
    data = parse_text(output) if isinstance(output, str) else output_as_data(output)
    strictly = data if isinstance(data, Refusal) else parse(data)
    if not isinstance(strictly, Refusal):
        return strictly, ()
    tidied: list[str] = []
    text = output if isinstance(data, Refusal) else data  # data that is text was encoded twice
    if isinstance(text, str):
        if len(text) > limits.REPLY_CHARS or (found := find_object(text)) is None:
            return strictly, ()
        data = found.data
        tidied += found.tidied if text is output else ("object inside a text",)
    leniently = parse(_reshaped(data, kinds, tidied))
    return (strictly, ()) if isinstance(leniently, Refusal) else (leniently, tuple(dict.fromkeys(tidied)))


def tidy_recipients(written: tuple[str, ...], is_known: IsKnown) -> tuple[str, ...] | None:
    """The recipients that were plainly meant, or None if there is nothing to put right or it would take a guess.

    A known name always stands for itself, whatever it looks like.
    """
    if all(map(is_known, written)):
        return None
    meant = []
    for entry in written:
        whole = _bare_name(entry, is_known)
        parts = [whole] if is_known(whole) else _BETWEEN_NAMES.split(entry.strip())
        meant += [_bare_name(part, is_known) for part in parts]
    if all(map(is_known, meant)):
        return tuple({names.fold(name): name for name in meant}.values())
    if not any(meant) and any(map(str.strip, written)):  # a bare "@" or "," has lost its names
        return None
    return () if all(names.fold(name) in _EVERYONE and not is_known(name) for name in meant) else None


def tidy_move(move: int | str, legal: Sequence[int | str]) -> str | None:
    """The one legal move that differs from this illegal one only in case and the space around it."""
    if not isinstance(move, str) or isinstance(legal, range) or move in legal:
        return None
    alike = [each for each in legal if isinstance(each, str) and names.fold(each) == names.fold(move.strip())]
    return alike[0] if len(alike) == 1 else None


def tidy_fields(move: TypedMove, legal: Sequence[LegalMove]) -> TypedMove | None:
    """The same for the fields of a typed move that are limited to some values."""
    choices = next((each.choices for each in legal if each.kind == move.kind), {})
    meant = {name: value for name, values in choices.items() if (value := tidy_move(getattr(move, name), values))}
    return evolve(move, **meant) if meant else None


def _bare_name(name: str, is_known: IsKnown) -> str:
    name = name.strip()
    return name if is_known(name) else name.removeprefix("@")


def _reshaped(data: object, kinds: Collection[str], tidied: list[str]) -> object:
    if isinstance(data, list) and len(data) == 1:
        tidied.append("list of one action")
        data = data[0]
    if (fields := _lowered(data, tidied)) is None:
        return data
    if ENVELOPE in fields and _TAG not in fields:  # reasoning may stand beside it
        return {**fields, ENVELOPE: _reshaped_action(fields[ENVELOPE], kinds, tidied)}
    return _reshaped_action(fields, kinds, tidied)


def _reshaped_action(data: object, kinds: Collection[str], tidied: list[str]) -> object:
    if (fields := _lowered(data, tidied)) is None:
        return data
    if (flat := _flattened(fields, kinds, tidied)) is not None:
        tidied.append("nested fields")
        fields = flat
    if isinstance(written := fields.get(_TAG), str) and (kind := _kind(written, kinds)) not in (None, written):
        tidied.append("spelling of the action")
        fields[_TAG] = kind
    if fields.get(_TAG) == "speak" and isinstance(fields.get("to"), str):
        tidied.append("recipients")
        fields["to"] = [fields["to"]]
    return fields


def _flattened(fields: dict[str, Any], kinds: Collection[str], tidied: list[str]) -> dict[str, Any] | None:
    """Reads `{"speak": {...}}`, `{"action": {...}}`, and the `{"name": ..., "arguments": {...}}` of a tool call."""
    nested = [key for key, value in fields.items() if isinstance(value, dict)]
    if len(nested) != 1 or (inner := _lowered(fields[nested[0]], tidied)) is None:
        return None
    (key,) = nested
    outer = {name: value for name, value in fields.items() if name != key}
    if key in _ARGUMENTS and list(outer) == ["name"]:
        outer = {_TAG: outer["name"]}
    elif _kind(key, kinds) and _TAG not in outer:
        outer[_TAG] = key
    elif key != _TAG and not (key in _ARGUMENTS and outer.keys() <= {_TAG, "remember"}):
        return None
    return None if outer.keys() & inner.keys() else outer | inner


def _lowered(data: object, tidied: list[str]) -> dict[str, Any] | None:
    """A mapping with its keys in lower case. None if it is no mapping, or two keys would become one."""
    if not isinstance(data, Mapping) or not all(isinstance(key, str) for key in data):
        return None
    fields = {key.strip().lower(): value for key, value in data.items()}
    if len(fields) != len(data):
        return None
    if fields.keys() != data.keys():
        tidied.append("spelling of a key")
    return fields


def _kind(written: str, kinds: Collection[str]) -> str | None:
    matches = [kind for kind in kinds if _letters(kind) == _letters(written)]
    return matches[0] if len(matches) == 1 else None


def _letters(word: str) -> str:
    return re.sub(r"[\s_-]", "", word).casefold()
