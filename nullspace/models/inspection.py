"""One turn or decision as the model saw it: the exact prompt, the raw reply, the verdict and the cost."""

import os
from typing import Any

import orjson
from attrs import evolve, frozen

from nullspace_actors.actions.lenient_json import find_object
from nullspace_actors.errors import BadInput
from nullspace_actors.failures import storable
from nullspace_actors.history.codec import decode
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.minds.protocol import REASONING
from nullspace_actors.models.call_records import CallOutcome, CallRecord, decode_request
from nullspace_actors.models.exchange import Finish, Usage
from nullspace_actors.state.rows import Timed
from nullspace_actors.units import Credits, Millis, quote
from stores import Connection, Reader, StoredSession, open_reader
from stores.calls import records


@frozen(kw_only=True)
class Inspection(Timed):
    """A turn, or a resident's decision, which has no `status`. With no model call, `model` and `prompt` are None."""

    session: str
    number: int
    name: str
    t_ms: Millis
    status: str | None = None
    action: str | None = None
    reason: str | None = None
    charge: Credits | None = None
    model: str | None = None
    options: dict[str, Any] | None = None
    system: str | None = None
    prompt: str | None = None
    schema: dict[str, Any] | None = None
    reply: str | None = None
    reasoning: str | None = None
    """The provider's own, and then any that `reasoning: true` asked for."""
    tidied: tuple[str, ...] = ()
    served_by: str | None = None
    finish: Finish | None = None
    usage: Usage | None = None
    worst_case: Credits | None = None
    cost: Credits | None = None
    """Of the tokens. For a failed call, what the provider may have billed to the operator."""
    tool_call: dict[str, Any] | None = None
    calls: tuple["Inspection", ...] = ()
    """Those that a user's own mind or runtime made, in the order in which they began."""


def inspect(
    db: str | os.PathLike[str], number: int | None = None, *, session: str | None = None, resident: str | None = None
) -> Inspection:
    """A session's turn or, with `resident`, that resident's decision. Both count from 1; the default is the last."""
    with open_reader(db) as reader:
        stored = reader.session(session)
        if resident is None:
            return inspect_turn(reader, stored, number)
        return inspect_decision(reader, stored, resident, number)


def inspect_turn(reader: Reader, stored: StoredSession, number: int | None = None) -> Inspection:
    last = reader.summary(stored).turns
    number = _within(number, last, f"{stored.name} has", "turn")
    turn = decode(records.turn_event(reader.db, stored.id, number, last))
    assert isinstance(turn, TurnEnded)
    return inspect_turn_event(reader.db, stored, number, turn)


def inspect_turn_event(db: Connection, stored: StoredSession, number: int, turn: TurnEnded) -> Inspection:
    verdict = Inspection(
        session=stored.name,
        number=number,
        name=turn.entity,
        t_ms=turn.t_ms - turn.took_ms,
        status=turn.status,
        action=turn.action,
        reason=turn.reason,
        charge=turn.charge,
        reply=turn.raw,
        tidied=turn.tidied,
    )
    call = records.last_attempt(db, stored.id, turn.entity, number)
    return _with_call(verdict, call) if call else evolve(verdict, calls=_inner_calls(db, stored, turn.entity, number))


def inspect_decision(reader: Reader, stored: StoredSession, resident: str, number: int | None = None) -> Inspection:
    state = reader.state(stored)
    name = state.find(resident)
    if name is None or name in state.entities:
        raise BadInput(f"{stored.name} has no resident {quote(resident)}")
    number = _within(number, records.last_number(reader.db, stored.id, name) or 0, f"{name} has", "model decision")
    call = records.last_attempt(reader.db, stored.id, name, number)
    if call is None and (calls := _inner_calls(reader.db, stored, name, number)):
        return Inspection(session=stored.name, number=number, name=name, t_ms=calls[0].t_ms, calls=calls)
    if call is None:
        raise BadInput(f"decision {number} of {name} called no model")
    decision = Inspection(
        session=stored.name,
        number=number,
        name=name,
        t_ms=call.t_ms,
        reason=call.outcome.failure if call.outcome else "the call was not made, or was interrupted",
        tool_call=records.read_tool_call(reader.db, stored.id, name, number),
    )
    return _with_call(decision, call)


def _inner_calls(db: Connection, stored: StoredSession, name: str, number: int) -> tuple[Inspection, ...]:
    found = []
    for *_, call in records.inner_calls(db, stored.id, name, number).values():
        failure = call.outcome.failure if call.outcome else "the call was not made"
        bare = Inspection(session=stored.name, number=number, name=name, t_ms=call.t_ms, reason=failure)
        found.append(_with_call(bare, call))
    return tuple(found)


def _within(number: int | None, last: int, owner: str, noun: str) -> int:
    if not 1 <= (number := last if number is None else number) <= last:
        raise BadInput(f"{owner} {noun}s 1 to {last}, and no {noun} {number}" if last else f"{owner} no {noun}s")
    return number


def _with_call(verdict: Inspection, call: CallRecord) -> Inspection:
    options, prompt = decode_request(call.asked)
    if (model := options.pop("model")) is None:  # a calling mind's own call
        return evolve(verdict, worst_case=call.worst_case, cost=call.outcome.cost if call.outcome else None)
    asked = evolve(
        verdict,
        model=str(model),
        options=options,
        system=prompt.system,
        prompt=prompt.user,
        schema=orjson.loads(prompt.schema_json),
        worst_case=call.worst_case,
    )
    if (outcome := call.outcome) is None or outcome.failure is not None:
        return evolve(asked, cost=outcome.cost if outcome else None)
    return evolve(
        asked,
        reply=outcome.text,
        reasoning=_reasoning(outcome),
        served_by=outcome.served_by,
        finish=outcome.finish,
        usage=outcome.usage,
        cost=outcome.cost,
    )


def _reasoning(outcome: CallOutcome) -> str | None:
    thoughts = [outcome.reasoning]
    found = find_object(outcome.text)
    if found:
        thoughts.append(found.thought)
    if found and outcome.has_reasoning and isinstance(asked_for := found.data.get(REASONING), str):
        thoughts.append(storable(asked_for))
    return "\n\n".join(thought.strip() for thought in thoughts if thought.strip()) or None
