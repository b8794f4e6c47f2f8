"""The prompts that put a question to an entity, and to a judge."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import orjson

from nullspace_actors.errors import BadInput
from nullspace_actors.minds.protocol import REASONING
from nullspace_actors.models.prices import most_tokens
from nullspace_actors.models.prompts import entity, sections, times
from nullspace_actors.models.prompts.entity import EntityPrompt
from nullspace_actors.models.prompts.quoting import as_json, quoted
from nullspace_actors.models.prompts.replies import closed_object
from nullspace_actors.models.prompts.template import Prompt, PromptTemplate
from nullspace_actors.questions.asking import Asking, Question
from nullspace_actors.questions.reading import ANSWER
from nullspace_actors.questions.transcript import TranscriptEntry
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.validation.schema import Schema

_MOST_LISTED_NUMBERS = 101
_MOST_SHUFFLED_IN_SCHEMA = 4  # each order is a new schema, and providers limit how many they compile

_FOR_ENTITIES = PromptTemplate(
    f"You are shown what has happened, and you answer one question. {sections.ON_QUOTES}\n\n"
    "{{rules}}\n\nYour name is {{name}}.\n\n{{directive}}",
    entity.TEMPLATE.user,
)
JUDGE_TEMPLATE = PromptTemplate(
    f"You are shown a transcript, and you answer one question about it. {sections.ON_QUOTES}",
    "The transcript:\n{{transcript}}",
)


class TranscriptTooLong(BadInput):
    """The transcript does not fit the judge's `context_bytes`. It is never cut."""


def entity_prompt(asking: Asking, draft: EntityPrompt, memories: str, spec: ModelSpec) -> Prompt:
    """What the entity would be shown on a turn, with the question in place of its actions."""
    template = _FOR_ENTITIES if spec.system is None and spec.prompt is None else _own_template(spec)
    system, user = template.fill(draft.slots_without_turn(memories))
    return _with_question(system, f"{user}\n\nThis question is for you alone, and is not a turn.", asking, spec)


def judge_prompt(asking: Asking, spec: ModelSpec, starts: datetime | None) -> Prompt:
    """Raises `TranscriptTooLong`."""
    transcript = "\n".join(_lines(asking.transcript, starts)) or "(Nothing was said or done.)"
    if (size := most_tokens(transcript)) > spec.context_bytes:
        raise TranscriptTooLong(
            f"the transcript has {size:,} bytes, and does not fit the judge's context_bytes of {spec.context_bytes:,}"
        )
    system, user = judge_template(spec).fill({"transcript": transcript})
    return _with_question(system, user, asking, spec)


def judge_template(spec: ModelSpec) -> PromptTemplate:
    """Raises `BadInput`."""
    template = JUDGE_TEMPLATE.override(spec.system, spec.prompt)
    if "transcript" not in template.slots():
        raise BadInput("a judge's prompt needs the slot {{transcript}}")
    return template


def asked_again(prompt: Prompt, complaint: str) -> Prompt:
    user = f"{prompt.user}\n\nYour last reply could not be used: {quoted(complaint, 400)}"
    return Prompt(prompt.system, user, prompt.schema_json)


def _own_template(spec: ModelSpec) -> PromptTemplate:
    return PromptTemplate(spec.system or _FOR_ENTITIES.system, spec.prompt or _FOR_ENTITIES.user)


def _with_question(system: str, user: str, asking: Asking, spec: ModelSpec) -> Prompt:
    """The question comes last, so that a provider can cache the rest for a respondent's other questions."""
    question = asking.question
    schema = _answer_schema(question, is_shuffled=asking.spec.shuffle)
    thinking = {REASONING: {"type": "string"}} if spec.reasoning else {}
    fields = {**thinking, ANSWER: schema}
    form = ", ".join(f'"{name}": {field["type"]}' for name, field in fields.items())
    guide = [f"Answer with one JSON object, in this form: {{{form}}}", f"{ANSWER}: {_answer_in_words(question)}"]
    if spec.reasoning:
        guide.append(f"{REASONING}: Your thinking, before you answer.")
    user = "\n\n".join([user, question.ask, "\n".join(guide)])
    return Prompt(system, user, orjson.dumps(closed_object(fields)).decode())


def _answer_schema(question: Question, *, is_shuffled: bool) -> Schema:
    if question.min is not None and question.max is not None:
        is_short = question.max - question.min < _MOST_LISTED_NUMBERS
        return {"type": "integer", **({"enum": list(range(question.min, question.max + 1))} if is_short else {})}
    if choices := question.choices:
        is_listed = not is_shuffled or len(choices) <= _MOST_SHUFFLED_IN_SCHEMA
        return {
            "type": "string" if isinstance(choices[0], str) else "number",
            **({"enum": choices} if is_listed else {}),
        }
    return {"type": "number" if question.kind == "number" else "string"}


def _answer_in_words(question: Question) -> str:
    if question.choices:
        return f"One of {', '.join(map(as_json, question.choices))}."
    if question.kind == "scale":
        return f"A whole number from {question.min} to {question.max}."
    return "A number." if question.kind == "number" else "Your answer, in words."


def _lines(transcript: Sequence[TranscriptEntry], starts: datetime | None) -> Iterator[str]:
    last_round = None
    for line in transcript:
        if line.round != last_round:
            last_round = line.round
            yield f"Round {line.round}:"
        yield f"{as_json(line.actor)}, {times.when(line.t_ms, starts)}, {_deed(line)}"


def _deed(line: TranscriptEntry) -> str:
    if line.kind == "said":
        audience = as_json(line.to) if line.to else sections.audience((), heard_by_all=line.heard_by_all)
        return f"said to {audience}: {as_json(line.text)}"
    if line.kind == "wrote":
        return f"wrote the file {as_json(line.path)}: {as_json(line.text)}"
    return f"played {as_json(line.text)}" if line.kind == "played" else "left"
