"""The SQL for sessions and their logs, as plain functions of a connection."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from hashlib import sha256
from typing import Any

import orjson
from attrs import Factory, frozen

from nullspace_actors.errors import BadInput, SessionDeleted, UnknownSession
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote
from stores.bulk import insert_rows

LOG_ROW = ("INSERT INTO log", "(?,?,?,CAST(? AS TEXT))")
_PAGE = 1_000
_PAGE_BYTES = 4 * 2**20  # an event that writes a file may be a megabyte
_EVENTS = "SELECT CAST(body AS BLOB) FROM log WHERE session = ? AND seq > ? ORDER BY seq LIMIT ?"
_COLUMNS = """SELECT id, name, scenario, started_at, labels, coalesce(finished, 0)
    FROM sessions LEFT JOIN summaries ON session = id"""


@frozen
class NewSession:
    name: str
    log: Sequence[bytes]
    started_at: float | None = None  # Unix seconds on the wall clock, or None in virtual time
    labels: Mapping[str, Any] = Factory(dict)


@frozen
class StoredSession:
    id: int
    name: str
    scenario_id: int
    started_at: float | None
    labels: Mapping[str, Any]
    finished: bool

    def age_ms(self, now: float) -> int | None:
        """At this Unix time. None for a session in virtual time."""
        return None if self.started_at is None else round((now - self.started_at) * 1000)


def create(db: sqlite3.Connection, scenario: bytes, sessions: Sequence[NewSession]) -> list[StoredSession]:
    key = sha256(scenario).digest()
    sql = "INSERT OR IGNORE INTO scenarios VALUES (?, ?, CAST(? AS TEXT))"
    db.execute(sql, (_next_id(db, "scenario"), key, scenario))
    (scenario_id,) = db.execute("SELECT id FROM scenarios WHERE hash = ?", (key,)).fetchone()
    first = _next_id(db, "session")
    rows: list[object] = []
    log: list[object] = []
    for number, new in enumerate(sessions, first):
        rows += (number, new.name, scenario_id, new.started_at, orjson.dumps(new.labels).decode())
        for seq, body in enumerate(new.log, 1):
            log += (number, seq, 0, body)
    try:
        insert_rows(db, "INSERT INTO sessions", "(?,?,?,?,?,NULL)", rows)
    except sqlite3.IntegrityError:
        raise BadInput(f"the store already has a session named like {quote(sessions[0].name)}") from None
    insert_rows(db, *LOG_ROW, log)
    return [StoredSession(n, s.name, scenario_id, s.started_at, s.labels, False) for n, s in enumerate(sessions, first)]


def _next_id(db: sqlite3.Connection, noun: str) -> int:
    """A deleted one's id is never given again, since any process may still know it by that."""
    sql = f"SELECT max(id) FROM (SELECT max(id) AS id FROM {noun}s UNION ALL SELECT max({noun}) FROM deletions)"
    return int(db.execute(sql).fetchone()[0] or 0) + 1


def every(db: sqlite3.Connection) -> list[StoredSession]:
    return [stored_session(row) for row in db.execute(f"{_COLUMNS} ORDER BY id")]


def first(db: sqlite3.Connection) -> StoredSession:
    return stored_session(db.execute(f"{_COLUMNS} ORDER BY id LIMIT 1").fetchone())


def count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM sessions").fetchone()[0])


def named(db: sqlite3.Connection, name: str) -> StoredSession:
    if row := db.execute(f"{_COLUMNS} WHERE name = ?", (name,)).fetchone():
        return stored_session(row)
    known = [each for (each,) in db.execute("SELECT name FROM sessions LIMIT 1000")]
    raise UnknownSession(f"unknown session {quote(name)}; {suggest(name, known)}")


def stored_session(row: tuple[Any, ...]) -> StoredSession:
    return StoredSession(row[0], row[1], row[2], row[3], orjson.loads(row[4]), bool(row[5]))


