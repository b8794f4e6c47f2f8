"""Opening a store's file, and keeping its write-ahead log short."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from nullspace_actors.errors import BadInput, CannotContinue
from stores import schema

BUSY_TIMEOUT_S = 60.0
_CHECKPOINT_BYTES = 16 * 2**20


class StoreFailed(CannotContinue):
    def __init__(self, name: object, error: Exception) -> None:
        full = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
        advice = " The disk may be full: make room, then resume." if full else ""
        super().__init__(f"cannot use the store {name}: {error}. Nothing that was committed is lost.{advice}")


def connect_to_read(path: Path) -> sqlite3.Connection:
    """Connects without changing or leaving anything. Raises `BadInput` if the file is no readable store."""
    if not path.is_file():
        raise BadInput(f"{path} is not a file" if path.exists() else f"there is no store at {path}")
    # Read-only mode would leave a new write-ahead log lying there, and read-write mode would fold in an old one.
    writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    mode = "mode=ro" if _wal_of(path.resolve()).exists() else "mode=rw" if writable else "immutable=1"
    try:
        db = _connect(path, mode)
    except sqlite3.Error as error:
        raise BadInput(f"cannot open {path}: {error}") from None
    try:
        db.execute("PRAGMA query_only = ON")
        schema.version_of(db, str(path))
    except BaseException:
        db.close()
        raise
    return db


def prepare(path: Path, *, create: bool) -> None:
    """Makes the file, private to its user, or checks the one that is there."""
    if create and not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
        except OSError as error:
            raise BadInput(f"cannot create {path}: {error.strerror}") from None
    with closing(connect_to_read(path)) as db:
        if not create and not schema.version_of(db, str(path)):
            raise BadInput(f"{path} is not a Nullspace store: it is empty")


def connect_to_write(path: Path) -> sqlite3.Connection:
    db = _connect(path, "mode=rw")
    try:
        db.execute("PRAGMA synchronous = FULL")
        schema.migrate(db, str(path))
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA wal_autocheckpoint = 0")
        db.execute(f"PRAGMA journal_size_limit = {_CHECKPOINT_BYTES}")
        db.execute("PRAGMA cache_size = -4000")
        db.execute("PRAGMA user_version").fetchall()  # the first read makes the write-ahead log
    except BaseException:
        db.close()
        raise
    return db


def checkpoint_if_due(db: sqlite3.Connection, path: Path) -> None:
    """SQLite before 3.51.3 can corrupt a store if one connection commits while another checkpoints.

    So no connection checkpoints by itself, and this holds the write lock on a second connection meanwhile.
    The path is a resolved one.
    """
    if _wal_of(path).stat().st_size > _CHECKPOINT_BYTES:
        with closing(_connect(path, "mode=rw")) as guard:
            guard.execute("BEGIN IMMEDIATE")
            db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()


def is_database(path: Path) -> bool:
    """Whether an existing file is a SQLite database, or one of the files that SQLite keeps beside one."""
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0" or path.name.endswith(("-wal", "-shm"))


def _wal_of(path: Path) -> Path:
    return Path(f"{path}-wal")


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{mode}"
    return sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False)
