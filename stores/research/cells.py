"""What a sweep asks of its sessions while no worker runs them."""

import sqlite3
from collections.abc import Collection, Iterable

import orjson

from nullspace_actors.history import fold
from nullspace_actors.history.codec import encode
from nullspace_actors.history.events import Halted
from stores import deletions, leases, sessions
from stores.bulk import insert_rows


def finished(db: sqlite3.Connection, session_ids: Collection[int]) -> set[int]:
    sql = "SELECT session FROM summaries WHERE finished AND session IN (SELECT value FROM json_each(?))"
    return {session for (session,) in db.execute(sql, (orjson.dumps(list(session_ids)).decode(),))}


def halt(
    db: sqlite3.Connection, session_ids: Iterable[int], reason: str, detail: str, now: float, writer: int = 0
) -> None:
    """Records why they could not go on. It leaves alone any that a live writer, other than the given one, holds."""
    for session_id in session_ids:
        if deletions.is_deleted(db, session_id):
            continue
        state = fold.restore(*sessions.saved(db, session_id))
        if state.ended or state.halt == (reason, detail) or not leases.is_free(db, session_id, now, writer):
            continue
        body = encode(Halted(state.now_ms, reason, detail))
        insert_rows(db, *sessions.LOG_ROW, (session_id, state.seq + 1, state.balances[state.last_payer], body))
