"""Opening a store's file, and keeping its write-ahead log short."""

import logging
import os
import shlex
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from nullspace_actors.errors import BadInput, CannotContinue
from stores import deletions, schema, scrubbing

log = logging.getLogger("nullspace")

BUSY_TIMEOUT_S = 60.0
_PATIENCE_S = 2.0  # with other connections that are in the way
_RETRY_S = 0.02
_WITHOUT_LOCKS = "mode=ro&vfs=unix-none"
_CHECKPOINT_BYTES = 4 * 2**20  # every commit waits for a checkpoint, so each is kept short
_PAGES_PER_LOCK = 4_096


class StoreFailed(CannotContinue):
    def __init__(self, name: object, error: Exception) -> None:
        full = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
        advice = " The disk may be full: make room, then resume." if full else ""
        super().__init__(f"cannot use the store {name}: {error}. Nothing that was committed is lost.{advice}")


class StoreMoved(StoreFailed):
    def __init__(self, name: str, renamed: Path | None) -> None:
        if renamed:
            advice = f"was renamed while in use. It is whole, and you can go on with --db {shlex.quote(str(renamed))}"
        else:
            advice = f"was moved or deleted while in use. Its latest commits are in {name}-wal: put it back, and resume"
        CannotContinue.__init__(self, f"the store {name} {advice}")


def connect_to_read(path: Path) -> sqlite3.Connection:
    """Connects without changing anything, even to an older store. Raises `BadInput` if the file is no store."""
    if not path.is_file():
        raise BadInput(f"{path} is not a file" if path.exists() else f"there is no store at {path}")
    mode = _mode_to_read(path.resolve())
    try:
        db = _connect(path, mode)
    except sqlite3.Error as error:
        raise BadInput(f"cannot open {path}: {error}") from None
    try:
        if mode == _WITHOUT_LOCKS:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the index of the write-ahead log in memory
        if 0 < schema.version_of(db, str(path)) < len(schema.MIGRATIONS):
            schema.show_as_current(db)
        db.execute("PRAGMA query_only = ON")
    except BaseException:
        db.close()
        raise
    return db


def _mode_to_read(path: Path) -> str:
    # Read-only mode would leave a new write-ahead log lying there, and read-write mode would fold in an old one.
    if not _wal_of(path).exists():
        return "mode=rw" if _is_writable(path) else "immutable=1"
    # With no `-shm` file nobody has the store open, and in a read-only folder SQLite cannot make one.
    return "mode=ro" if Path(f"{path}-shm").exists() or os.access(path.parent, os.W_OK) else _WITHOUT_LOCKS


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection for one block. If it outlasts a writer, it removes the write-ahead log as that one would have."""
    db, was_written = connect_to_read(path), False
    try:
        before = db.execute("PRAGMA data_version").fetchone()
        try:
            yield db
        finally:
            with suppress(sqlite3.Error):
                db.rollback()
                was_written = db.execute("PRAGMA data_version").fetchone() != before
    finally:
        db.close()
        if was_written and _is_writable(path.resolve()):
            # SQLite removes it when the last connection closes, unless that one is read-only.
            with suppress(sqlite3.Error), closing(_connect(path, "mode=rw")) as last:
                last.execute("PRAGMA user_version")


def prepare(path: Path, *, create: bool) -> None:
    """Makes the file, private to its user, or checks that the one that is there may be written."""
    schema.require_recent_sqlite()
    if create and not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
        except OSError as error:
            raise BadInput(f"cannot create {path}: {error.strerror}") from None
    give_up_at = time.monotonic() + _PATIENCE_S
    while True:
        with closing(connect_to_read(path)) as db:
            version = schema.version_of(db, str(path))
            may_be_running = 0 < version < len(schema.MIGRATIONS) and _may_be_running(db)
        if not create and not version:
            raise BadInput(f"{path} is not a Nullspace store: it is empty")
        if not (may_be_running and _is_open_elsewhere(path)):
            return
        if time.monotonic() >= give_up_at:
            raise CannotContinue(
                f"{path} has the older format {version}, and another process has it open, so it cannot be upgraded; "
                "end that process first, or give this command with the release that it runs"
            )
        time.sleep(_RETRY_S)


def _may_be_running(db: sqlite3.Connection) -> bool:
    """Whether a writer has left its lease, or there are stand-alone residents, whose processes take none."""
    return bool(db.execute("SELECT EXISTS (SELECT 1 FROM writers) OR EXISTS (SELECT 1 FROM residencies)").fetchone()[0])


def _is_open_elsewhere(path: Path) -> bool:
    """Every connection to a store keeps a shared lock on it, even while its process is idle or frozen."""
    with closing(_connect(path, "mode=rw", timeout_s=0)) as db:
        try:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            return True
    return False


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
        _checkpoint(db, path)


def _checkpoint(db: sqlite3.Connection, path: Path, *, drop_caches: bool = False) -> bool:
    """Returns whether the store's own file now holds every commit. A reader in mid-transaction can prevent that."""
    with closing(_connect(path, "mode=rw")) as guard:
        guard.execute("BEGIN IMMEDIATE")
        if not _copy_all_commits(db):
            return False
        if deletions.last_number(guard) and (page_size := scrubbing.page_size_to_scrub(guard)):
            scrubbing.scrub(path, page_size, scrubbing.pages_with_leftovers(_wal_of(path), page_size))
        if drop_caches:  # a commit makes other connections read their pages anew, and so not write back the old bytes
            _touch(guard)
            guard.execute("COMMIT")
    return True


