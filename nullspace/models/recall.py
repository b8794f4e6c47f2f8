"""Recall for a running session. The work is done on the store's thread, in the commit of the events so far."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakValueDictionary

import trio

from nullspace.models.setup import load_embeddings
from nullspace_actors.history.memories import MemoryItem
from nullspace_actors.models.prompts.entity import EntityPrompt
from nullspace_actors.models.recall import ranking
from nullspace_actors.sessions.live import LiveSession
from stores import Connection, Store
from stores.calls import recall

if TYPE_CHECKING:
    from nullspace.adapters.embeddings import Vectors
Result = TypeVar("Result")

EMBEDDED_PER_COMMIT = 256
VECTORS_IN_MEMORY = 250_000
"""Over all sessions, at 400 bytes each. Those that were used least lately are read from the store again."""


class RecallService:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._vectors: OrderedDict[int, Vectors] = OrderedDict()
        self._embedding = trio.CapacityLimiter(1)
        # Each lasts only while some entity's search is under way.
        self._searchers: WeakValueDictionary[tuple[LiveSession, int | None], recall.Searcher] = WeakValueDictionary()

    async def recall(self, session: LiveSession, draft: EntityPrompt, *, embeddings: bool) -> str:
        observation = draft.observation
        key, me, queries = session.journal.session_id, observation.name, draft.queries
        # Only earlier cycles are searched, so that it does not matter which turns of this one have committed.
        last_seq = session.state.cycle_seq if session.state.queue else session.state.seq
        semantic = await self._semantic_relevance(session, me, queries, last_seq) if embeddings else {}
        searcher = self._searchers.setdefault((session, last_seq), recall.Searcher(key))

        def search(db: Connection) -> tuple[dict[int, MemoryItem], dict[int, float]]:
            return searcher.search(db, recall.scopes(db, key, me, last_seq), queries, semantic)

        found, relevance = await _once_filed(session, search)
        return draft.memories(ranking.choose(found, relevance, me, observation.t_ms, draft.shown))

    async def _semantic_relevance(
        self, session: LiveSession, me: str, queries: Sequence[ranking.Query], last_seq: int | None
    ) -> dict[int, float]:
        await self._in_thread(load_embeddings)
        from nullspace.adapters.embeddings import Vectors

        key = session.journal.session_id
        scopes = await _once_filed(session, lambda db: recall.scopes(db, key, me, last_seq))
        while await self._embed_more(key):
            pass
        vectors = self._vectors.pop(key, None) or Vectors()
        vectors.extend(await self._store.transact(lambda db: recall.vectors_after(db, key, vectors.last_position)))
        relevance = await self._in_thread(lambda: vectors.relevance(queries, scopes))
        self._vectors[key] = vectors
        excess = sum(each.count for each in self._vectors.values()) - VECTORS_IN_MEMORY
        while excess > 0 and len(self._vectors) > 1:
            excess -= self._vectors.popitem(last=False)[1].count
        return relevance

    async def _embed_more(self, key: int) -> bool:
        from nullspace.adapters.embeddings import embed

        pending = await self._store.transact(lambda db: recall.unembedded(db, key, EMBEDDED_PER_COMMIT))
        if pending is not None:
            seq, found = pending
            vectors = await self._in_thread(lambda: embed([item.text for item in found.values()]))
            await self._store.transact(lambda db: recall.add_vectors(db, key, seq, found, vectors))
        return pending is not None

    async def _in_thread(self, work: Callable[[], Result]) -> Result:
        return await trio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=self._embedding)


async def _once_filed(session: LiveSession, query: Callable[[Connection], Result]) -> Result:
    key = session.journal.session_id
    answers: list[Result] = []
    while not answers:
        session.attach(lambda db: recall.catch_up(db, key) and answers.append(query(db)))  # type: ignore[func-returns-value]
        await session.flush_jobs()
    return answers[0]
