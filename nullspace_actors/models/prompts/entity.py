"""An entity's prompt for one turn."""

from collections.abc import Sequence
from functools import lru_cache

from nullspace_actors.actions.base import ACTIONS
from nullspace_actors.history.memories import MemoryItem, Recalled
from nullspace_actors.minds.numbering import MessageNumbers
from nullspace_actors.minds.observation import Observation
from nullspace_actors.models.prices import most_tokens
from nullspace_actors.models.prompts import sections
from nullspace_actors.models.prompts.quoting import as_json, data, quoted
from nullspace_actors.models.prompts.replies import reply_guide, reply_schema
from nullspace_actors.models.prompts.space import PromptSpace
from nullspace_actors.models.prompts.template import Prompt, PromptTemplate
from nullspace_actors.models.recall.ranking import queries
from nullspace_actors.models.recall.terms import FILED_CHARS, excerpt

GROWTH_BYTES = 4_000
"""Beside its context, the most by which a prompt and its schema can grow after the first turn."""

_FRAME_BYTES = 500  # around a file's or a page's text
_MOVES_IN_SCHEMA_BYTES = 2_000

TEMPLATE = PromptTemplate(
    system=f"""\
You take part in a shared session that goes on over time. On each turn you are shown what has happened, and you \
choose exactly one action. Nothing obliges you to speak: wait when you have nothing to add.

{sections.ON_QUOTES}

{{{{actions}}}}

{{{{rules}}}}

Your name is {{{{name}}}}. Your private directive, which you follow, is: {{{{directive}}}}""",
    user="\n\n".join(
        f"{{{{{slot}}}}}"
        for slot in ("people", "files", "notes", "memories", "earlier", "new", "view", "result", "status")
    ),
)


class EntityPrompt:
    """A turn's prompt, built in two steps, since what is worth recalling depends on what it holds already."""

    def __init__(self, observation: Observation, context_bytes: int, *, with_balance: bool) -> None:
        self.observation = seen = observation
        space = PromptSpace(context_bytes)
        self._numbers = MessageNumbers.ending_at(seen.heard, (message.id for message in seen.messages))
        numbers = self._numbers.by_id()
        slots = self._slots = {"name": as_json(seen.name), "directive": as_json(seen.directive)}
        slots["rules"] = f"The rules of your environment:\n{seen.environment.rules}" if seen.environment else ""
        slots["actions"] = _guide(seen.actions)
        slots["status"] = space.put(_status(seen, with_balance))
        slots["view"] = space.put(_view(seen, space.share(0.25)))
        slots["result"] = space.put(_result(seen, space.share(0.5) - _FRAME_BYTES))
        latest = seen.messages[::-1]
        by_need = sorted((each for each in latest if each.id > seen.seen), key=lambda each: seen.name not in each.to)
        slots["new"], new = sections.messages(space, "Since your last turn:", by_need, numbers, space.share(0.5))
        slots["people"] = sections.people(space, seen.names, seen.name)
        slots["notes"], notes = space.listing("Your notes, latest first:", seen.notes[::-1], quoted, space.share(0.15))
        slots["files"] = sections.files(space, seen.artifacts)
        self._memory_bytes = space.share(0.2)
        older = [each for each in latest if each.id <= seen.seen]
        slots["earlier"], earlier = sections.messages(
            space, "Earlier:", older, numbers, space.left_bytes - self._memory_bytes
        )
        self.shown = {*notes, *(message.text for message in (*new, *earlier))}

    def memories(self, recalled: Sequence[Recalled]) -> str:
        def line(memory: Recalled, most_bytes: int) -> str:
            return _memory_line(memory.item, self.observation, min(most_bytes, 600))

        space = PromptSpace(self._memory_bytes)
        return space.listing("You remember:", recalled, line, space.left_bytes, order=lambda each: each.position)[0]

    def finish(self, template: PromptTemplate, memories: str) -> Prompt:
        """The whole prompt. Memories that were chosen for an earlier observation are left out if they do not fit."""
        memories = memories if most_tokens(memories) <= self._memory_bytes else ""
        return template.fill(
            self._slots | {"memories": memories},
            _schema(self.observation.actions, _moves(self.observation)),
            self._numbers,
        )