def _copy_all_commits(db: sqlite3.Connection) -> bool:
    """Copies the write-ahead log into the store's own file. Another connection must hold the write lock."""
    busy, frames, copied = db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    return not busy and copied == frames


def scrub_from(db: sqlite3.Connection, first_page: int) -> int | None:
    """Scrubs a stretch of the store's file. Returns the page to go on from, or None at the end.

    That is the same page if a reader in mid-transaction is in the way.
    """
    if (path := _path_of(db)) is None:
        return None
    with closing(_connect(path, "mode=rw")) as guard:
        guard.execute("BEGIN IMMEDIATE")
        if not _copy_all_commits(db):  # another program's checkpoint could then rewrite a page as it is scrubbed
            return first_page
        if (page_size := scrubbing.page_size_to_scrub(db)) is None:
            log.warning("%s is too large or has auto_vacuum, so only VACUUM erases all traces of deleted text", path)
            return None
        end = first_page + _PAGES_PER_LOCK
        scrubbing.scrub(path, page_size, range(first_page, end))
        return end if (end - 1) * page_size < path.stat().st_size else None


def drop_old_pages(db: sqlite3.Connection) -> bool:
    """Leaves no earlier version of a page in the store's file or its write-ahead log. A reader can prevent that.

    A truncating checkpoint would keep all writers waiting for that reader. So this has the next commit start the
    log again, and cut off all that follows.
    """
    if (path := _path_of(db)) is None:
        return True
    if not (_checkpoint(db, path, drop_caches=True) and _checkpoint(db, path)):
        return False
    before = _wal_salts(path)[0]
    db.execute("PRAGMA journal_size_limit = 0")
    try:
        _touch(db)
    finally:
        db.execute(f"PRAGMA journal_size_limit = {_CHECKPOINT_BYTES}")
    current, of_last_frame = _wal_salts(path)
    return before != current == of_last_frame


def _wal_salts(path: Path) -> tuple[bytes, bytes]:
    """The salt that marks the write-ahead log's present round of frames, and that of the last frame in its file."""
    with _wal_of(path).open("rb") as wal:
        header = wal.read(32)
        wal.seek(-(24 + int.from_bytes(header[8:12])), os.SEEK_END)
        return header[16:24], wal.read(24)[8:16]


def _touch(db: sqlite3.Connection) -> None:
    """A write that changes nothing."""
    db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")


def _path_of(db: sqlite3.Connection) -> Path | None:
    """None for a store in memory, for which SQLite may give a made-up name."""
    if db.execute("PRAGMA journal_mode").fetchone() == ("memory",):
        return None
    (file,) = db.execute("SELECT file FROM pragma_database_list WHERE name = 'main'").fetchone()
    return Path(file) if file else None


def make_whole(db: sqlite3.Connection, path: Path) -> None:
    """The last writer's last step. SQLite does the same on closing, but not while a reader is connected."""
    give_up_at = time.monotonic() + _PATIENCE_S
    if deletions.last_number(db):  # the writers may all be dead, and SQLite's own checkpoint scrubs nothing
        _checkpoint(db, path)
    while not (db.execute("SELECT 1 FROM writers").fetchone() or _checkpoint(db, path)):
        if time.monotonic() >= give_up_at:
            return log.warning("a long read keeps the latest commits in %s; copy that with the store", _wal_of(path))
        time.sleep(_RETRY_S)


def identity(path: Path) -> tuple[int, int] | None:
    """What stays the same when a file is renamed. None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def rescue_moved(db: sqlite3.Connection, path: Path, opened: tuple[int, int] | None) -> Path | None:
    """If the open store was renamed in its folder, empties the write-ahead log into it and gives its new path.

    Otherwise the open file may be a deleted one, and the write-ahead log must stay as it is.
    """
    renamed = next((each for each in path.parent.glob("*") if identity(each) == opened), None)
    if renamed is None:
        return None
    busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return None if busy else renamed


def is_database(path: Path) -> bool:
    """Whether an existing file is a SQLite database, or one of the files that SQLite keeps beside one."""
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0" or path.name.endswith(("-wal", "-shm"))


def _wal_of(path: Path) -> Path:
    return Path(f"{path}-wal")


def _connect(path: Path, mode: str, timeout_s: float = BUSY_TIMEOUT_S) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{mode}"
    db = sqlite3.connect(uri, uri=True, timeout=timeout_s, isolation_level=None, check_same_thread=False)
    db.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync does not reach the disk
    db.execute("PRAGMA secure_delete = ON")  # any row may hold the text of a session that is deleted later
    return db
