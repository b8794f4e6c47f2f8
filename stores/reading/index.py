"""The SQL of the reading index, which lies in the store or, if that may not be written, in a temporary database."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from threading import RLock
from typing import Any

from attrs import Factory, define, frozen

from stores.reading.blocks import SEPARATOR, Block, RowCriteria

_SCRIPT = Path(__file__).parents[1] / "migrations" / "2" / "reading.sql"
_BLOCK = f"SELECT {', '.join(Block._fields)} FROM reading_blocks WHERE session = :session"


@frozen
class IndexPart:
    """A group of one session's tables that are indexed together."""

    session: int
    name: str
    layout: bytes  # changes with the form of the rows


@define
class IndexStep:
    """What the events after `after`, and up to `last`, add to a part."""

    part: IndexPart
    after: int
    last: int = 0
    stamp: bytes = b""
    blocks: list[tuple[str, Block]] = Factory(list)  # each with its table's name
    states: list[tuple[int, bytes]] = Factory(list)  # each with its event's number, and compressed
    totals: bytes = b""


def stamp_at(db: sqlite3.Connection, part: IndexPart, seq: int) -> bytes | None:
    """Identifies a session's log up to an event. None if the session has been deleted."""
    row = db.execute(
        """SELECT name, started_at, labels, hash, log.body FROM sessions
        JOIN scenarios ON scenarios.id = scenario JOIN log ON session = sessions.id WHERE session = ? AND seq = ?""",
        (part.session, seq),
    ).fetchone()
    return sha256(part.layout + repr(row).encode()).digest() if row else None


class ReadingIndex:
    """The index's tables in one database. Threads may share it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._lock = db, RLock()

    @classmethod
    def temporary(cls) -> "ReadingIndex":
        """One that no other process can open, and that is gone when this one ends."""
        db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        db.execute("PRAGMA cache_size = -64000")
        db.execute("PRAGMA journal_mode = MEMORY")  # a journal on disk would keep erased text
        db.executescript(_SCRIPT.read_text("utf-8"))
        return cls(db)

    def covered(self, store: sqlite3.Connection, part: IndexPart) -> int:
        """How many events of the store's log the part holds."""
        sql = "SELECT seq, stamp FROM reading_progress WHERE session = ? AND part = ?"
        row = self._first(sql, (part.session, part.name))
        return row[0] if row and row[1] == stamp_at(store, part, row[0]) else 0

    def totals(self, part: IndexPart) -> bytes:
        row = self._first(
            "SELECT totals FROM reading_progress WHERE session = ? AND part = ?", (part.session, part.name)
        )
        return row[0] if row else b""

    def add(self, store: sqlite3.Connection, step: IndexStep) -> bool:
        """Stores a step. Gives False if its session is gone, or if another worker has moved the index on."""
        part, db = step.part, self._db
        key = part.session, part.name
        with self._lock:
            if self.covered(store, part) != step.after or stamp_at(store, part, step.last) != step.stamp:
                return False
            if not step.after:
                db.execute("DELETE FROM reading_blocks WHERE session = ? AND part = ?", key)
                db.execute("DELETE FROM reading_states WHERE session = ? AND part = ?", key)
            blocks = [(*key, name, *block) for name, block in step.blocks]
            db.executemany("INSERT OR REPLACE INTO reading_blocks VALUES (?,?,?,?,?,?,?,?,?,?)", blocks)
            db.executemany("INSERT INTO reading_states VALUES (?,?,?,?)", [(*key, *each) for each in step.states])
            progress = (*key, step.last, step.stamp, step.totals)
            db.execute("INSERT OR REPLACE INTO reading_progress VALUES (?,?,?,?,?)", progress)
        return True

    def erase(self, sessions: Iterable[int]) -> None:
        """Takes these sessions out of a temporary index, and leaves no copy of their text in its file."""
        keys = [(each,) for each in sessions]
        with self._lock:
            changes_before = self._db.total_changes
            for table in ("reading_progress", "reading_blocks", "reading_states"):
                self._db.executemany(f"DELETE FROM {table} WHERE session = ?", keys)
            if self._db.total_changes > changes_before:
                self._db.execute("VACUUM")

    def blocks(
        self, session: int, table: str, criteria: RowCriteria, after: int, last: int, *, backwards: bool = False
    ) -> Iterator[Block]:
        """The blocks that may have rows which meet the criteria, from the events after `after` and up to `last`."""
        text = max(criteria.text.split(b"\n"), key=len)  # a line break may stand between two columns
        sql = f"""{_BLOCK} AND name = :table AND first_seq <= :last AND first_seq >= coalesce((
                SELECT max(first_seq) FROM reading_blocks
                WHERE session = :session AND name = :table AND first_seq <= :after
            ), 0)
            AND last_seq > :after AND (:quiet OR NOT all_quiet) AND instr(owners, :owner)
            {"AND instr(texts, :text)" if text else ""}
            ORDER BY first_seq {"DESC" if backwards else ""} LIMIT 1"""
        values = {
            "session": session,
            "table": table,
            "quiet": criteria.quiet,
            "owner": SEPARATOR + criteria.owner + SEPARATOR if criteria.owner else SEPARATOR,
            "text": text,
        }
        while after < last and (row := self._first(sql, values | {"after": after, "last": last})):
            yield (block := Block(*row))
            if backwards:
                last = block.first_seq - 1
            else:
                after = block.last_seq

    def block_of_turn(self, session: int, number: int) -> Block | None:
        """The block of `turns` that has this turn, if the index has come so far."""
        sql = f"{_BLOCK} AND name = 'turns' AND last_turn >= :number ORDER BY last_turn LIMIT 1"
        row = self._first(sql, {"session": session, "number": number})
        return Block(*row) if row else None

    def latest_state(self, session: int, after: int, last: int) -> tuple[int, bytes] | None:
        """The latest snapshot from after event `after` and up to `last`, with its event's number."""
        sql = (
            "SELECT seq, body FROM reading_states WHERE session = ? AND seq > ? AND seq <= ? ORDER BY seq DESC LIMIT 1"
        )
        row = self._first(sql, (session, after, last))
        return (row[0], zlib.decompress(row[1])) if row else None

    def _first(self, sql: str, values: Any) -> Any:
        with self._lock:
            return next(iter(self._db.execute(sql, values).fetchall()), None)
