"""Runs SQL on aiosqlite's thread, a whole batch at a time. Opening and closing it need asyncio, on a private loop."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import aiosqlite
import outcome
import trio

from stores import files

Result = TypeVar("Result")


class _Connection(aiosqlite.Connection):
    async def call(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Awaited from trio. The public methods cost four thread switches for each statement, and this two for all.

        Work that has reached the database cannot be recalled, so the wait for it is not cancelled.
        """
        done, token, db = trio.Event(), trio.lowlevel.current_trio_token(), self._conn
        result: outcome.Outcome[Result]

        def run() -> None:
            nonlocal result
            result = outcome.capture(work, db)
            token.run_sync_soon(done.set)

        self._tx.put_nowait((None, run))
        with trio.CancelScope(shield=True):
            await done.wait()
        return result.unwrap()


class FileDriver:
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._path = path.resolve()
        self._identity = files.identity(self._path)
        self._is_open = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="nullspace-store", daemon=True)
        self._connection = _Connection(lambda: files.connect_to_write(path), iter_chunk_size=64)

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
            return work(db)

        return await self._connection.call(after_checks)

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
