"""The SQL for residents that stand alone. Each function runs inside one transaction."""

import sqlite3
from collections.abc import Callable

import cattrs
import orjson

from nullspace_actors.residency.facts import Settled
from nullspace_actors.residency.rows import AuditRow, PublicationRow, Record, Row, RunRow, open_rows
from nullspace_actors.residency.state import Residency
from nullspace_actors.residents.state import Change, Rule

Identity = tuple[str, str]
"""An origin and an account."""

_ROWS: dict[str, type[Row]] = {row.table: row for row in (RunRow, PublicationRow, AuditRow)}
_converter = cattrs.Converter(detailed_validation=False)


def _encode(value: Residency | Row) -> bytes:
    return orjson.dumps(_converter.unstructure(value))


def identities(db: sqlite3.Connection) -> list[Identity]:
    return db.execute("SELECT origin, account FROM residencies ORDER BY origin, account").fetchall()


def load(db: sqlite3.Connection, who: Identity) -> Residency:
    found = db.execute("SELECT body FROM residencies WHERE origin = ? AND account = ?", who).fetchone()
    return Residency() if found is None else _converter.structure(orjson.loads(found[0]), Residency)


def create(db: sqlite3.Connection, who: Identity) -> None:
    db.execute("INSERT OR IGNORE INTO residencies VALUES (?, ?, ?, ?, ?)", (*who, *_columns(Residency())))


def change(db: sqlite3.Connection, who: Identity, rule: Rule, now_ms: Callable[[], int]) -> Change:
    """A rule that refuses does so before anything is written."""
    made = Change.by(rule, load(db, who), now_ms())
    if not made.facts:
        return made
    db.execute(
        "INSERT INTO residencies VALUES (?1, ?2, ?3, ?4, ?5)"
        " ON CONFLICT (origin, account) DO UPDATE SET generation = ?3, token = ?4, body = ?5",
        (*who, *_columns(made.after)),
    )
    rows = [(*who, row.table, _encode(row)) for row in made.rows(who[1])]
    db.executemany("INSERT INTO resident_rows VALUES (NULL, ?, ?, ?, ?)", rows)
    receipts = [(*who, f.key, f.receipt_json) for f in made.facts if isinstance(f, Settled) and f.receipt_json]
    db.executemany("INSERT INTO resident_receipts VALUES (?, ?, ?, ?)", receipts)
    return made


def _columns(residency: Residency) -> tuple[int, int, bytes]:
    return residency.generation, residency.token, _encode(residency)


def find_receipt(db: sqlite3.Connection, who: Identity, key: str) -> str | None:
    query = "SELECT receipt FROM resident_receipts WHERE origin = ? AND account = ? AND key = ?"
    found = db.execute(query, (*who, key)).fetchone()
    return None if found is None else str(found[0])


def record(db: sqlite3.Connection, who: Identity) -> Record:
    stored = db.execute("SELECT kind, body FROM resident_rows WHERE origin = ? AND account = ? ORDER BY id", who)
    rows = [_ROWS[kind](**orjson.loads(body)) for kind, body in stored]
    return Record.of([*rows, *open_rows(who[1], load(db, who))])
