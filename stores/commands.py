"""The inbox through which any process reaches a session. The session's writer carries each command out once."""

import sqlite3
from collections.abc import Mapping
from typing import Any

from attrs import define, frozen

from nullspace_actors.errors import Conflict, SessionDeleted
from nullspace_actors.units import quote
from stores import deletions
from stores.bulk import fetch_rows


@frozen
class PostedCommand:
    id: int
    session_id: int
    body: str


@frozen
class CommandAnswer:
    refusal: str  # empty if the command was carried out
    message_id: int | None = None  # of the message that a `say` became


@define
class Closing:
    """The job that closes a command. Once it is committed, a caller in this process has its answer without a read."""

    command_id: int
    answer: CommandAnswer
    has_run: bool = False  # it does not run if its session's writes are dropped

    def __call__(self, db: sqlite3.Connection) -> None:
        close(db, self.command_id, self.answer.refusal, self.answer.message_id)
        self.has_run = True


@define
class AddingClosed:
    """The job that adds a command which was carried out without waiting in the inbox."""

    session_id: int
    body: str
    message_id: int
    command_id: int | None = None  # once it has run

    def __call__(self, db: sqlite3.Connection) -> None:
        sql = "INSERT INTO commands (session, body, fences, outcome, message) VALUES (?, ?, 0, '', ?)"
        self.command_id = db.execute(sql, (self.session_id, self.body, self.message_id)).lastrowid


def post(db: sqlite3.Connection, session_id: int, body: str, *, key: str | None = None, fences: bool = False) -> int:
    """Adds a command, as JSON, to the inbox, and gives its id. A repeated key gives the first command's.

    Once a command that `fences` is here, no fenced write that was made without knowing of it can commit.
    """
    deletions.refuse_deleted(db, session_id)
    earlier = "SELECT id, body FROM commands WHERE session = ? AND key = ?"
    if key is not None and (row := db.execute(earlier, (session_id, key)).fetchone()):
        if row[1] != body:
            raise Conflict(f"the key {quote(key)} was already used for a different command")
        return int(row[0])
    sql = "INSERT INTO commands (session, key, body, fences) VALUES (?, ?, ?, ?) RETURNING id"
    return int(db.execute(sql, (session_id, key, body, fences)).fetchone()[0])


def fence(db: sqlite3.Connection, command_id: int) -> None:
    db.execute("UPDATE commands SET fences = 1 WHERE id = ?", (command_id,))


def outcome(db: sqlite3.Connection, command_id: int) -> str | None:
    """None while it waits; then empty if it was carried out, or else why it was refused."""
    found: str | None = _column(db, command_id, "outcome")
    return found


def answer(db: sqlite3.Connection, command_id: int) -> CommandAnswer | None:
    """None while it waits."""
    if (refusal := outcome(db, command_id)) is None:
        return None
    return CommandAnswer(refusal, _column(db, command_id, "message"))


def _column(db: sqlite3.Connection, command_id: int, name: str) -> Any:
    """Raises `SessionDeleted`."""
    if row := db.execute(f"SELECT {name} FROM commands WHERE id = ? AND session", (command_id,)).fetchone():
        return row[0]
    raise SessionDeleted


def close(db: sqlite3.Connection, command_id: int, refusal: str, message_id: int | None = None) -> None:
    db.execute("UPDATE commands SET outcome = ?, message = ? WHERE id = ?", (refusal, message_id, command_id))


def waiting(db: sqlite3.Connection, session_id: int | None = None) -> list[PostedCommand]:
    which, values = ("", ()) if session_id is None else ("AND session = ?", (session_id,))
    source = f"commands INDEXED BY waiting_commands WHERE outcome IS NULL {which}"
    rows = fetch_rows(db, "id, session, body", source, values)
    return [PostedCommand(*row) for row in sorted(rows)]


def overtaken(db: sqlite3.Connection, last_known: Mapping[int, int]) -> set[int]:
    """Of these sessions, those with a waiting fence that is newer than the last command they knew of."""
    sql = "SELECT session, id FROM commands INDEXED BY waiting_commands WHERE outcome IS NULL AND fences"
    return {session for session, number in db.execute(sql) if number > last_known.get(session, number)}


def carried_out(db: sqlite3.Connection, session_id: int) -> list[str]:
    """The operator's commands that were not refused, oldest first. Remote residents' posts are left out."""
    sql = """SELECT body FROM commands
        WHERE session = ? AND outcome = '' AND json_type(body, '$.publish') IS NULL ORDER BY id"""
    return [body for (body,) in db.execute(sql, (session_id,))]


def delete(db: sqlite3.Connection, session_id: int) -> None:
    """Deletes a session's commands. An empty row of no session keeps the highest id, so that none is used twice."""
    (last,) = db.execute("SELECT max(id) FROM commands").fetchone()
    db.execute("DELETE FROM commands WHERE session IN (0, ?)", (session_id,))
    if last is not None:
        db.execute(
            "INSERT OR IGNORE INTO commands (id, session, body, fences, outcome) VALUES (?,0,'{}',0,'')", (last,)
        )
