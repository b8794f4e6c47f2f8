"""What a runtime may answer, as typed values or as plain dicts, and the checks that every answer passes."""

import reprlib
from collections.abc import Mapping
from typing import Any, Generic

import attrs

from nullspace_actors.residency.limits import LONGEST_SECONDS, to_ms
from nullspace_actors.residency.results import Waiting
from nullspace_actors.residency.values import AgendaType, Json, invalid, printable, to_text


@attrs.frozen
class Continue:
    """Execute `step`, then decide again."""

    step: Json


@attrs.frozen
class ChooseNext(Generic[AgendaType]):
    """Replace the agenda, then decide again."""

    agenda: AgendaType


@attrs.frozen(kw_only=True)
class Wait(Generic[AgendaType]):
    """Sleep `until` a time or `for_seconds`; with neither, until a message comes. No `agenda` keeps the saved one."""

    until: float | None = None
    for_seconds: float | None = None
    reason: str = ""
    agenda: AgendaType | None = None


Decision = Continue | ChooseNext | Wait
"""What a runtime's `decide` returns."""


@attrs.frozen
class Done(Generic[AgendaType]):
    """A completed step. The next decision gets `result` as `previous`. No `agenda` keeps the saved one."""

    result: Json = None
    agenda: AgendaType | None = None


@attrs.define
class CheckedAnswer:
    """An answer that is fit to store. A field is None where the answer had nothing to say."""

    step: str | None = None
    agenda: str | None = None
    previous: str | None = None
    waiting: Waiting | None = None


_KEYS = {"continue": ("step",), "choose-next": ("agenda",), "wait": ("until", "for", "reason", "agenda")}


def check_decision(answer: object, now_ms: int) -> CheckedAnswer:
    match _from_mapping(answer) if isinstance(answer, Mapping) else answer:
        case Continue(step):
            return CheckedAnswer(step=to_text(step, "the step"))
        case ChooseNext(None):
            raise invalid("choose-next needs an agenda")
        case ChooseNext(agenda):
            return CheckedAnswer(agenda=_agenda_text(agenda))
        case Wait(reason=str(reason)) as wait:
            return CheckedAnswer(
                agenda=_agenda_text(wait.agenda), waiting=Waiting(printable(reason), _wake_at(wait, now_ms))
            )
        case Wait(reason=other):
            raise invalid(f"the reason for a wait must be text, not {reprlib.repr(other)}")
    raise invalid(f"decide must return Continue, ChooseNext or Wait, not {reprlib.repr(answer)}")


def check_step_result(answer: object) -> CheckedAnswer:
    if isinstance(answer, Mapping):
        answer = Done({key: value for key, value in answer.items() if key != "agenda"}, answer.get("agenda"))
    if not isinstance(answer, Done):
        raise invalid(f"execute_step must return Done or a dict, not {reprlib.repr(answer)}")
    return CheckedAnswer(agenda=_agenda_text(answer.agenda), previous=to_text(answer.result, "the step's result"))


def _from_mapping(answer: Mapping[Any, Any]) -> Decision:
    kind = answer.get("kind")
    if not isinstance(kind, str) or kind not in _KEYS:
        raise invalid(f"unknown decision kind {reprlib.repr(kind)}; the kinds are {', '.join(_KEYS)}")
    for key in answer:
        if key != "kind" and key not in _KEYS[kind]:
            raise invalid(f"a {kind} decision has no {reprlib.repr(key)}; it takes {', '.join(_KEYS[kind])}")
    if kind == "wait":
        get = answer.get
        return Wait(until=get("until"), for_seconds=get("for"), reason=get("reason", ""), agenda=get("agenda"))
    if kind == "choose-next":
        return ChooseNext(answer.get("agenda"))
    if "step" not in answer:
        raise invalid("continue needs a step")
    return Continue(answer["step"])


def _agenda_text(agenda: Json) -> str | None:
    return None if agenda is None else to_text(agenda, "the agenda")


def _wake_at(wait: Wait, now_ms: int) -> float | None:
    if wait.until is not None and wait.for_seconds is not None:
        raise invalid("a wait has a time or a duration, not both")
    given, origin_ms = (wait.for_seconds, now_ms) if wait.until is None else (wait.until, 0)
    if given is None:
        return None
    if isinstance(given, bool) or not isinstance(given, int | float) or given != given:
        raise invalid(f"a wait needs a number of seconds, not {reprlib.repr(given)}")
    if given > LONGEST_SECONDS + (now_ms - origin_ms) / 1000:
        raise invalid("the wait is longer than ten years; times are in seconds")
    wake_at_ms = origin_ms + to_ms(max(given, 0))
    if wake_at_ms <= now_ms:
        raise invalid(f"a wait must end in the future: it is now {now_ms / 1000}, and the wait was given {given}")
    return wake_at_ms / 1000
