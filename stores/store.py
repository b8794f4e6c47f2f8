"""The store actor. All work that arrives while one commit is under way shares the next."""

import os
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

import trio
from attrs import Factory, define

from nullspace_actors.errors import CannotContinue
from nullspace_actors.tasks import open_service_nursery
from stores import files, schema
from stores.files import StoreFailed

Result = TypeVar("Result")
Connection = sqlite3.Connection
"""What a job is given. Outside this package it is only ever passed on to the operations in here."""


class Driver(Protocol):
    """Where the SQL runs."""

    name: str

    async def run(self, work: Callable[[sqlite3.Connection], Result]) -> Result: ...

    def before_disk_wait(self) -> None:
        """Called by the running work, once all that is left of it is to wait for the disk."""


@define
class _Request:
    job: Callable[[sqlite3.Connection], Any]
    result: Any = None
    error: Exception | None = None


@define
class _Group:
    requests: list[_Request] = Factory(list)
    committed: trio.Event = Factory(trio.Event)


class Store:
    """Commits jobs in groups. Each caller waits for its own, so the queue is no longer than the number of tasks."""

    def __init__(self, driver: Driver) -> None:
        self.name = driver.name
        self._driver = driver
        self._group = _Group()
        self._idle = trio.lowlevel.ParkingLot()
        self._refusal: CannotContinue | None = None

    async def transact(self, job: Callable[[sqlite3.Connection], Result]) -> Result:
        """Runs the job as a whole or not at all, and returns its result once that is on disk.

        The job runs on another thread: it must not wait, or touch what trio tasks change. If the caller is
        cancelled while waiting, the job still runs.
        """
        await trio.lowlevel.checkpoint_if_cancelled()
        if self._refusal:
            raise self._refusal
        group, request = self._group, _Request(job)
        group.requests.append(request)
        self._idle.unpark()
        await group.committed.wait()
        if request.error:
            raise request.error
        return request.result  # type: ignore[no-any-return]

    async def read(self, job: Callable[[sqlite3.Connection], Result]) -> Result:
        """Runs a job that only reads, on one snapshot of what is committed. It takes no lock from other processes."""

        def on_a_snapshot(db: sqlite3.Connection) -> Result:
            with db:
                db.execute("BEGIN")
                return job(db)

        return await self.between_commits(on_a_snapshot)

    async def between_commits(self, job: Callable[[sqlite3.Connection], Result]) -> Result:
        """Runs a job with no transaction open."""
        await trio.lowlevel.checkpoint_if_cancelled()
        if self._refusal:
            raise self._refusal
        try:
            return await self._driver.run(job)
        except (sqlite3.Error, OSError) as error:
            raise StoreFailed(self.name, error) from None

    async def _serve(self) -> None:
        # Shielded, so that a cancelled worker can still commit what it has.
        with trio.CancelScope(shield=True):
            while self._group.requests or not self._refusal:
                if self._group.requests:
                    await self._commit_group()
                else:
                    await self._idle.park()

    async def _commit_group(self) -> None:
        group, self._group = self._group, _Group()
        try:
            if isinstance(self._refusal, StoreFailed):
                raise self._refusal
            await self._driver.run(lambda db: self._commit(db, group.requests))
        except (sqlite3.Error, OSError, StoreFailed) as error:
            # Whether the commit landed is unknown, so nothing may be built on it: only a fresh start can tell.
            self._refusal = error if isinstance(error, StoreFailed) else StoreFailed(self.name, error)
            for request in group.requests:
                request.error = self._refusal
        group.committed.set()

    def _commit(self, db: sqlite3.Connection, requests: list[_Request]) -> None:
        with db:
            db.execute("BEGIN IMMEDIATE")
            _run_jobs(db, requests)
            self._driver.before_disk_wait()

    def _close(self) -> None:
        self._refusal = self._refusal or CannotContinue(f"the store {self.name} is closed")
        self._idle.unpark()


def _run_jobs(db: sqlite3.Connection, requests: list[_Request]) -> None:
    """Runs each in the open transaction, and undoes those that fail."""
    if len(requests) == 1:
        if not _attempt(db, requests[0]):
            db.execute("ROLLBACK")
        return
    for request in requests:
        db.execute("SAVEPOINT job")
        if not _attempt(db, request):
            db.execute("ROLLBACK TO job")
        db.execute("RELEASE job")


def _attempt(db: sqlite3.Connection, request: _Request) -> bool:
    """Runs a job. Its own error goes to its caller, and an error of the disk or the file to everyone."""
    try:
        request.result = request.job(db)
    except Exception as error:
        if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise
        request.error = error
    return request.error is None


@asynccontextmanager
async def serve_store(driver: Driver) -> AsyncIterator[Store]:
    store = Store(driver)
    async with open_service_nursery() as nursery:
        nursery.start_soon(store._serve)
        try:
            yield store
        finally:
            store._close()


@asynccontextmanager
async def open_store(path: str | os.PathLike[str], *, create: bool = True) -> AsyncIterator[Store]:
    """Opens or makes a store. Raises `BadInput`, and leaves the file alone, if it is no store or a newer one."""
    from stores.file_driver import FileDriver  # asyncio is slow to import, and reading needs none of it

    driver = None
    try:
        try:
            files.prepare(Path(path), create=create)
            driver = FileDriver(Path(path))
            await driver.open()
        except sqlite3.Error as error:
            raise StoreFailed(path, error) from None
        async with serve_store(driver) as store:
            yield store
    finally:
        if driver:
            await driver.close()


class InlineDriver:
    """Runs the same SQL on the calling thread. With no real I/O, trio's `MockClock` is safe to use."""

    name = ":memory:"

    def __init__(self, db: sqlite3.Connection | None = None) -> None:
        self.db = db or sqlite3.connect(":memory:", isolation_level=None)
        schema.migrate(self.db, self.name)

    async def run(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        await trio.lowlevel.cancel_shielded_checkpoint()
        return work(self.db)

    def before_disk_wait(self) -> None:
        pass


def open_memory_store(driver: InlineDriver | None = None) -> AbstractAsyncContextManager[Store]:
    """Opens a store in memory. Pass the same driver again to reopen the same contents."""
    return serve_store(driver or InlineDriver())
