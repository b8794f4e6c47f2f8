"""Remote residents' credentials and session tokens, of which only digests are stored, and residents' receipts."""

import sqlite3
from hashlib import sha256
from typing import Any, NamedTuple

import orjson

from nullspace_actors import names
from stores import deletions


class Holder(NamedTuple):
    """Whom a credential or a session token is for."""

    session_id: int
    session: str
    name: str
    is_person: bool


def issue(db: sqlite3.Connection, session_id: int, resident: str, credential: str) -> None:
    """Stores a resident's credential, in place of its earlier one."""
    deletions.refuse_deleted(db, session_id)
    db.execute("INSERT OR REPLACE INTO credentials VALUES (?, ?, ?, 0)", (_digest(credential), session_id, resident))


def issue_to_person(db: sqlite3.Connection, session_id: int, name: str, token: str) -> None:
    """Stores a session token, in place of any earlier one for that name in any spelling."""
    earlier = db.execute("SELECT resident FROM credentials WHERE session = ? AND is_person", (session_id,)).fetchall()
    replaced = [(session_id, other) for (other,) in earlier if names.fold(other) == names.fold(name)]
    db.executemany("DELETE FROM credentials WHERE session = ? AND resident = ?", replaced)
    db.execute("INSERT INTO credentials VALUES (?, ?, ?, 1)", (_digest(token), session_id, name))


def holder(db: sqlite3.Connection, credential: str) -> Holder | None:
    sql = "SELECT id, name, resident, is_person FROM credentials JOIN sessions ON id = session WHERE digest = ?"
    row = db.execute(sql, (_digest(credential),)).fetchone()
    return Holder(row[0], row[1], row[2], bool(row[3])) if row else None


def keep_receipt(db: sqlite3.Connection, session_id: int, resident: str, key: str, receipt: Any) -> None:
    row = (session_id, resident, key, orjson.dumps(receipt).decode())
    db.execute("INSERT OR IGNORE INTO board_receipts VALUES (?, ?, ?, ?)", row)


def receipt(db: sqlite3.Connection, session_id: int, resident: str, key: str) -> Any:
    sql = "SELECT receipt FROM board_receipts WHERE session = ? AND resident = ? AND key = ?"
    row = db.execute(sql, (session_id, resident, key)).fetchone()
    return row and orjson.loads(row[0])


def _digest(credential: str) -> bytes:
    return sha256(credential.encode()).digest()
