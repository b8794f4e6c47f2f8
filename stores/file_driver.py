"""Runs SQL on aiosqlite's thread, a whole batch at a time. Opening and closing it need asyncio, on a private loop."""

import asyncio
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import aiosqlite
import outcome
import trio

from nullspace_actors.threads import ThreadedCall
from stores import files

Result = TypeVar("Result")
_BLOCK_S = 0.005  # as long as Python lets any thread keep the others waiting
_PAUSE_EVERY_S, _PAUSE_S = 0.01, 0.0001
_QUICK_DISK_S = 0.002
_SLOW_WAITS_IN_A_ROW = 8  # after which the disk counts as slow


class _Connection(aiosqlite.Connection):
    """Takes work from trio. The public methods cost four thread switches for each statement, and this two for all."""

    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        super().__init__(connect, iter_chunk_size=64)
        self._calls: deque[ThreadedCall[Any]] = deque()  # those that have not ended, the running one first

    async def call(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Work that has reached the database cannot be recalled, so the wait for it is not cancelled.

        Each statement gives up the interpreter lock, and a busy event loop is slow to give it back. So the loop
        blocks while the statements run, unless they have to wait for earlier work. Later it pauses now and then: its
        own polls give up the lock too briefly for a sleeping thread to take it.
        """
        db, is_next = self._conn, not self._calls
        call = ThreadedCall(lambda: work(db))
        self._calls.append(call)
        call.start(self._run_on_thread)
        if is_next and call.ends_at_once(_BLOCK_S):
            await trio.lowlevel.cancel_shielded_checkpoint()
            return call.result()
        while True:
            with trio.move_on_after(_PAUSE_EVERY_S, shield=True):
                await call.wait()
                return call.result()
            call.ends_at_once(_PAUSE_S)

    def unblock_loop(self) -> None:
        self._calls[0].unblock_loop()

    def _run_on_thread(
        self, function: Callable[[], Result], deliver: Callable[[outcome.Outcome[Result]], None]
    ) -> None:
        def run() -> None:
            result = outcome.capture(function)
            self._calls.popleft()
            deliver(result)

        self._tx.put_nowait((None, run))


class FileDriver:
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._path = path.resolve()
        self._identity = files.identity(self._path)
        self._is_open = False
        self._disk_wait_began, self._slow_waits = 0.0, 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="nullspace-store", daemon=True)
        self._connection = _Connection(lambda: files.connect_to_write(path))

    async def open(self) -> None:
        async def connect() -> None:
            await self._connection

        self._thread.start()
        await self._cross(connect())
        self._is_open = True

    async def run(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        def after_checks(db: sqlite3.Connection) -> Result:
            if self._has_moved():  # commits would go on, to a write-ahead log that no longer lies beside the store
                raise files.StoreMoved(self.name, files.rescue_moved(db, self._path, self._identity))
            files.checkpoint_if_due(db, self._path)
            changes = db.total_changes
            result = work(db)
            if db.total_changes != changes:
                was_slow = time.perf_counter() - self._disk_wait_began > _QUICK_DISK_S
                self._slow_waits = self._slow_waits + 1 if was_slow else 0
            return result

        return await self._connection.call(after_checks)

    def before_disk_wait(self) -> None:
        """Lets the event loop go on if the disk is slow. A quick one answers before a busy loop gives back the lock."""
        self._disk_wait_began = time.perf_counter()
        if self._slow_waits >= _SLOW_WAITS_IN_A_ROW:
            self._connection.unblock_loop()

    def _has_moved(self) -> bool:
        return files.identity(self._path) != self._identity

    async def close(self) -> None:
        try:
            if self._is_open and not self._has_moved():
                with suppress(sqlite3.Error):  # as on a full disk, where the write-ahead log keeps it all
                    await self._connection.call(lambda db: files.make_whole(db, self._path))
            await self._cross(self._connection.close())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _cross(self, coroutine: Coroutine[Any, Any, Result]) -> Result:
        """Awaits aiosqlite's own opening or closing, which is not cancelled either."""
        done, token = trio.Event(), trio.lowlevel.current_trio_token()
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        future.add_done_callback(lambda _: token.run_sync_soon(done.set))
        with trio.CancelScope(shield=True):
            await done.wait()
        return future.result()
