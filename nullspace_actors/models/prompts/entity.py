"""An entity's prompt for one turn."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

from attrs import evolve

from nullspace_actors.actions.base import ACTIONS, Changes, can_change
from nullspace_actors.environments.moves import LegalMove
from nullspace_actors.history.memories import MemoryItem, Recalled
from nullspace_actors.minds.numbering import MessageNumbers
from nullspace_actors.minds.observation import Observation
from nullspace_actors.models.prices import most_tokens
from nullspace_actors.models.prompts import sections, times
from nullspace_actors.models.prompts.options import PromptOptions
from nullspace_actors.models.prompts.quoting import as_json, data, quoted
from nullspace_actors.models.prompts.replies import reply_guide, reply_schema
from nullspace_actors.models.prompts.space import PromptSpace
from nullspace_actors.models.prompts.template import Prompt, PromptTemplate
from nullspace_actors.models.recall.ranking import QUERY_CHARS, Query, queries
from nullspace_actors.models.recall.terms import FILED_CHARS, excerpt
from nullspace_actors.names import ENVIRONMENT
from nullspace_actors.state.rows import Message
from nullspace_actors.validation import key_of
from nullspace_actors.validation.schema import Schema

GROWTH_BYTES = 4_000
"""Beside its context, the most by which a prompt and its schema can grow after the first turn."""

_FRAME_BYTES = 500  # around a file's or a page's text
_MOVES_IN_SCHEMA_BYTES = 2_000

TEMPLATE = PromptTemplate(
    system=f"""\
On each turn you are shown what has happened, and you choose one action. {sections.ON_QUOTES}

{{{{actions}}}}

{{{{rules}}}}

Your name is {{{{name}}}}.

{{{{directive}}}}""",
    user="\n\n".join(
        f"{{{{{slot}}}}}"
        for slot in ("people", "files", "notes", "memories", "earlier", "new", "view", "result", "phase", "status")
    ),
)


class EntityPrompt:
    """A turn's prompt, built in two steps, since what is worth recalling depends on what it holds already."""

    def __init__(self, observation: Observation, options: PromptOptions, about: str = "") -> None:
        """`about` is a question that is put to the entity, which then guides its recall most."""
        self.observation = seen = observation
        self._about = about
        self._options = options
        self._numbers = MessageNumbers.ending_at(seen.heard, (message.id for message in seen.messages))
        space, numbers = PromptSpace(options.context_bytes), self._numbers.by_id()

        def messages(heading: str, by_need: Sequence[Message], most_bytes: int) -> tuple[str, Sequence[Message]]:
            return sections.messages(space, heading, by_need, numbers, options.starts, most_bytes)

        slots = self._slots = {"name": as_json(seen.name), "directive": _directive(seen)}
        slots["rules"] = f"The rules of your environment:\n{seen.environment.rules}" if seen.environment else ""
        slots["phase"] = seen.phase_prompt or ""
        slots["actions"] = "" if about else _guide(seen.actions, _move_types(seen), options.reasoning)
        slots["status"] = space.put(_status(seen, options))
        slots["view"] = space.put(_view(seen, space.share(0.25)))
        slots["result"] = space.put(_result(seen, space.share(0.5) - _FRAME_BYTES))
        news = sorted(seen.new_messages, key=lambda each: (seen.name not in each.to, -each.id))
        slots["new"], new = messages("Since your last turn:", news, space.share(0.5))
        slots["people"] = sections.people(space, seen.names, seen.name, all_present=seen.environment is None)
        slots["notes"], notes = space.listing("Your notes, latest first:", seen.notes[::-1], quoted, space.share(0.15))
        slots["files"] = sections.files(space, seen.artifacts)
        self._memory_bytes = space.share(0.2)
        older = [each for each in reversed(seen.messages) if each.id <= seen.seen or each.sender == seen.name]
        slots["earlier"], earlier = messages("Earlier:", older, space.left_bytes - self._memory_bytes)
        self.shown = {*notes, *(message.text for message in (*new, *earlier))}

    def is_for(self, observation: Observation) -> bool:
        """Whether that observation gives this same prompt."""
        own = self.observation
        if own.balance != observation.balance and not self._options.with_balance:
            own = evolve(own, balance=observation.balance)
        return own == observation

    @cached_property
    def queries(self) -> list[Query]:
        """What to recall by."""
        about = [Query(self._about[:QUERY_CHARS], 1.0)] if self._about else []
        return [*about, *queries(self.observation)]

    def memories(self, recalled: Sequence[Recalled]) -> str:
        def line(memory: Recalled, most_bytes: int) -> str:
            return _memory_line(memory.item, self.queries, self._options.starts, min(most_bytes, 600))

        space = PromptSpace(self._memory_bytes)
        return space.listing("You remember:", recalled, line, space.left_bytes, order=lambda each: each.position)[0]

    def slots_without_turn(self, memories: str) -> dict[str, str]:
        """What the entity knows, with nothing that asks it to act."""
        seen = self.observation
        result = self._slots["result"] if seen.reading or seen.web else ""
        return self._slots | {"memories": memories, "result": result, "status": _situation(seen, self._options)}

    def finish(self, template: PromptTemplate, memories: str) -> Prompt:
        """The whole prompt. Memories that were chosen for an earlier observation are left out if they do not fit."""
        seen, reasoning = self.observation, self._options.reasoning
        memories = memories if most_tokens(memories) <= self._memory_bytes else ""
        system, user = template.fill(self._slots | {"memories": memories})
        schema = _schema(
            seen.actions, _move_types(seen), _choices(seen), can_reply=bool(seen.messages), reasoning=reasoning
        )
        return Prompt(system, user, schema, self._numbers, reasoning)


