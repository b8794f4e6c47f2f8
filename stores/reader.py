"""Reading a store from plain, blocking code. It is safe while another process writes."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import orjson

from nullspace_actors.errors import BadInput
from nullspace_actors.history import fold
from nullspace_actors.state.serialization import converter
from nullspace_actors.state.session import SessionState
from nullspace_actors.state.summary import SessionSummary, summarize
from stores import files, schema, sessions
from stores.sessions import StoredSession


class Reader:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def sessions(self, name: str | None = None) -> list[StoredSession]:
        """All of them, oldest first, or just the one named."""
        return sessions.every(self.db) if name is None else [sessions.named(self.db, name)]

    def log(self, session: StoredSession, after_seq: int = 0) -> Iterator[bytes]:
        return sessions.log(self.db, session.id, after_seq)

    def state(self, session: StoredSession) -> SessionState:
        return fold.restore(*sessions.saved(self.db, session.id))

    def summary(self, session: StoredSession) -> SessionSummary:
        stored = sessions.current_summary(self.db, session.id)
        return converter.structure(orjson.loads(stored), SessionSummary) if stored else summarize(self.state(session))


@contextmanager
def open_reader(path: str | os.PathLike[str]) -> Iterator[Reader]:
    """Migrates an older store first. Raises `BadInput` for a file that is no store, or is newer or damaged."""
    path = Path(path)
    try:
        with closing(files.connect_to_read(path)) as db:
            version = schema.version_of(db, str(path))
            if not version:
                raise BadInput(f"{path} is not a Nullspace store: it is empty")
            if version < len(schema.MIGRATIONS):
                files.connect_to_write(path).close()
            yield Reader(db)
    except sqlite3.OperationalError as error:
        raise files.StoreFailed(path, error) from None
    except sqlite3.DatabaseError as error:
        raise BadInput(f"{path} is damaged: {error}") from None
