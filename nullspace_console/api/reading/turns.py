"""One turn: what was asked, what was answered, the verdict and the charge."""

from attrs import frozen

from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.models.call_records import CallRecord, decode_request
from nullspace_actors.tables import TABLES
from nullspace_actors.units import Credits
from nullspace_actors.validation import setting
from nullspace_console.api.problems import Problem
from nullspace_console.api.reading.narrator import Narrator, Row, Selection, Told
from stores import Connection
from stores.calls import records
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
    finish: str | None
    cost: Credits | None = setting("Of a failed call, what the provider may have billed to the operator.")
    worst_case: Credits | None
    input_tokens: int | None
    output_tokens: int | None


@frozen
class TurnDetail:
    turn: Row = setting("Its row of the `turns` table.")
    rows: list[Row] = setting("What else it brought about: messages, charges, wake-ups, artifacts.")
    note: str | None = setting("What the entity chose to remember.")
    reply: str | None = setting("The mind's own text. An executed turn of a script or a rule keeps none.")
    calls: list[ModelCall] = setting("The model call behind it, if any.")


def find_turn(db: Connection, session_id: int, number: int) -> Told:
    tables = ",".join(name for name in TABLES.names() if name != "memories")
    start = checkpoints.latest_within(db, session_id, "turns", number - 1)
    narrator = Narrator(db, session_id, Selection(tables=tables), start)
    for told in narrator.tell(db, checkpoints.last_seq(db, session_id)):
        if told.turn == number:
            return told
        if narrator.state.turns > number:
            break
    raise Problem(404, f"there is no turn {number}; turns are counted from 1")


def read_turn(db: Connection, session_id: int, number: int) -> TurnDetail:
    told = find_turn(db, session_id, number)
    event, rows = told.event, told.rows
    assert isinstance(event, TurnEnded)
    turn = next(row for row in rows if row["table"] == "turns")
    transcript = records.last_attempt(db, session_id, event.entity, number)
    calls = [_model_call(transcript)] if transcript else []
    reply = calls[0].reply if calls else event.raw
    return TurnDetail(turn, [row for row in rows if row is not turn], event.note, reply, calls)


def _model_call(transcript: CallRecord) -> ModelCall:
    (options, prompt), outcome = decode_request(transcript.asked), transcript.outcome
    answer = outcome if outcome and outcome.failure is None else None
    usage = answer.usage if answer else None
    return ModelCall(
        model=str(options["model"]),
        prompt=[PromptPart("system", prompt.system), PromptPart("user", prompt.user)],
        reply=answer.text if answer else None,
        finish=answer.finish if answer else None,
        cost=outcome.cost if outcome else None,
        worst_case=transcript.worst_case,
        input_tokens=usage.input_tokens if usage else None,
        output_tokens=usage.output_tokens if usage else None,
    )