def _directive(seen: Observation) -> str:
    """The author's own text. A descendant's was written by an entity, so it is quoted."""
    if seen.parent is None or not seen.directive:
        return seen.directive
    return f"{as_json(seen.parent)} created you with this aim, which you follow: {as_json(seen.directive)}"


MoveTypes = tuple[Any, ...]  # classes of `TypedMove`, which mypy does not take for hashable
Choices = tuple[tuple[str, frozenset[int | str]], ...]
"""The values to which fields of the schema are limited."""


def _in_order(actions: tuple[str, ...], move_types: MoveTypes) -> dict[str, type]:
    """Moves and speech, and then the rest by name. A small model favours what comes first, so files do not."""
    first = Changes.GAME | Changes.MESSAGES
    ordered = sorted(actions, key=lambda kind: (not can_change([kind], first), kind))
    others = {kind: ACTIONS.get(kind) for kind in ordered if not (move_types and kind == "env_act")}
    return {**{each.kind: each for each in move_types}, **others}


@lru_cache(256)
def _guide(actions: tuple[str, ...], move_types: MoveTypes, reasoning: bool) -> str:
    return reply_guide("action", _in_order(actions, move_types), reasoning=reasoning)


@lru_cache(256)
def _schema(
    actions: tuple[str, ...], move_types: MoveTypes, choices: Choices, *, can_reply: bool, reasoning: bool
) -> str:
    narrowed = {field: _one_of(values) for field, values in choices}
    if not can_reply and "speak" in actions:
        narrowed["speak.reply_to"] = {"type": "null"}
    return reply_schema("action", _in_order(actions, move_types), narrowed, reasoning=reasoning)


def _one_of(values: frozenset[int | str]) -> Schema:
    """They are sorted, since a provider compiles each schema that is new to it, and limits how many."""
    by_type: list[Schema] = [
        {"type": name, "enum": listed}
        for kind, name in ((int, "integer"), (str, "string"))
        if (listed := sorted(value for value in values if isinstance(value, kind)))
    ]
    return by_type[0] if len(by_type) == 1 else {"anyOf": by_type}


def _typed_moves(seen: Observation) -> Sequence[LegalMove]:
    moves = seen.environment.moves if seen.environment else ()
    return moves if moves and isinstance(moves[0], LegalMove) else ()


def _move_types(seen: Observation) -> MoveTypes:
    return tuple(each.move_type for each in _typed_moves(seen)) if "env_act" in seen.actions else ()


