"""The index behind recall. It catches up with the log when it is asked, so scripted sessions never pay for it.

FTS5's own ranking counts every row of the table, so a history would depend on the sessions beside it. Each term
is therefore filed behind its scope's label, and ranked from that scope's matches alone.

FTS5 also keeps a deleted term until it merges its whole index. So it is given only hashes of terms, under a random key
that is erased with the session.
"""

import os
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from hashlib import blake2b

import orjson

from nullspace_actors.history.base import Event
from nullspace_actors.history.codec import decode
from nullspace_actors.history.memories import (
    LAST_POSITION,
    PARTS,
    MemoryItem,
    MemoryScope,
    births,
    memory_items,
    scope_label,
    scope_labels,
)
from nullspace_actors.models.recall import ranking
from nullspace_actors.models.recall.terms import FILED_CHARS, terms
from stores import deletions, sessions
from stores.bulk import insert_rows
from stores.calls.stems import stems

EVENTS_PER_COMMIT = 1_000
"""A long log is filed in pieces, between other sessions' commits."""
_EVENTS_REMOVED_PER_COMMIT = 20_000  # many, since each commit looks through all the terms that are left
_MOST_KEPT = 512
_ACTION_TERM = "\u2217"  # filed with every action of the entity's own; no text has this term


def catch_up(db: sqlite3.Connection, session: int) -> bool:
    """Indexes the next events. Returns whether it got to the end of the log."""
    seq = start = _progress(db, session)[0]
    filed: dict[int, list[tuple[int, str]]] = {}
    for seq, event in _events(db, session, start, EVENTS_PER_COMMIT):
        filed.update((at, _labelled_words(session, item)) for at, item in enumerate(memory_items(event), seq * PARTS))
        for entity, heir_of in births(event):
            db.execute("INSERT INTO recall_births VALUES (?, ?, ?, ?)", (session, entity, seq, heir_of))
    if seq == start:
        return True
    if not start:
        db.execute("INSERT INTO recall_keys VALUES (?, ?)", (session, os.urandom(16)))
    key, stem_of = _key(db, session), stems(word for pairs in filed.values() for _, word in pairs)
    token = cache(lambda label, word: _token(session, key, label, stem_of[word]))
    rows = [(_id(session, at), " ".join(token(*pair) for pair in pairs)) for at, pairs in filed.items()]
    insert_rows(db, "INSERT INTO recall_terms (rowid, terms)", "(?,?)", [value for row in rows for value in row])
    db.execute(
        "INSERT INTO recall_progress VALUES (?1, ?2, 0) ON CONFLICT DO UPDATE SET filed_seq = ?2", (session, seq)
    )
    return seq - start < EVENTS_PER_COMMIT


def scopes(db: sqlite3.Connection, session: int, entity: str, last_seq: int | None = None) -> list[MemoryScope]:
    """What an entity may recall: its own memories, those that it inherited at birth, and what all have heard.

    Events after `last_seq` are left out.
    """
    latest = LAST_POSITION if last_seq is None else (last_seq + 1) * PARTS
    found, end, born = [], latest, 0
    owner: str | None = entity
    while owner is not None:
        found.append(MemoryScope(scope_label(session, owner), end=end))
        row = db.execute("SELECT seq, heir_of FROM recall_births WHERE session = ? AND entity = ?", (session, owner))
        born, owner = row.fetchone() or (0, None)
        end = (born + 1) * PARTS
    return [*found, MemoryScope(scope_label(session, None), start=born * PARTS, end=latest)]


