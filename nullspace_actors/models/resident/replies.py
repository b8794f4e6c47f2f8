"""From a model's reply to a resident's decision, and from a step to its effect."""

import json
from collections.abc import Collection, Mapping

import attrs

from nullspace_actors.actions.parsing import ENVELOPE
from nullspace_actors.actions.tidying import read_reply, tidy_recipients
from nullspace_actors.history.outcomes import Refusal
from nullspace_actors.minds.protocol import Reply
from nullspace_actors.models.resident.agenda import Agenda
from nullspace_actors.models.resident.choices import TAG, CallTool, Choice, Pause, Publish, ReadFile, choices
from nullspace_actors.models.tools import TOOLS
from nullspace_actors.names import fold
from nullspace_actors.residency.decisions import ChooseNext, Continue, Decision, Done, Wait
from nullspace_actors.residency.facts import Fact, RunEnded, Saved
from nullspace_actors.residency.results import NotSent
from nullspace_actors.residency.values import Json, invalid, printable
from nullspace_actors.residents.runtime import Context
from nullspace_actors.units import seconds
from nullspace_actors.validation import InvalidValue, read_exact

MOST_REJECTIONS = 3
"""A model is told why its reply was no use. After this many in a row the resident is blocked."""
READ_CHARS = 32_000
_BRIEF_CHARS = 200


def decide(context: Context, reply: Reply, tools: Collection[str]) -> Decision:
    agenda = Agenda.of(context)
    try:
        return _decision(context, agenda, _choose(reply, tools, context.board.names if context.board else ()))
    except InvalidValue as error:
        rejections = agenda.rejections + 1
        if rejections >= MOST_REJECTIONS:
            raise invalid(f"{rejections} replies in a row were rejected; the last: {error}") from None
        return ChooseNext(attrs.evolve(agenda, rejection=printable(str(error)), rejections=rejections).saved())


def is_rejection(fact: Fact) -> bool:
    """Whether this fact records a reply that was no valid decision."""
    if isinstance(fact, RunEnded):
        return fact.reason == "invalid_result" and fact.result == "blocked"
    agenda = json.loads(fact.agenda_json) if isinstance(fact, Saved) and fact.agenda_json else None
    return isinstance(agenda, dict) and {"rejection", "rejections"} <= agenda.keys()


async def take_step(context: Context, step: Json) -> Done:
    """Every effect goes through the guard, which journals it first."""
    step = dict(step)
    plan = step.pop("agenda")
    try:
        result = await _effect(context, step)
    except NotSent as refusal:
        result = {"ok": False, "text": printable(str(refusal))}
    entry = {key: _brief(value) for key, value in step.items() if value} | {"result": _brief(result)}
    return Done(result, Agenda.of(context).after(plan, _entry(context, entry)))


def _choose(reply: Reply, tools: Collection[str], board_names: Collection[str]) -> Choice:
    if reply.defect:
        raise InvalidValue(reply.defect)
    kinds = choices(with_tools=bool(tools))
    choice, _ = read_reply(str(reply.output), kinds, lambda data: _parse(reply.without_reasoning(data), kinds))
    if isinstance(choice, Refusal):
        raise InvalidValue(choice.reason)
    if isinstance(choice, Publish):
        meant = tidy_recipients(choice.to, lambda name: fold(name) in map(fold, board_names))
        choice = choice if meant is None else attrs.evolve(choice, to=meant)
    if isinstance(choice, CallTool) and choice.tool not in tools:
        raise InvalidValue(f"it is not one of {', '.join(tools)}", "tool")
    if isinstance(choice, Publish) and choice.reply_to is not None and reply.numbers:
        message_id = reply.numbers.id_of(choice.reply_to)
        if isinstance(message_id, Refusal):
            raise InvalidValue(message_id.reason)
        return attrs.evolve(choice, reply_to=message_id)
    return choice


def _parse(data: object, kinds: Mapping[str, type[Choice]]) -> Choice | Refusal:
    data = data[ENVELOPE] if isinstance(data, dict) and list(data) == [ENVELOPE] else data
    fields = dict(data) if isinstance(data, dict) else {}
    if not isinstance(kind := fields.pop(TAG, None), str) or kind not in kinds:
        return Refusal(f'the reply must be one JSON object whose "{TAG}" is one of {", ".join(kinds)}')
    if isinstance(fields.get("arguments"), dict):  # a model with no schema writes the object itself
        fields["arguments"] = json.dumps(fields["arguments"])
    try:
        return read_exact(kinds[kind], fields)
    except InvalidValue as error:
        return Refusal(str(error))


def _decision(context: Context, agenda: Agenda, choice: Choice) -> Decision:
    match choice:
        case Publish(text=text, to=to, reply_to=reply_to):
            return Continue({"publish": text, "to": to, "reply_to": reply_to, "agenda": choice.agenda})
        case ReadFile(path=path):
            return Continue({"read": path, "agenda": choice.agenda})
        case CallTool(tool=tool):
            return Continue({"tool": tool, "arguments": choice.parsed_arguments(), "agenda": choice.agenda})
        case Pause(seconds=seconds, reason=reason):
            saved = agenda.after(choice.agenda, _entry(context, {"waited": _brief(reason)}), waits=True)
            return Wait(for_seconds=seconds, reason=reason, agenda=saved)
    return ChooseNext(agenda.after(choice.agenda, _entry(context, {"chose_next": True})))


async def _effect(context: Context, step: Json) -> Json:
    if "publish" in step:
        return await context.guard.publish({"text": step["publish"], "to": step["to"], "reply_to": step["reply_to"]})
    if "tool" in step:
        return await context.guard.publish(step, receiver=TOOLS)
    assert context.board is not None
    if step["read"] not in context.board.artifacts:
        raise NotSent("there is no such file")
    file = await context.board.read_artifact(step["read"])
    return {"author": file.author, "characters": len(file.content), "text": file.content[:READ_CHARS]}


def _entry(context: Context, what: dict[str, Json]) -> Json:
    return {"at": f"{seconds(round(context.now * 1000))}s", **what}


def _brief(value: Json) -> Json:
    text = value if isinstance(value, str) else str(value)
    return value if len(text) <= _BRIEF_CHARS else f"{text[:_BRIEF_CHARS]}..."