def _choices(seen: Observation) -> Choices:
    """The legal moves, or the legal values of typed moves' fields, if they are few enough to list in a schema."""
    if typed := _typed_moves(seen):
        fields = {f"{each.kind}.{key_of(name)}": values for each in typed for name, values in each.choices.items()}
    else:
        fields = {"move": tuple(seen.environment.moves[:_MOVES_IN_SCHEMA_BYTES]) if seen.environment else ()}
    room = _MOVES_IN_SCHEMA_BYTES // max(1, len(fields))
    short = {field: values for field, values in fields.items() if 0 < len(values) <= room}
    return tuple((field, frozenset(values)) for field, values in short.items() if most_tokens(as_json(values)) <= room)


def _view(seen: Observation, most_bytes: int) -> str:
    if (view := seen.environment) is None:
        return ""
    if view.sealed is not None:
        turn = f"You have played {data(view.sealed, 100)}, and the round waits for the others."
    elif typed := _typed_moves(seen):
        turn = f"Your legal moves: {'; '.join(_legal_move(each, most_bytes // 3 // len(typed)) for each in typed)}."
    elif isinstance(moves := view.moves, range) and moves.step == 1 and moves:
        turn = f"Your move is a whole number from {moves[0]} to {moves[-1]}."
    else:
        turn = f"Your legal moves: {data(list(moves[:1000]), most_bytes // 3)}" if moves else "You have no move now."
    state = data(view.state, most_bytes - most_tokens(turn))
    return f"The environment, as you see it: {state}\nYour score is {view.score:g}. {turn}"


def _legal_move(move: LegalMove, most_bytes: int) -> str:
    room = most_bytes // max(1, len(move.choices))
    limits = [f"{key_of(name)} one of {data(values[:1000], room)}" for name, values in move.choices.items()]
    return f"{move.kind}, with {' and '.join(limits)}" if limits else move.kind


def _status(seen: Observation, options: PromptOptions) -> str:
    return f"{_situation(seen, options)} It is your turn. {_closing_question(seen.actions)}"


@lru_cache(256)
def _closing_question(actions: tuple[str, ...]) -> str:
    return "What do you say or do?" if can_change(actions, Changes.MESSAGES) else "What do you do?"


def _situation(seen: Observation, options: PromptOptions) -> str:
    sentences = [times.now(seen.t_ms, options.starts)]
    if options.with_balance:
        sentences.append(f"You have {seen.balance} credits, which pay for your turns.")
        if seen.treasury is not None:
            sentences.append(f"The treasury holds {seen.treasury}.")
    return " ".join(sentences)


def _result(seen: Observation, most_bytes: int) -> str:
    last = seen.last
    if last is None:
        return "This is your first turn." + (f" You were spawned by {as_json(seen.parent)}." if seen.parent else "")
    if last.status == "rejected":
        lines = [f"Your last reply was rejected and had no effect: {quoted(last.reason or '', 400)}"]
    else:
        was_typed = last.action == "env_act" and _typed_moves(seen)
        lines = [f"Your last action was {'a move' if was_typed else last.action}."]
    if file := seen.reading:
        source = f"{quoted(file.path, 300)}, version {file.version} by {quoted(file.author, 150)}"
        lines.append(f"The file {source}, reads: {quoted(file.content, most_bytes)}")
    elif page := seen.web:
        outcome = "gave this UNTRUSTED text from the web" if page.ok else "failed"
        lines.append(f"Your {page.action} of {quoted(page.request, 300)} {outcome}: {quoted(page.text, most_bytes)}")
    return "\n".join(lines)


def _memory_line(item: MemoryItem, asked: Sequence[Query], starts: datetime | None, most_bytes: int) -> str:
    text = item.text
    if len(text) > most_bytes:
        text = excerpt(text[:FILED_CHARS], " ".join(query.text for query in asked), most_bytes * 2 // 3)
    if item.author == ENVIRONMENT:
        return f"You were told, {times.when(item.t_ms, starts)}: {quoted(text, most_bytes)}"
    audience = sections.audience(item.to, heard_by_all=item.owners is None)
    what = {"note": "noted", "deed": "recorded", "speech": f"said to {audience}"}[item.kind]
    return f"{as_json(item.author)}, {times.when(item.t_ms, starts)}, {what}: {quoted(text, most_bytes)}"
