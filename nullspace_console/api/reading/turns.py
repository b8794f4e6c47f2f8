"""One turn: what was asked, what was answered, the verdict and the charge."""

from attrs import frozen

from nullspace.live.reading.rows import EventRows, Row, RowFilter, RowReader, TurnRow
from nullspace.models.inspection import Inspection, inspect_turn_event
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.tables import TABLES
from nullspace_actors.units import Credits
from nullspace_actors.validation import setting
from nullspace_console.api.problems import Problem
from stores import Connection, StoredSession
from stores.hosting import checkpoints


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
    cost: Credits | None = setting("Of a failed call, what the provider may have billed to the operator.")
    worst_case: Credits | None
    input_tokens: int | None
    output_tokens: int | None


@frozen
class TurnDetail:
    turn: TurnRow = setting("Its row of the `turns` table.")
    rows: list[Row] = setting("What else it brought about: messages, charges, wake-ups, artifacts.")
    note: str | None = setting("What the entity chose to remember.")
    reply: str | None = setting("The mind's own text. An executed turn of a script or a rule keeps none.")
    calls: list[ModelCall] = setting("The model call behind it, if any.")


def find_turn(db: Connection, session_id: int, number: int) -> EventRows:
    tables = ",".join(name for name in TABLES.names() if name != "memories")
    start = checkpoints.latest_within(db, session_id, "turns", number - 1)
    reader = RowReader(db, session_id, RowFilter(tables=tables), start)
    for found in reader.read(db, checkpoints.last_seq(db, session_id)):
        if found.turn == number:
            return found
        if reader.state.turns > number:
            break
    raise Problem(404, f"there is no turn {number}; turns are counted from 1")


def read_turn(db: Connection, stored: StoredSession, number: int) -> TurnDetail:
    found = find_turn(db, stored.id, number)
    assert isinstance(found.event, TurnEnded)
    inspection = inspect_turn_event(db, stored, number, found.event)
    turn = next(row for row in found.rows if row["table"] == "turns")
    others = [row for row in found.rows if row is not turn]
    calls = _model_calls(inspection)
    return TurnDetail(turn, others, found.event.note, calls[0].reply if calls else inspection.reply, calls)


def _model_calls(turn: Inspection) -> list[ModelCall]:
    if turn.model is None:
        return []
    call = ModelCall(
        model=turn.model,
        prompt=[PromptPart("system", turn.system or ""), PromptPart("user", turn.prompt or "")],
        reply=turn.reply if turn.finish else None,
        reasoning=turn.reasoning,
        finish=turn.finish,
        cost=turn.cost,
        worst_case=turn.worst_case,
        input_tokens=turn.usage.input_tokens if turn.usage else None,
        output_tokens=turn.usage.output_tokens if turn.usage else None,
    )
    return [call]
