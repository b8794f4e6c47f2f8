"""Writes that take effect once for each idempotency key."""

import sqlite3
from collections.abc import Callable
from hashlib import sha256
from typing import Any

import orjson
from attrs import frozen

from nullspace_actors.errors import BadInput, Conflict
from nullspace_actors.units import quote


@frozen
class IdempotencyKey:
    key: str
    digest: bytes  # of what was asked

    @classmethod
    def of(cls, key: str, asked: object) -> "IdempotencyKey":
        try:
            return cls(key, sha256(orjson.dumps(asked, option=orjson.OPT_SORT_KEYS)).digest())
        except orjson.JSONEncodeError as error:
            raise BadInput(f"the request cannot be stored as JSON: {error}") from None


def earlier_answer(db: sqlite3.Connection, keyed: IdempotencyKey | None) -> Any:
    """The answer that the key already has, or None."""
    stored = _stored_answer(db, keyed) if keyed else None
    return orjson.loads(stored) if stored else None


def _stored_answer(db: sqlite3.Connection, keyed: IdempotencyKey) -> str | None:
    earlier = db.execute("SELECT digest, answer FROM requests WHERE key = ?", (keyed.key,)).fetchone()
    if earlier and earlier[0] != keyed.digest:
        raise Conflict(f"the key {quote(keyed.key)} was already used for a different request")
    return earlier[1] if earlier else None


def once(db: sqlite3.Connection, keyed: IdempotencyKey | None, work: Callable[[sqlite3.Connection], Any]) -> Any:
    """Does the work and stores its answer, which is JSON data, or gives the answer that the key already has.

    An answer that is a list names sessions, each by its `id`. The key is forgotten when one of them is deleted.
    """
    if keyed is None:
        return work(db)
    if stored := _stored_answer(db, keyed):
        return orjson.loads(stored)
    answer = work(db)
    db.execute("INSERT INTO requests VALUES (?, ?, ?)", (keyed.key, keyed.digest, orjson.dumps(answer).decode()))
    return answer