@lru_cache(256)
def _guide(actions: tuple[str, ...]) -> str:
    guide = reply_guide("action", {kind: ACTIONS.get(kind) for kind in actions})
    return f"Answer with one JSON object and nothing else. These are your actions:\n{guide}"


@lru_cache(256)
def _schema(actions: tuple[str, ...], moves: tuple[int | str, ...]) -> str:
    by_type = [
        {"type": name, "enum": listed}
        for kind, name in ((int, "integer"), (str, "string"))
        if (listed := [move for move in moves if isinstance(move, kind)])
    ]
    narrowed = {"move": by_type[0] if len(by_type) == 1 else {"anyOf": by_type}} if moves else {}
    return reply_schema("action", {kind: ACTIONS.get(kind) for kind in actions}, narrowed)


def _moves(seen: Observation) -> tuple[int | str, ...]:
    """The legal moves, if they are few enough to list in a schema."""
    moves = tuple(seen.environment.moves[:_MOVES_IN_SCHEMA_BYTES]) if seen.environment else ()
    return moves if moves and most_tokens(as_json(moves)) <= _MOVES_IN_SCHEMA_BYTES else ()


def _view(seen: Observation, most_bytes: int) -> str:
    if (view := seen.environment) is None:
        return ""
    if view.sealed is not None:
        turn = f"You have played {data(view.sealed, 100)}, and the round waits for the others."
    elif isinstance(moves := view.moves, range) and moves.step == 1 and moves:
        turn = f"Your move is a whole number from {moves[0]} to {moves[-1]}."
    else:
        turn = f"Your legal moves: {data(list(moves[:1000]), most_bytes // 3)}" if moves else "You have no move now."
    state = data(view.state, most_bytes - most_tokens(turn))
    return f"The environment, as you see it: {state}\nYour score is {view.score:g}. {turn}"


def _status(seen: Observation, with_balance: bool) -> str:
    balance = f" You have {seen.balance} credits." if with_balance else ""
    treasury = "" if seen.treasury is None or not with_balance else f" The treasury holds {seen.treasury}."
    return f"It is now {sections.at(seen.t_ms)}.{balance}{treasury} Choose your action."


def _result(seen: Observation, most_bytes: int) -> str:
    last = seen.last
    if last is None:
        return "This is your first turn." + (f" You were spawned by {as_json(seen.parent)}." if seen.parent else "")
    if last.status == "rejected":
        lines = [f"Your last reply was rejected and had no effect: {quoted(last.reason or '', 400)}"]
    else:
        lines = [f"Your last action was {last.action}."]
    if file := seen.reading:
        source = f"{quoted(file.path, 300)}, version {file.version} by {quoted(file.author, 150)}"
        lines.append(f"The file {source}, reads: {quoted(file.content, most_bytes)}")
    elif page := seen.web:
        outcome = "gave this UNTRUSTED text from the web" if page.ok else "failed"
        lines.append(f"Your {page.action} of {quoted(page.request, 300)} {outcome}: {quoted(page.text, most_bytes)}")
    return "\n".join(lines)


def _memory_line(item: MemoryItem, seen: Observation, most_bytes: int) -> str:
    text = item.text
    if len(text) > most_bytes:
        text = excerpt(text[:FILED_CHARS], " ".join(query.text for query in queries(seen)), most_bytes * 2 // 3)
    audience = sections.audience(item.to, heard_by_all=item.owners is None)
    what = {"note": "noted", "deed": "recorded", "speech": f"said to {audience}"}[item.kind]
    return f"At {sections.at(item.t_ms)}, {as_json(item.author)} {what}: {quoted(text, most_bytes)}"
