"""A store's version, and the path by which an older store becomes a current one."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from nullspace_actors.errors import BadInput

APPLICATION_ID = int.from_bytes(b"NULS")

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("[0-9]*"), key=lambda folder: int(folder.name))
"""The scripts in folder n take a store from version n - 1 to n. A released folder is never changed."""


def version_of(db: sqlite3.Connection, name: str) -> int:
    """The store's format, or 0 for an empty file. Raises `BadInput` for one that this release must not touch."""
    try:
        application, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        raise BadInput(f"{name} is not a Nullspace store, or is damaged: {error}") from None
    if application != APPLICATION_ID and (application or version or tables):
        raise BadInput(f"{name} is not a Nullspace store: it is some other SQLite database")
    if version > len(MIGRATIONS):
        raise BadInput(
            f"{name} was written by a newer version of nullspace-actors (store version {version}; "
            f"this one reads up to {len(MIGRATIONS)}). Upgrade to open it"
        )
    return int(version)


def migrate(db: sqlite3.Connection, name: str) -> None:
    """Brings a store to the current format in one transaction, so that it is never left between two."""
    if version_of(db, name) == len(MIGRATIONS):
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        for statement in _statements(MIGRATIONS[version_of(db, name) :]):
            db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _statements(folders: Sequence[Path]) -> list[str]:
    """The scripts' statements one by one, since `executescript` would commit the migration's transaction."""
    scripts = [script.read_text("utf-8") for folder in folders for script in sorted(folder.glob("*.sql"))]
    statements = [""]
    for line in "\n".join(scripts).splitlines(keepends=True):
        statements[-1] += line
        if sqlite3.complete_statement(statements[-1]):
            statements.append("")
    return statements
