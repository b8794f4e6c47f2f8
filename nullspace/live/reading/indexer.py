"""Builds the reading index of the sessions that somebody reads, in the background and on a reader's thread."""

import logging
import time

import trio

from nullspace.live.reading.history import PartName, StoredHistory
from nullspace.live.reading.index_builder import IndexBuilder
from stores import Connection, Store, deletions
from stores.reader import ReaderPool
from stores.reading.index import IndexStep, ReadingIndex

log = logging.getLogger("nullspace")

MOST_ENTITIES_FOR_MEMORIES = 50
"""Every entity remembers what it heard, so a crowd's memories would be many times the size of its log."""

_RETRY_S = 300.0
_LOOK_FOR_DELETIONS_S = 1.0
_REST_WHEN_BUSY = 20  # times as long as the step before it
_LONGEST_REST_S = 5.0


class Indexer:
    def __init__(self, readers: ReaderPool, store: Store | None, nursery: trio.Nursery) -> None:
        """With no `store` to write to, the index is a temporary one."""
        self._readers, self._store, self._nursery = readers, store, nursery
        self._temporary = None if store else ReadingIndex.temporary()
        self._builds: dict[tuple[int, PartName], trio.Event] = {}  # each is set when that build is over
        self._one_at_a_time = trio.StrictFIFOLock()
        self._waiting = 0
        self._last_deletion = 0
        if self._temporary:
            nursery.start_soon(self._follow_deletions)

    def history(self, db: Connection, session_id: int) -> StoredHistory:
        return StoredHistory(db, session_id, self._temporary)

    def follow_up(self, history: StoredHistory) -> None:
        """Starts on whatever a reading found to be far behind."""
        for part in history.lagging_parts():
            if (key := (history.session_id, part)) not in self._builds:
                self._builds[key] = trio.Event()
                self._nursery.start_soon(self._keep_building, *key)

    async def wait_for(self, session_id: int) -> None:
        """Returns when no build of this session's rows is under way. Meanwhile, builds take no rest."""
        if (over := self._builds.get((session_id, "rows"))) is not None:
            self._waiting += 1
            try:
                await over.wait()
            finally:
                self._waiting -= 1

    async def _follow_deletions(self) -> None:
        """The process that deletes a session erases the store's own index, and cannot reach a temporary one."""
        while True:
            await trio.sleep(_LOOK_FOR_DELETIONS_S)
            try:
                await self._readers.read(self._erase_deleted)
            except Exception as error:
                log.debug("cannot look for deleted sessions", extra={"cause": str(error)})

    def _erase_deleted(self, db: Connection) -> None:
        if found := deletions.after(db, self._last_deletion):
            self._index(db).erase(each.session_id for each in found)
            self._last_deletion = found[-1].number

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
                process_before, loop_before = time.process_time(), time.thread_time()
                step = await self._readers.read(builder.next_step)
                loop_s = time.thread_time() - loop_before
                step_s = time.process_time() - process_before - loop_s
                if step is None or not await self._save(step) or step.last == builder.last:
                    return True
                # Turns are taken on this thread. If they kept it busy, they need the processor more than the index.
                if self._store and loop_s > step_s / 2 and not self._waiting:
                    await trio.sleep(min(_REST_WHEN_BUSY * step_s, _LONGEST_REST_S))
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
