"""The stems of words, by SQLite's own Porter stemmer."""

import sqlite3
import threading
from collections.abc import Iterable
from functools import cache

import orjson

_MOST_KEPT = 50_000
_PREFIX = "0" * 19  # Format 1 stemmed each word behind this many digits, and a recall must rank as it did then.

_kept: dict[str, bytes] = {}
_lock = threading.Lock()


def stems(words: Iterable[str]) -> dict[str, bytes]:
    """Each word's stem. A word has no ASCII character but letters and digits."""
    wanted = set(words)
    with _lock:
        if len(_kept) > _MOST_KEPT:
            _kept.clear()
        if new := [word for word in wanted if word not in _kept]:
            _kept.update(_stem(new))
        return {word: _kept[word] for word in wanted}


def _stem(words: list[str]) -> dict[str, bytes]:
    """The stemmer can be reached only through an index, so the words are put in one for a moment."""
    db = _scratch_index()
    db.execute("BEGIN")
    try:
        db.execute("INSERT INTO words VALUES (?)", (" ".join(_PREFIX + word for word in words),))
        (found,) = db.execute("SELECT json_group_array(json_array(offset, hex(term))) FROM stems").fetchone()
    finally:
        db.execute("ROLLBACK")
    return {words[place]: bytes.fromhex(stem) for place, stem in orjson.loads(found)}


@cache
def _scratch_index() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    db.execute("CREATE VIRTUAL TABLE words USING fts5(text, content='', tokenize='porter ascii')")
    db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
    return db
