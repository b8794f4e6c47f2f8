"""The record of model and tool calls, as plain functions of a connection."""

import itertools
import sqlite3
from collections.abc import Iterator
from typing import Any

import orjson

from nullspace_actors.models.call_records import AHEAD, CallOutcome, CallRecord, inner_callers
from nullspace_actors.sessions.ports import Job
from nullspace_actors.state.serialization import converter, to_json
from stores.bulk import RowJob
from stores.calls import deltas

WHOLE_EVERY = 200
"""Reading one prompt rebuilds at most this many."""
_PAGE = 32
_OF_CALL = "FROM calls WHERE session = ?1 AND caller = ?2 AND number = ?3"

# Each row of these begins with the session, the caller and the number.
_ATTEMPTS = """(SELECT count(*) FROM calls AS earlier
    WHERE (earlier.session, earlier.caller, earlier.number) = (column1, column2, column3))"""
_ADD_ATTEMPT = (
    f"""INSERT INTO calls SELECT column1, column2, column3, {_ATTEMPTS},
    column4, column5, column6, column7, column8, column9, column12, column10, column11 FROM (""",
    ")",
)
_SET_OUTCOME = (
    "UPDATE calls SET outcome = column4 FROM (",
    f") WHERE (session, caller, number, attempt) = (column1, column2, column3, {_ATTEMPTS} - 1)",
)
_SET_NUMBER = (
    f"UPDATE calls SET number = column3, t_ms = column4, attempt = attempt + {_ATTEMPTS} FROM (",
    f") WHERE (session, caller, number) = (column1, column2, {AHEAD})",
)


class CallWriter:
    """Makes the jobs that record one caller's calls. They must run in the order in which they were made."""

    def __init__(self, session: int, caller: str) -> None:
        self._key = session, caller
        self._base = ""
        self._written = 0

    def planned(self, call: CallRecord) -> RowJob:
        whole = self._written % WHOLE_EVERY == 0
        prompt = deltas.whole(call.asked) if whole else deltas.difference(call.asked, self._base)
        self._base, self._written = call.asked, self._written + 1
        at = call.asked.find(call.memories)
        span = (at, len(call.memories)) if at >= 0 else (0, 0)
        row = (*self._key, call.number, call.t_ms, whole, prompt, call.worst_case, *span, call.model, call.purpose)
        return RowJob(_ADD_ATTEMPT, (*row, None), self._key)

    def with_outcome(self, planned: RowJob, outcome: CallOutcome) -> Job:
        """One job that does the work of `planned` and of `answered`."""
        return RowJob(_ADD_ATTEMPT, (*planned.row[:-1], to_json(outcome).decode()), self._key)

    def answered(self, number: int, outcome: CallOutcome) -> Job:
        return RowJob(_SET_OUTCOME, (*self._key, number, to_json(outcome).decode()), self._key)

    def numbered(self, number: int, t_ms: int) -> Job:
        """Gives the calls that were made ahead of a turn the number and the time of that turn."""
        return RowJob(_SET_NUMBER, (*self._key, number, t_ms), self._key)

    def used_tool(self, number: int, body: object) -> Job:
        row = (*self._key, number, orjson.dumps(body).decode())
        return lambda db: db.execute("INSERT OR REPLACE INTO tool_calls VALUES (?, ?, ?, ?)", row)


def read_calls(db: sqlite3.Connection, session: int, caller: str, first_number: int) -> Iterator[CallRecord]:
    """In order, and in pages, so that no transaction stays open."""
    start = db.execute(
        """SELECT number, attempt - 1 FROM calls WHERE session = ? AND caller = ? AND number < ? AND whole
        ORDER BY number DESC, attempt DESC LIMIT 1""",
        (session, caller, first_number),
    ).fetchone()
    sql = """SELECT number, attempt, t_ms, whole, prompt, worst_case, memories_at, memories_chars, outcome,
        model, purpose FROM calls
        WHERE session = ? AND caller = ? AND (number, attempt) > (?, ?) ORDER BY number, attempt LIMIT ?"""
    after, asked = start or (0, -1), ""
    while page := db.execute(sql, (session, caller, *after, _PAGE)).fetchall():
        after = page[-1][:2]
        for number, _, t_ms, whole, prompt, worst_case, at, chars, outcome, model, purpose in page:
            asked = deltas.rebuild(prompt, "" if whole else asked)
            if number >= first_number:
                ended = outcome and converter.structure(orjson.loads(outcome), CallOutcome)
                yield CallRecord(number, t_ms, asked, worst_case, asked[at : at + chars], ended, model, purpose)


def any_call(db: sqlite3.Connection, session: int) -> bool:
    return db.execute("SELECT 1 FROM calls WHERE session = ?", (session,)).fetchone() is not None


def last_number(db: sqlite3.Connection, session: int, caller: str) -> int | None:
    sql = "SELECT max(number) FROM calls WHERE session = ? AND caller = ?"
    callers = [caller, *list_inner_callers(db, session, caller)]
    return max(filter(None, (db.execute(sql, (session, each)).fetchone()[0] for each in callers)), default=None)


def read_tool_call(db: sqlite3.Connection, session: int, caller: str, number: int) -> Any:
    sql = "SELECT body FROM tool_calls WHERE session = ? AND caller = ? AND number = ?"
    row = db.execute(sql, (session, caller, number)).fetchone()
    return orjson.loads(row[0]) if row else None


def read_tool_list(db: sqlite3.Connection, session: int, caller: str, decision: int | None) -> Any:
    """The tools that a resident had at a decision, or at its last."""
    sql = """SELECT body FROM tool_calls WHERE session = ? AND caller = ? AND number < 0 AND number >= ?
        ORDER BY number LIMIT 1"""
    row = db.execute(sql, (session, caller, -(decision or 2**62))).fetchone()
    return orjson.loads(row[0]) if row else []


def last_attempt(db: sqlite3.Connection, session: int, caller: str, number: int) -> CallRecord | None:
    return next(reversed(attempts(db, session, caller, number)), None)


def attempts(db: sqlite3.Connection, session: int, caller: str, number: int) -> list[CallRecord]:
    return list(itertools.takewhile(lambda call: call.number == number, read_calls(db, session, caller, number)))


def turn_event(db: sqlite3.Connection, session: int, number: int, turns: int) -> bytes:
    """The event of a session's turn, counted from the nearer end."""
    order, skip = ("ASC", number - 1) if number <= turns // 2 else ("DESC", turns - number)
    sql = f"""SELECT CAST(body AS BLOB) FROM log WHERE session = ? AND json_extract(body, '$.k') = 'turn'
        ORDER BY seq {order} LIMIT 1 OFFSET ?"""
    return bytes(db.execute(sql, (session, skip)).fetchone()[0])


def inner_calls(db: sqlite3.Connection, session: int, caller: str, number: int) -> dict[int, list[CallRecord]]:
    """The attempts at each call that this member's own code made in that turn or decision, by the call's place."""
    return {
        int(inner.rpartition("\n")[2]): attempts(db, session, inner, number)
        for inner in list_inner_callers(db, session, caller)
        if db.execute(f"SELECT 1 {_OF_CALL}", (session, inner, number)).fetchone()
    }


def list_inner_callers(db: sqlite3.Connection, session: int, caller: str) -> Iterator[str]:
    """It steps through the index from one caller to the next, since each may have many rows."""
    sql = "SELECT min(caller) FROM calls WHERE session = ? AND caller > ? AND caller < ?"
    start = found = inner_callers(caller)
    while found := db.execute(sql, (session, found, f"{start}~")).fetchone()[0]:
        yield found
