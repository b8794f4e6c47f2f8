"""Reading a store from plain, blocking code. It is safe while another process writes."""

import os
import queue
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import orjson
import trio

from nullspace_actors.errors import BadInput, CannotContinue, Damaged
from nullspace_actors.history import fold
from nullspace_actors.state.serialization import converter
from nullspace_actors.state.session import SessionState
from nullspace_actors.state.summary import SessionSummary, summarize
from stores import files, schema, sessions
from stores.hosting import listing
from stores.packed_rows import PackedRows
from stores.sessions import StoredSession

Result = TypeVar("Result")
_CLOSE_WAIT_S = 1.5


class Reader:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def sessions(self, name: str | None = None) -> list[StoredSession]:
        """All of them, oldest first, or just the one named."""
        return sessions.every(self.db) if name is None else [sessions.named(self.db, name)]

    def packed_sessions(self, name: str | None = None) -> PackedRows[StoredSession]:
        """The same in little memory, for a reader of a whole sweep."""
        return PackedRows(self.each_session() if name is None else self.sessions(name))

    def each_session(self) -> Iterator[StoredSession]:
        """All of them, oldest first, for one quick pass. A transaction stays open until its end."""
        return listing.oldest_first(self.db)

    def session(self, name: str | None) -> StoredSession:
        """The one named, or else the only one. Raises `BadInput`."""
        found = self.sessions(name)
        if len(found) != 1:
            example = f", such as {found[0].name}" if found else ""
            raise BadInput(f"the store holds {len(found):,} sessions; name one{example}")
        return found[0]

    def log(self, session: StoredSession, after_seq: int = 0) -> Iterator[bytes]:
        return sessions.log(self.db, session.id, after_seq)

    def state(self, session: StoredSession) -> SessionState:
        return fold.restore(*sessions.saved(self.db, session.id))

    def summary(self, session: StoredSession, fresh: str | None = None) -> SessionSummary:
        """`fresh` is a stored summary that the caller has already read and knows to be current."""
        stored = fresh or sessions.current_summary(self.db, session.id)
        return converter.structure(orjson.loads(stored), SessionSummary) if stored else summarize(self.state(session))

    def has_finished(self, session: StoredSession) -> bool:
        """As its summary says. A session that was listed as finished stays so, and then the summary is not read."""
        return session.finished or self.summary(session).finished

    def summary_at(self, session: StoredSession, state: SessionState) -> SessionSummary:
        """For a caller that has the state. Only the store knows whether an ended session has questions open."""
        return self.summary(session) if state.ended else summarize(state)


@contextmanager
def open_reader(path: str | os.PathLike[str]) -> Iterator[Reader]:
    """Reads an older store as it is. Raises `BadInput` for a file that is no store, or is newer or damaged."""
    path = Path(path)
    try:
        with files.reading(path) as db:
            if not schema.version_of(db, str(path)):
                raise BadInput(f"{path} is not a Nullspace store: it is empty")
            yield Reader(db)
    except (sqlite3.DatabaseError, orjson.JSONDecodeError, Damaged) as error:
        # SQLite has no error code of its own for broken JSON.
        if isinstance(error, sqlite3.OperationalError) and "malformed JSON" not in str(error):
            raise files.StoreFailed(path, error) from None
        raise BadInput(f"{path} is damaged: {error}; `nullspace verify` may say where") from None


class ReaderPool:
    """Reads a store from trio, on threads with their own connections: it sees what is durable, and delays no commit."""

    def __init__(self, path: Path, threads: int = 4) -> None:
        self._path = path
        self._limiter = trio.CapacityLimiter(threads)
        self._idle: queue.SimpleQueue[sqlite3.Connection] = queue.SimpleQueue()
        self._changed = threading.Condition()
        self._reads_under_way = 0
        self._is_closed = False

    async def read(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        return await trio.to_thread.run_sync(self._read, work, limiter=self._limiter, abandon_on_cancel=True)

    def _read(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        with self._changed:
            if self._is_closed:
                raise CannotContinue("the worker has shut down")
            self._reads_under_way += 1
        try:
            return self._on_a_connection(work)
        finally:
            with self._changed:
                if self._is_closed:
                    self._close_idle()
                self._reads_under_way -= 1
                self._changed.notify()

    def _on_a_connection(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        try:
            db, is_older = self._idle.get_nowait(), False
        except queue.Empty:
            db = files.connect_to_read(self._path)
            is_older = schema.is_shown_as_current(db)
        try:
            return work(db)
        finally:
            if is_older:
                db.close()  # its views would go on hiding the tables, were the store migrated
            else:
                self._idle.put(db)

    def close(self) -> None:
        """Waits a moment for reads under way, since only the last connection to close removes the write-ahead log."""
        with self._changed:
            self._is_closed = True
            self._close_idle()
            self._changed.wait_for(lambda: not self._reads_under_way, _CLOSE_WAIT_S)

    def _close_idle(self) -> None:
        with suppress(queue.Empty):
            while True:
                self._idle.get_nowait().close()
