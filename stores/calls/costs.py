"""What the recorded calls cost."""

import sqlite3
from collections.abc import Collection

import orjson

_COST = "coalesce(json_extract(outcome, '$.cost'), 0)"
_ANSWERED = "json_extract(outcome, '$.failure') IS NULL"


def answered(db: sqlite3.Connection, session_ids: Collection[int]) -> list[tuple[int, str, int]]:
    """For each of these sessions' callers: the session, the caller, and what its answered calls cost."""
    sql = f"""SELECT session, caller, sum({_COST}) FROM calls
        WHERE session IN (SELECT value FROM json_each(?)) AND {_ANSWERED} GROUP BY session, caller"""
    return db.execute(sql, (orjson.dumps(list(session_ids)).decode(),)).fetchall()


def highest_worst_case(db: sqlite3.Connection) -> int:
    """The most that any call so far has had to hold."""
    return int(db.execute("SELECT coalesce(max(worst_case), 0) FROM calls").fetchone()[0])


def of_questions(db: sqlite3.Connection, session_ids: Collection[int]) -> list[tuple[int, str, int]]:
    """The same, for the calls of questions alone."""
    sql = f"""SELECT session, caller, sum({_COST}) FROM calls
        WHERE session IN (SELECT session FROM questions WHERE session IN (SELECT value FROM json_each(?)))
        AND purpose IN ('question', 'judge') AND {_ANSWERED} GROUP BY session, caller"""
    return db.execute(sql, (orjson.dumps(list(session_ids)).decode(),)).fetchall()


def lost(db: sqlite3.Connection, dead_writers: Collection[int]) -> int:
    """What failed and interrupted calls may have cost, with any bill's excess over its worst case.

    A caller's last attempt is left out while it may still be in flight, and so is a fork's copy of its parent's call.
    """
    sql = f"""SELECT total(loss) FROM (
            SELECT *, iif({_ANSWERED}, {_COST} - worst_case, {_COST}) AS loss FROM calls
        ) AS own JOIN sessions ON sessions.id = own.session
        WHERE loss > 0
        AND NOT (json_extract(outcome, '$.failure') IS 'interrupted' AND EXISTS (
            SELECT 1 FROM writers WHERE writers.id = sessions.writer AND id NOT IN (SELECT value FROM json_each(?))
        ) AND NOT EXISTS (
            SELECT 1 FROM calls WHERE (session, caller) = (own.session, own.caller)
            AND (number, attempt) > (own.number, own.attempt)
        ))
        AND NOT EXISTS (
            SELECT 1 FROM sessions AS parent JOIN calls ON calls.session = parent.id
            WHERE parent.name = json_extract(sessions.labels, '$.parent') AND parent.id < sessions.id
            AND (caller, number, attempt, outcome) = (own.caller, own.number, own.attempt, own.outcome)
        )"""
    return int(db.execute(sql, (orjson.dumps(list(dead_writers)).decode(),)).fetchone()[0])
