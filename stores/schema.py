"""A store's version, and the path by which an older store becomes a current one."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

from nullspace_actors.errors import BadInput, CannotContinue

APPLICATION_ID = int.from_bytes(b"NULS")
OLDEST_SQLITE = (3, 35, 0)  # the first with RETURNING

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("[0-9]*"), key=lambda folder: int(folder.name))
"""The scripts in folder n take a store from version n - 1 to n. A released folder is never changed."""


def require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        found, oldest = (".".join(map(str, version)) for version in (sqlite3.sqlite_version_info, OLDEST_SQLITE))
        raise CannotContinue(f"this Python has SQLite {found}, and a store needs {oldest} or later; use a newer Python")


def version_of(db: sqlite3.Connection, name: str) -> int:
    """The store's format, or 0 for an empty file. Raises `BadInput` for one that this release must not touch."""
    require_recent_sqlite()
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


def show_as_current(db: sqlite3.Connection) -> None:
    """Lets this connection read an older store with no migration, through temporary views that hide its tables.

    A table that the store lacks is empty, and a column that it lacks has its default. Values that a migration
    would rewrite stay as they are.
    """
    db.execute("PRAGMA temp_store = MEMORY")
    stored = _columns(db)
    for table, defaults in _current_columns(tuple(MIGRATIONS)).items():
        has = stored.get(table, {})
        if defaults.keys() - has.keys():
            columns = ", ".join(f'"{name}"' if name in has else f'{sql} AS "{name}"' for name, sql in defaults.items())
            if has:
                db.execute(f"CREATE TEMP VIEW {table} AS SELECT {columns} FROM main.{table}")
            else:  # a table, since queries may use its rowid, and in most builds of SQLite a view has none
                db.execute(f"CREATE TEMP TABLE {table} AS SELECT {columns} WHERE 0")


def is_shown_as_current(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_temp_master").fetchone() is not None


@cache
def _current_columns(folders: tuple[Path, ...]) -> dict[str, dict[str, str]]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        for statement in _statements(folders):
            db.execute(statement)
        return _columns(db)


def _columns(db: sqlite3.Connection) -> dict[str, dict[str, str]]:
    """Each table's columns, with the SQL of their defaults."""
    sql = """SELECT t.name, c.name, coalesce(c.dflt_value, 'NULL')
        FROM main.sqlite_master AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table' ORDER BY t.name, c.cid"""
    tables: dict[str, dict[str, str]] = {}
    for table, column, default in db.execute(sql):
        tables.setdefault(table, {})[column] = default
    return tables


def _statements(folders: Sequence[Path]) -> list[str]:
    """The scripts' statements one by one, since `executescript` would commit the migration's transaction."""
    scripts = [script.read_text("utf-8") for folder in folders for script in sorted(folder.glob("*.sql"))]
    statements = [""]
    for line in "\n".join(scripts).splitlines(keepends=True):
        statements[-1] += line
        if sqlite3.complete_statement(statements[-1]):
            statements.append("")
    return statements
