"""Remote residents' credentials, of which only digests are stored, and the receipts of what they published."""

import sqlite3
from hashlib import sha256
from typing import Any

import orjson

from stores import deletions


def issue(db: sqlite3.Connection, session_id: int, resident: str, credential: str) -> None:
    """Stores a resident's credential, in place of its earlier one."""
    deletions.refuse_deleted(db, session_id)
    db.execute("INSERT OR REPLACE INTO credentials VALUES (?, ?, ?)", (_digest(credential), session_id, resident))


def holder(db: sqlite3.Connection, credential: str) -> tuple[int, str] | None:
    sql = "SELECT session, resident FROM credentials WHERE digest = ?"
    found: tuple[int, str] | None = db.execute(sql, (_digest(credential),)).fetchone()
    return found


def keep_receipt(db: sqlite3.Connection, session_id: int, resident: str, key: str, receipt: Any) -> None:
    row = (session_id, resident, key, orjson.dumps(receipt).decode())
    db.execute("INSERT OR IGNORE INTO board_receipts VALUES (?, ?, ?, ?)", row)


def receipt(db: sqlite3.Connection, session_id: int, resident: str, key: str) -> Any:
    sql = "SELECT receipt FROM board_receipts WHERE session = ? AND resident = ? AND key = ?"
    row = db.execute(sql, (session_id, resident, key)).fetchone()
    return row and orjson.loads(row[0])


def _digest(credential: str) -> bytes:
    return sha256(credential.encode()).digest()
