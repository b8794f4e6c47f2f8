"""The `calls` table: a row for each attempt that was sent, in the order of the session's clock."""

import sqlite3
from collections.abc import Iterator
from functools import cache

import orjson

from nullspace_actors.models.call_records import CallOutcome, decode_request, split_caller
from nullspace_actors.state.serialization import converter
from nullspace_actors.tables.calls import Attempt
from stores.calls import records
from stores.reader import Reader
from stores.sessions import StoredSession

_SENT = "FROM calls WHERE session = ? AND outcome IS NOT NULL AND json_extract(outcome, '$.sent') IS NOT 0"


def count_attempts(db: sqlite3.Connection, session: int, before_ms: int = 2**62) -> int:
    count: int = db.execute(f"SELECT count(*) {_SENT} AND t_ms < ?", (session, before_ms)).fetchone()[0]
    return count


def answer_dates(db: sqlite3.Connection, session: int) -> list[str]:
    """The dates on which models answered. A replay has those of its recording, and format 1 has none."""
    sql = "SELECT DISTINCT json_extract(outcome, '$.answered_on') FROM calls WHERE session = ?"
    return [date for (date,) in db.execute(sql, (session,)) if date]


def read_attempts(reader: Reader, stored: StoredSession, start: int = 0, count: int = -1) -> Iterator[Attempt]:
    """`count` attempts, or all, after the first `start`."""

    @cache
    def residents() -> set[str]:
        return {resident.name for resident in reader.summary(stored).residents}

    @cache
    def models_in_prompts(caller: str) -> dict[int, object]:
        calls = records.read_calls(reader.db, stored.id, caller, 0)
        return {call.number: decode_request(call.asked)[0]["model"] for call in calls}

    sql = f"""SELECT t_ms, caller, number, model, purpose, outcome {_SENT}
        ORDER BY t_ms, number, caller, attempt LIMIT ? OFFSET ?"""
    for t_ms, caller, number, model, purpose, body in reader.db.execute(sql, (stored.id, count, start)):
        outcome = converter.structure(orjson.loads(body), CallOutcome)
        usage, (name, question) = outcome.usage, split_caller(caller)
        yield Attempt(
            t_ms=t_ms,
            caller=name,
            purpose=purpose or ("decision" if caller in residents() else "turn"),
            number=number,
            model=model if model or purpose else models_in_prompts(caller)[number],  # type: ignore[arg-type]
            served_by=outcome.served_by,
            status=outcome.status,
            input_tokens=usage.input_tokens if usage else None,
            cached_tokens=usage.cache_read_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            reasoning_tokens=usage.reasoning_tokens if usage else None,
            cost=outcome.cost,
            latency_ms=outcome.latency_ms,
            schema_sent=outcome.schema_sent,
            differences=outcome.differences,
            error=outcome.failure,
            question=question,
        )
