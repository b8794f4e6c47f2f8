"""One turn: what was asked, what was answered, the verdict and the charge."""

from attrs import frozen

from nullspace.live.reading.history import StoredHistory, tables_in
from nullspace.live.reading.rows import Row, TurnRow
from nullspace.models.inspection import Inspection, inspect_turn_event
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.units import Credits
from nullspace_actors.validation import setting
from nullspace_console.api.problems import Problem
from nullspace_console.rendering.costs import cost_facts
from stores import StoredSession


@frozen
class PromptPart:
    role: str
    content: str


@frozen(kw_only=True)
class ModelCall:
    model: str
    prompt: list[PromptPart]
    reply: str | None
    reasoning: str | None
    finish: str | None
    served_by: str | None
    cost: Credits | None = setting("Of a failed call, what the provider may have billed to the operator.")
    worst_case: Credits | None
    input_tokens: int | None
    output_tokens: int | None
    costs: list[str] = setting("What it cost, in the words of `nullspace inspect`.")
    by_mind: bool = setting("Whether a mind of the user's own made it, with `ask`.")


@frozen
class TurnDetail:
    turn: TurnRow = setting("Its row of the `turns` table.")
    rows: list[Row] = setting("What else it brought about: messages, charges, wake-ups, artifacts.")
    note: str | None = setting("What the entity chose to remember.")
    reply: str | None = setting("The mind's own text. An executed turn of a script or a rule keeps none.")
    calls: list[ModelCall] = setting("The model calls behind it.")
    costs: list[str] = setting("What it cost, in the words of `nullspace inspect`.")


def find_turn(history: StoredHistory, number: int) -> Row:
    return _rows_of_turn(history, number, ["turns"])[0]


def _rows_of_turn(history: StoredHistory, number: int, tables: list[str]) -> list[Row]:
    if not (rows := history.rows_of_turn(number, tables)):
        raise Problem(404, f"there is no turn {number}; turns are counted from 1")
    return rows


def read_turn(history: StoredHistory, stored: StoredSession, number: int) -> TurnDetail:
    rows = _rows_of_turn(history, number, tables_in("rows"))
    turn = next(row for row in rows if row["table"] == "turns")
    event = history.event(turn["seq"])
    assert isinstance(event, TurnEnded)
    inspection = inspect_turn_event(history.db, stored, number, event)
    others = [row for row in rows if row is not turn]
    calls = _model_calls(inspection)
    reply = calls[0].reply if inspection.model else inspection.reply
    return TurnDetail(turn, others, event.note, reply, calls, cost_facts(inspection))


def _model_calls(turn: Inspection, by_mind: bool = False) -> list[ModelCall]:
    if turn.model is None:
        return [call for inner in turn.calls for call in _model_calls(inner, by_mind=True)]
    call = ModelCall(
        model=turn.model,
        prompt=[PromptPart("system", turn.system or ""), PromptPart("user", turn.prompt or "")],
        reply=turn.reply if turn.finish else None,
        reasoning=turn.reasoning,
        finish=turn.finish,
        served_by=turn.served_by,
        cost=turn.cost,
        worst_case=turn.worst_case,
        input_tokens=turn.usage.input_tokens if turn.usage else None,
        output_tokens=turn.usage.output_tokens if turn.usage else None,
        costs=cost_facts(turn),
        by_mind=by_mind,
    )
    return [call]
