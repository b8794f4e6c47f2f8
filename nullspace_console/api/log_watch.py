"""Notices what other processes add to the logs that streams follow, with one read for all the streams."""

from collections.abc import Iterator
from contextlib import contextmanager

import trio

from stores.hosting import checkpoints
from stores.reader import ReaderPool

_LOOK_EVERY_S = 0.5


class LogWatch:
    def __init__(self, readers: ReaderPool, nursery: trio.Nursery) -> None:
        self._readers, self._nursery = readers, nursery
        self._waiting: dict[trio.CancelScope, tuple[int, int]] = {}
        self._is_looking = False

    @contextmanager
    def until_changed(self, session_id: int, last_seq: int, most_s: float) -> Iterator[None]:
        """Cancels the block once the session's log no longer ends at this event, or after `most_s`."""
        if not self._is_looking:
            self._is_looking = True
            self._nursery.start_soon(self._look)
        with trio.move_on_after(most_s) as scope:
            self._waiting[scope] = session_id, last_seq
            try:
                yield
            finally:
                del self._waiting[scope]

    async def _look(self) -> None:
        while self._is_looking:
            await trio.sleep(_LOOK_EVERY_S)
            await self._cancel_changed(dict(self._waiting))
            self._is_looking = bool(self._waiting)

    async def _cancel_changed(self, waiting: dict[trio.CancelScope, tuple[int, int]]) -> None:
        session_ids = [session_id for session_id, _ in waiting.values()]
        try:
            ends = await self._readers.read(lambda db: checkpoints.last_seqs(db, session_ids))
        except Exception:
            ends = {}  # each stream then meets the fault in its own read
        for scope, (session_id, last_seq) in waiting.items():
            if ends.get(session_id) != last_seq:
                scope.cancel()