def scenario(db: sqlite3.Connection, scenario_id: int) -> bytes:
    """Raises `SessionDeleted` if it has gone with its last session."""
    row = db.execute("SELECT CAST(body AS BLOB) FROM scenarios WHERE id = ?", (scenario_id,)).fetchone()
    if row is None and db.execute("SELECT 1 FROM deletions WHERE scenario = ?", (scenario_id,)).fetchone():
        raise SessionDeleted
    return bytes(row[0])


def log_page(db: sqlite3.Connection, session_id: int, after_seq: int, most: int = -1) -> list[bytes]:
    return [body for (body,) in db.execute(_EVENTS, (session_id, after_seq, most))]


def log(db: sqlite3.Connection, session_id: int, after_seq: int = 0) -> Iterator[bytes]:
    """A session's events, read in pages, so that a slow reader keeps no transaction open."""
    while True:
        page, size = [], 0
        with closing(db.execute(_EVENTS, (session_id, after_seq, _PAGE))) as rows:
            for (body,) in rows:
                page.append(body)
                if (size := size + len(body)) >= _PAGE_BYTES:
                    break
        yield from page
        after_seq += len(page)
        if len(page) < _PAGE and size < _PAGE_BYTES:
            return


def saved(db: sqlite3.Connection, session_id: int) -> tuple[bytes | None, list[bytes]]:
    """The latest snapshot, and the events since."""
    row = db.execute("SELECT seq, CAST(body AS BLOB) FROM snapshots WHERE session = ?", (session_id,)).fetchone()
    seq, snapshot = row or (0, None)
    return snapshot, log_page(db, session_id, seq)


def current_summary(db: sqlite3.Connection, session_id: int) -> bytes | None:
    """The stored summary, unless the log has grown since."""
    row = db.execute(
        """SELECT CAST(body AS BLOB) FROM summaries
        WHERE session = ?1 AND seq = (SELECT max(seq) FROM log WHERE session = ?1)""",
        (session_id,),
    ).fetchone()
    return row[0] if row else None


def why_none_executed(db: sqlite3.Connection, session_id: int) -> str | None:
    """If the session has had turns and none was executed: how the last one ended, and why."""
    turns = "FROM log WHERE session = ? AND iif(json_valid(body), json_extract(body, '$.k'), '') = 'turn'"
    sql = f"SELECT 1 {turns} AND json_extract(body, '$.status') IS NULL LIMIT 1"  # the default is left out
    if db.execute(sql, (session_id,)).fetchone():
        return None
    sql = f"SELECT json_extract(body, '$.status'), json_extract(body, '$.reason') {turns} ORDER BY seq DESC LIMIT 1"
    last = db.execute(sql, (session_id,)).fetchone()
    return "{}: {}".format(*last) if last else _why_none_decided(db, session_id)


def _why_none_decided(db: sqlite3.Connection, session_id: int) -> str | None:
    """The same for residents on a model, if invalid replies ended every run before any step."""
    if not db.execute("SELECT 1 FROM calls WHERE session = ? LIMIT 1", (session_id,)).fetchone():
        return None
    facts = """FROM (
        SELECT seq, iif(json_valid(body), json_extract(body, '$.fact'), NULL) AS fact FROM log WHERE session = ?
    )"""
    sql = f"""SELECT 1 {facts} WHERE json_extract(fact, '$.callback') = 'step'
        OR json_extract(fact, '$.k') = 'run_ended' AND json_extract(fact, '$.reason') != 'invalid_result' LIMIT 1"""
    if db.execute(sql, (session_id,)).fetchone():
        return None
    sql = f"""SELECT json_extract(fact, '$.detail') {facts}
        WHERE json_extract(fact, '$.k') = 'run_ended' ORDER BY seq DESC LIMIT 1"""
    last = db.execute(sql, (session_id,)).fetchone()
    return f"a resident's: {last[0]}" if last else None