class Searcher:
    """Searches a stretch of a session's log that no longer changes, such as all before the open cycle.

    A crowd that has heard the same words asks the same of it, so what one entity has looked up serves the rest.
    """

    def __init__(self, session: int) -> None:
        self._session = session
        self._key = b""
        self._matches: dict[tuple[MemoryScope, str], list[int]] = {}
        self._relevance: dict[object, dict[int, float]] = {}
        self._items: dict[int, Sequence[MemoryItem]] = {}

    def search(
        self,
        db: sqlite3.Connection,
        visible: Sequence[MemoryScope],
        queries: Sequence[ranking.Query],
        semantic: dict[int, float],
    ) -> tuple[dict[int, MemoryItem], dict[int, float]]:
        """The candidates and their relevance, by position."""
        for kept in (self._matches, self._relevance, self._items):
            if len(kept) > _MOST_KEPT:
                kept.clear()
        self._key = self._key or _key(db, self._session)
        own_actions = self._find(db, visible[0], _ACTION_TERM, ranking.LATEST_ACTIONS)
        relevance = ranking.candidates(self._lexical_relevance(db, visible, queries), semantic, own_actions)
        labels, found = {scope.label for scope in visible}, self._fetch(db, relevance)
        return {position: item.as_read_from(self._session, labels) for position, item in found.items()}, relevance

    def _lexical_relevance(
        self, db: sqlite3.Connection, visible: Sequence[MemoryScope], queries: Sequence[ranking.Query]
    ) -> dict[int, float]:
        *own, public = visible
        words = {word for query in queries for word in ranking.words_of(query)}
        own = [scope for scope in own if self._has_any(db, scope, words)]  # one query spares one for each word

        @cache
        def own_matches(term: str) -> list[int]:
            return [at for scope in own for at in self._find(db, scope, term, ranking.MATCHES_PER_TERM)]

        def matches(term: str) -> list[int]:
            if (public, term) not in self._matches:
                self._matches[public, term] = self._find(db, public, term, ranking.MATCHES_PER_TERM)
            return own_matches(term) + self._matches[public, term]

        if own:
            return ranking.lexical_relevance(queries, matches)
        key = public, *queries
        if key not in self._relevance:
            self._relevance[key] = ranking.lexical_relevance(queries, matches)
        return self._relevance[key]

    def _has_any(self, db: sqlite3.Connection, scope: MemoryScope, words: Collection[str]) -> bool:
        sql = "SELECT 1 FROM recall_terms WHERE recall_terms MATCH ?2 AND rowid >= ?1 + ?3 AND rowid < ?1 + ?4 LIMIT 1"
        query = " OR ".join(_token(self._session, self._key, scope.label, stem) for stem in stems(words).values())
        return bool(words and db.execute(sql, (_id(self._session, 0), query, scope.start, scope.end)).fetchone())

    def _find(self, db: sqlite3.Connection, scope: MemoryScope, term: str, most: int) -> list[int]:
        """The positions of the scope's latest memories that have all the term's words."""
        sql = """SELECT json_group_array(rowid - ?1) FROM (SELECT rowid FROM recall_terms
            WHERE recall_terms MATCH ?2 AND rowid >= ?1 + ?3 AND rowid < ?1 + ?4 ORDER BY rowid DESC LIMIT ?5)"""
        tokens = (_token(self._session, self._key, scope.label, stem) for stem in stems(term.split(" ")).values())
        query = " AND ".join(f'"{token}"' for token in tokens)
        (found,) = db.execute(sql, (_id(self._session, 0), query, scope.start, scope.end, most)).fetchone()
        positions: list[int] = orjson.loads(found)
        return positions

    def _fetch(self, db: sqlite3.Connection, positions: Collection[int]) -> dict[int, MemoryItem]:
        sql = "SELECT seq, CAST(body AS BLOB) FROM log WHERE session = ? AND seq IN (SELECT value FROM json_each(?))"
        if wanted := [position // PARTS for position in positions if position // PARTS not in self._items]:
            rows = db.execute(sql, (self._session, orjson.dumps(wanted).decode()))
            self._items.update((seq, memory_items(decode(body))) for seq, body in rows)
        return {position: self._items[position // PARTS][position % PARTS] for position in positions}


def unembedded(db: sqlite3.Connection, session: int, most_events: int) -> tuple[int, dict[int, MemoryItem]] | None:
    """The next memories that have no vector, with the last event read. None at the end of the log."""
    events = list(_events(db, session, _progress(db, session)[1], most_events))
    found = {at: item for seq, event in events for at, item in enumerate(memory_items(event), seq * PARTS)}
    found = {at: item for at, item in found.items() if not item.parts}  # one vector would mix their secrets
    return (events[-1][0], found) if events else None


def add_vectors(
    db: sqlite3.Connection, session: int, seq: int, found: dict[int, MemoryItem], vectors: list[bytes]
) -> None:
    if deletions.is_deleted(db, session):
        return
    rows = [
        (_id(session, position), orjson.dumps(scope_labels(session, item)).decode(), vector)
        for (position, item), vector in zip(found.items(), vectors, strict=True)
    ]
    db.executemany("INSERT OR REPLACE INTO recall_vectors VALUES (?, ?, ?)", rows)
    db.execute("UPDATE recall_progress SET embedded_seq = ? WHERE session = ?", (seq, session))


def vectors_after(db: sqlite3.Connection, session: int, position: int) -> list[tuple[int, int, bytes]]:
    """Position, scope and vector."""
    sql = "SELECT id, labels, vector FROM recall_vectors WHERE id > ? AND id < ? ORDER BY id"
    rows = db.execute(sql, (_id(session, position), _id(session, LAST_POSITION)))
    return [(at % LAST_POSITION, label, vector) for at, labels, vector in rows for label in orjson.loads(labels)]


def remove(db: sqlite3.Connection, session: int, most_vectors: int) -> bool:
    """Removes some more of a session's vectors and terms. Returns whether none is left."""
    first, prefix, filed_seq = _id(session, 0), _prefix(session), _progress(db, session)[0]
    sql = "DELETE FROM recall_vectors WHERE id IN (SELECT id FROM recall_vectors WHERE id >= ? AND id < ? LIMIT ?)"
    if db.execute(sql, (first, first + LAST_POSITION, most_vectors)).rowcount == most_vectors:
        return False
    kept_seq = max(filed_seq - _EVENTS_REMOVED_PER_COMMIT, 0)
    if filed_seq:
        db.execute(
            """INSERT INTO recall_terms (recall_terms, rowid, terms) SELECT 'delete', doc, group_concat(term, ' ')
            FROM recall_postings WHERE term >= ? AND term < ? AND doc >= ? GROUP BY doc""",
            (prefix, f"{prefix}z", first + (kept_seq + 1) * PARTS),
        )
        db.execute("UPDATE recall_progress SET filed_seq = ? WHERE session = ?", (kept_seq, session))
    return not kept_seq


def _progress(db: sqlite3.Connection, session: int) -> tuple[int, int]:
    row = db.execute("SELECT filed_seq, embedded_seq FROM recall_progress WHERE session = ?", (session,)).fetchone()
    return row or (0, 0)


def _events(db: sqlite3.Connection, session: int, after_seq: int, most: int) -> Iterator[tuple[int, Event]]:
    return enumerate(map(decode, sessions.log_page(db, session, after_seq, most)), after_seq + 1)


def _id(session: int, position: int) -> int:
    return session * LAST_POSITION + position


def _key(db: sqlite3.Connection, session: int) -> bytes:
    """Empty if the session has filed nothing."""
    row = db.execute("SELECT key FROM recall_keys WHERE session = ?", (session,)).fetchone()
    return bytes(row[0]) if row else b""


def _prefix(session: int) -> str:
    """Keeps a session's terms together in the index."""
    return f"{session:x}s"


def _token(session: int, key: bytes, label: int, stem: bytes) -> str:
    return _prefix(session) + blake2b(b"%d %b" % (label, stem), key=key, digest_size=8).hexdigest()


def _labelled_words(session: int, item: MemoryItem) -> list[tuple[int, str]]:
    """Each of the item's words, with the label of each scope that it is filed under."""
    if item.parts:
        return [pair for part in item.parts for pair in _labelled_words(session, part)]
    words = [*terms(f"{item.author} {item.text[:FILED_CHARS]}"), *([_ACTION_TERM] if item.kind == "deed" else [])]
    return [(label, word) for label in scope_labels(session, item) for word in words]
