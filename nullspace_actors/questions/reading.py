"""From a respondent's reply to its answer. Anything that needs a guess is invalid."""

from collections.abc import Mapping

from nullspace_actors import limits
from nullspace_actors.actions.lenient_json import find_object
from nullspace_actors.actions.parsing import ENVELOPE
from nullspace_actors.minds.protocol import REASONING, Reply
from nullspace_actors.questions.asking import Asking
from nullspace_actors.tables.answers import Answer
from nullspace_actors.validation import InvalidValue

ANSWER = "answer"


def read_reply(asking: Asking, reply: object, thinking: str = "") -> Answer:
    """Reads a call's `Reply`, or what a Python mind returned. `thinking` is the provider's. Raises `InvalidValue`."""
    thoughts = [thinking]
    answer = asking.read(find_answer(reply, thoughts))
    return asking.answered(answer, "\n\n".join(filter(None, map(str.strip, thoughts))))


def find_answer(reply: object, thoughts: list[str]) -> object:
    """What the reply gives as its answer. Any thinking in it is added to `thoughts`. Raises `InvalidValue`."""
    if isinstance(reply, Reply):
        if reply.defect:
            raise InvalidValue(reply.defect)
        reply = _read_text(reply.output, thoughts) if isinstance(reply.output, str) else reply.output
    if isinstance(reply, Mapping):
        inner = reply.get(ENVELOPE)
        fields = {**inner, **reply} if isinstance(inner, Mapping) and ANSWER not in reply else reply
        if ANSWER not in fields:
            raise InvalidValue(f'the reply has no "{ANSWER}"')
        if isinstance(reasoning := fields.get(REASONING), str):
            thoughts.append(reasoning)
        return fields[ANSWER]
    return reply


def _read_text(text: str, thoughts: list[str]) -> object:
    """The one object in the text or, if there is no sign of one, the text itself."""
    if len(text) > limits.REPLY_CHARS:
        raise InvalidValue(f"the reply is longer than {limits.REPLY_CHARS:,} characters")
    if found := find_object(text):
        thoughts.append(found.thought)
        return found.data
    if any(mark in text for mark in ("{", "<", "```", "[THINK]")):
        raise InvalidValue("the reply is not one JSON object")
    return text
