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
from nullspace_actors.questions.asking import Asking
from nullspace_actors.questions.reading import ANSWER
from nullspace_actors.questions.transcript import TranscriptEntry
from nullspace_actors.scenario.answer_forms import AnswerForm
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.tables.answers import AnswerValue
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
    form = AnswerForm(question.kind, min=question.min, max=question.max)
    return asking_for(
        form, question.choices, system, f"{user}\n\n{question.ask}", spec, is_shuffled=asking.spec.shuffle
    )


def asking_for(
    form: AnswerForm,
    choices: Sequence[AnswerValue],
    system: str,
    user: str,
    spec: ModelSpec,
    *,
    is_shuffled: bool = False,
) -> Prompt:
    """The prompt that follows these texts with how to answer. `choices` are in the order in which they are shown."""
    schema = _answer_schema(form, choices, is_shuffled=is_shuffled)
    thinking = {REASONING: {"type": "string"}} if spec.reasoning else {}
    fields = {**thinking, ANSWER: schema}
    shape = ", ".join(f'"{name}": {field["type"]}' for name, field in fields.items())
    guide = [f"Answer with one JSON object, in this form: {{{shape}}}", f"{ANSWER}: {_answer_in_words(form, choices)}"]
    if spec.reasoning:
        guide.append(f"{REASONING}: Your thinking, before you answer.")
    user = "\n\n".join([user, "\n".join(guide)])
    return Prompt(system, user, orjson.dumps(closed_object(fields)).decode())


def _answer_schema(form: AnswerForm, choices: Sequence[AnswerValue], *, is_shuffled: bool) -> Schema:
    if form.min is not None and form.max is not None:
        is_short = form.max - form.min < _MOST_LISTED_NUMBERS
        return {"type": "integer", **({"enum": list(range(form.min, form.max + 1))} if is_short else {})}
    if choices:
        is_listed = not is_shuffled or len(choices) <= _MOST_SHUFFLED_IN_SCHEMA
        return {
            "type": "string" if isinstance(choices[0], str) else "number",
            **({"enum": choices} if is_listed else {}),
        }
    return {"type": "number" if form.kind == "number" else "string"}


def _answer_in_words(form: AnswerForm, choices: Sequence[AnswerValue]) -> str:
    if choices:
        return f"One of {', '.join(map(as_json, choices))}."
    if form.kind == "scale":
        return f"A whole number from {form.min} to {form.max}."
    return "A number." if form.kind == "number" else "Your answer, in words."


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
