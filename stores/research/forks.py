"""Copying the start of a session's log into a new session. The parent's rows are only read."""

import sqlite3
from collections.abc import Mapping

from nullspace_actors.history import fold
from nullspace_actors.state.session import SessionState
from stores import deletions, sessions
from stores.bulk import insert_rows
from stores.calls import records


def end_of_cycle(db: sqlite3.Connection, session_id: int, cycle: int) -> int:
    """The place in the log of that cycle's last turn, or of the opening for cycle 0."""
    sql = """SELECT seq FROM log WHERE session = ? AND json_extract(body, '$.k') = 'turn'
        AND json_extract(body, '$.cycle') <= ? ORDER BY seq DESC LIMIT 1"""
    row = db.execute(sql, (session_id, cycle)).fetchone() if cycle else None
    return int(row[0]) if row else 1


def phases_of_cycles(db: sqlite3.Connection, session_id: int) -> dict[int, tuple[int, str]]:
    """The round and phase of each cycle that has one. A cycle that got no turn gives its number to the next."""
    sql = """SELECT json_extract(body, '$.cycle'), json_extract(body, '$.round'), json_extract(body, '$.phase') FROM log
        WHERE session = ? AND json_extract(body, '$.k') = 'cycle_opened' ORDER BY seq"""
    return {cycle: (number, phase) for cycle, number, phase in db.execute(sql, (session_id,)) if phase is not None}


def copy_past(db: sqlite3.Connection, parent: int, fork: int, seq: int, last_calls: Mapping[str, int]) -> None:
    """Copies the log up to `seq`, with its calls. `last_calls` has each caller's last turn or decision."""
    deletions.refuse_deleted(db, parent)
    sql = "INSERT INTO log SELECT ?, seq, balance, body FROM log WHERE session = ? AND seq <= ? ORDER BY seq"
    db.execute(sql, (fork, parent, seq))
    copied = [
        (fork, parent, caller, number)
        for member, number in last_calls.items()
        for caller in (member, *records.list_inner_callers(db, parent, member))
    ]
    for table in ("calls", "tool_calls"):
        columns = ", ".join(name for (name,) in db.execute("SELECT name FROM pragma_table_info(?) WHERE cid", (table,)))
        sql = f"INSERT INTO {table} SELECT ?, {columns} FROM {table} WHERE session = ? AND caller = ? AND number <= ?"
        db.executemany(sql, copied)


def continue_log(db: sqlite3.Connection, fork: int, bodies: list[bytes], state: SessionState) -> None:
    """Appends events that move no money, and saves the state that they lead to."""
    balance, first = state.balances[state.last_payer], state.seq - len(bodies) + 1
    insert_rows(db, *sessions.LOG_ROW, [v for at, body in enumerate(bodies, first) for v in (fork, at, balance, body)])
    db.execute("INSERT INTO snapshots VALUES (?, ?, CAST(? AS TEXT))", (fork, state.seq, fold.snapshot(state)))
