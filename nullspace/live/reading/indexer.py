"""Builds the reading index of the sessions that somebody reads, in the background and on a reader's thread."""

import logging

import trio

from nullspace.live.reading.history import PartName, StoredHistory
from nullspace.live.reading.index_builder import IndexBuilder
from stores import Connection, Store
from stores.reader import ReaderPool
from stores.reading.index import IndexStep, ReadingIndex

log = logging.getLogger("nullspace")

MOST_ENTITIES_FOR_MEMORIES = 50
"""Every entity remembers what it heard, so a crowd's memories would be many times the size of its log."""

_RETRY_S = 300.0


class Indexer:
    def __init__(self, readers: ReaderPool, store: Store | None, nursery: trio.Nursery) -> None:
        """With no `store` to write to, the index is a temporary one."""
        self._readers, self._store, self._nursery = readers, store, nursery
        self._temporary = None if store else ReadingIndex.temporary()
        self._builds: dict[tuple[int, PartName], trio.Event] = {}  # each is set when that build is over
        self._one_at_a_time = trio.StrictFIFOLock()

    def history(self, db: Connection, session_id: int) -> StoredHistory:
        return StoredHistory(db, session_id, self._temporary)

    def follow_up(self, history: StoredHistory) -> list[trio.Event]:
        """Starts on whatever a reading found to be far behind. Gives an event for the end of each build."""
        keys = [(history.session_id, part) for part in history.lagging_parts()]
        for key in keys:
            if key not in self._builds:
                self._builds[key] = trio.Event()
                self._nursery.start_soon(self._keep_building, *key)
        return [self._builds[key] for key in keys]

    async def _keep_building(self, session_id: int, part: PartName) -> None:
        """Pages can always be read from the log, so a failure here only makes them slower."""
        try:
            may_go_on = await self._build(session_id, part)
        except Exception as error:
            log.warning("cannot index a session for reading", extra={"session_id": session_id, "cause": str(error)})
            may_go_on = False
        self._builds[session_id, part].set()
        if not may_go_on:
            await trio.sleep(_RETRY_S)
        del self._builds[session_id, part]

    async def _build(self, session_id: int, part: PartName) -> bool:
        """Gives False if this part is not to be indexed."""
        builder = await self._readers.read(lambda db: self._make_builder(db, session_id, part))
        while builder:
            async with self._one_at_a_time:
                step = await self._readers.read(builder.next_step)
                if step is None or not await self._save(step):
                    return True
        return False

    def _make_builder(self, db: Connection, session_id: int, part: PartName) -> IndexBuilder | None:
        history = self.history(db, session_id)
        if part == "memories" and len(history.state_at(history.last).entities) > MOST_ENTITIES_FOR_MEMORIES:
            return None
        return IndexBuilder(history, self._index(db), part)

    async def _save(self, step: IndexStep) -> bool:
        run = self._store.transact if self._store else self._readers.read
        return await run(lambda db: self._index(db).add(db, step))

    def _index(self, db: Connection) -> ReadingIndex:
        return self._temporary or ReadingIndex(db)
