"""A process's one writer: it keeps the lease, commits all sessions' events in batches, and reads the inbox."""

import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Protocol

import trio
from attrs import frozen

from nullspace_actors.errors import SessionDeleted
from nullspace_actors.history import fold
from nullspace_actors.state.session import SessionState
from nullspace_actors.tasks import open_service_nursery
from stores import budget, commands, deletions, feed, leases, sessions
from stores.calls import records
from stores.files import StoreFailed
from stores.journal import Batch, SessionJournal
from stores.store import Store

_LINGER_S = 0.05  # lets a batch fill while nobody waits for it
_GATHER_S, _GATHER_PASSES = 0.01, 16  # the most for which one that is awaited may go on filling


@frozen
class PollResult:
    """What other processes may have changed."""

    commands: list[commands.PostedCommand]
    limit: budget.SpendingLimit


@frozen
class SavedSession:
    """All that the store holds for restoring a session."""

    snapshot: bytes | None
    later: list[bytes]
    waiting: list[commands.PostedCommand]
    had_calls: bool

    @classmethod
    def read(cls, db: sqlite3.Connection, session_id: int) -> "SavedSession":
        return cls(*sessions.saved(db, session_id), commands.waiting(db, session_id), records.any_call(db, session_id))


class FeedFollower(Protocol):
    """Is given the feed's new entries after each commit, whichever process wrote them."""

    position: int

    def take(self, entries: list[feed.FeedEntry]) -> None: ...

    def is_awaited(self, session_id: int) -> bool:
        """Whether a listener waits for that session's messages."""


class Writer:
    def __init__(
        self,
        store: Store,
        writer_id: int,
        last_deletion: int,
        born_at: float,
        wall_time: Callable[[], float],
        poll_s: float,
    ) -> None:
        self.store, self.id, self.wall_time = store, writer_id, wall_time
        self._born_at, self._last_deletion = born_at, last_deletion
        self.dropped: set[int] = set()
        self.deleted: set[int] = set()  # the sessions that any process has deleted since this writer began
        self.money: Callable[[], tuple[int, int]] = lambda: (0, 0)  # spent and at risk, stored with each commit
        self.on_commit: list[Callable[[Batch], None]] = []
        self.on_poll: list[Callable[[PollResult], None]] = []
        self.on_delete: list[Callable[[set[int]], None]] = []
        self.follower: FeedFollower | None = None
        self.poll_s = poll_s
        self._batch = Batch()
        self._filling, self._urgent = trio.Event(), trio.Event()
        self._renew_at = self._poll_at = 0.0
        self._closing = False
        self._failure: Exception | None = None
        self._failed_read: StoreFailed | None = None

    async def claim(self, session_ids: Sequence[int]) -> None:
        now = self.wall_time()
        await self.store.transact(lambda db: leases.claim(db, self.id, session_ids, now))

    async def load(
        self, session_id: int, saved: SavedSession | None = None
    ) -> tuple[SessionState, SessionJournal, list[commands.PostedCommand]]:
        """Restores a claimed session. An earlier journal of it must be sealed, and `flush` awaited, before this.

        `saved` is what the transaction that claimed it has read, if it has.
        """

        def read(db: sqlite3.Connection) -> SavedSession:
            deletions.refuse_deleted(db, session_id)
            return SavedSession.read(db, session_id)

        saved = saved or await self.store.transact(read)
        self.dropped.discard(session_id)
        journal = SessionJournal(self, session_id, len(saved.later), saved.had_calls)
        return fold.restore(saved.snapshot, saved.later), journal, saved.waiting

    @contextmanager
    def until_deleted(self, session_id: int) -> Iterator[None]:
        """For work on a session outside its supervisor. A deletion cancels the block, and raises `SessionDeleted`."""

        def cancel_if_deleted(session_ids: set[int]) -> None:
            if session_id in session_ids:
                scope.cancel()

        with trio.CancelScope() as scope:
            self.on_delete.append(cancel_if_deleted)
            cancel_if_deleted(self.deleted)
            try:
                yield
            finally:
                self.on_delete.remove(cancel_if_deleted)
        if session_id in self.deleted:
            raise SessionDeleted

    def fail(self, error: StoreFailed) -> None:
        """Commits nothing more, and ends with this error."""
        self._failed_read = error
        self.hurry()

    def open_batch(self) -> Batch:
        self._filling.set()
        return self._batch

    def poll_now(self) -> None:
        """Reads the inbox with the next commit, and starts that at once."""
        self._poll_at = 0.0
        self.hurry()

    async def flush(self) -> None:
        await self.wait_for(self._batch)

    async def wait_for(self, batch: Batch | None) -> None:
        if batch is self._batch:
            self.hurry()
        if batch is not None and not self._failure:
            await batch.committed.wait()
        if self._failure:
            raise self._failure

    def hurry(self) -> None:
        self._filling.set()
        self._urgent.set()

    def hurry_if_awaited(self, session_id: int | None) -> None:
        """Commits at once if a listener waits for messages that are in the batch: of that session, or of any."""
        if session_id is None:
            if self._batch.messages:
                self.hurry()
        elif self.follower and session_id in self._batch.messages and self.follower.is_awaited(session_id):
            self.hurry()

    async def _serve(self) -> None:
        # Shielded, so that a cancelled worker's last events still reach the disk.
        with trio.CancelScope(shield=True):
            closing = False
            while not closing:
                await _wait_at_most(self._filling, self.poll_s)
                if self._filling.is_set():
                    await _wait_at_most(self._urgent, _LINGER_S)
                await self._gather()
                batch, closing = self._batch, self._closing
                self._batch, self._filling, self._urgent = Batch(), trio.Event(), trio.Event()
                await self._commit(batch, closing)

    async def _gather(self) -> None:
        """Waits while each pass of the event loop adds to the batch, since a commit costs as much as several turns."""
        batch, until = self._batch, trio.current_time() + _GATHER_S
        for _ in range(_GATHER_PASSES):
            size = len(batch.rows), len(batch.jobs)
            await trio.lowlevel.checkpoint()
            if size == (len(batch.rows), len(batch.jobs)) or trio.current_time() >= until:
                return

    async def _commit(self, batch: Batch, closing: bool) -> None:
        now, money, tick = self.wall_time(), self.money(), trio.current_time()
        renews, polls = closing or not batch.is_empty or tick >= self._renew_at, tick >= self._poll_at
        dropped = set(self.dropped)
        known = frozenset(dropped)
        follower, entries = self.follower, list[feed.FeedEntry]()
        new_deletions: list[deletions.Deletion] = []
        if renews:
            self._renew_at = tick + leases.LEASE_S / 4
        if polls:
            self._poll_at = tick + self.poll_s * 0.9

        def write(db: sqlite3.Connection) -> PollResult | None:
            new_deletions.extend(deletions.after(db, self._last_deletion))
            if renews:
                leases.renew(db, self.id, now, *money)
                batch.write(db, dropped, [self.deleted, {each.session_id for each in new_deletions}])
            if follower:
                entries.extend(feed.after(db, follower.position))
            if closing:
                leases.retire(db, self.id)
            return PollResult(commands.waiting(db), budget.read_limit(db)) if polls and not closing else None

        try:
            if self._failed_read:
                raise self._failed_read
            news = await self.store.transact(write)
            self.dropped |= dropped - known
            if new_deletions:
                self._follow_deletions(new_deletions)
            batch.committed.set()
            if follower and entries:
                follower.take(entries)
                if len(entries) == feed.PAGE:
                    self.hurry()
            for listener in self.on_commit:
                listener(batch)
            batch.clear()
            for reader in self.on_poll if news else ():
                reader(news)  # type: ignore[arg-type]
        except Exception as error:
            self._failure = error
            leases.abandon(self._born_at)
            batch.committed.set()
            self._batch.committed.set()
            raise

    def _follow_deletions(self, new: list[deletions.Deletion]) -> None:
        """Has the sessions' work cancelled, and then tells whoever is deleting them."""
        first, last, session_ids = new[0].number, new[-1].number, {each.session_id for each in new}
        self._last_deletion = last
        self.deleted |= session_ids
        for listener in self.on_delete:
            listener(session_ids)
        if any(each.writer == self.id for each in new):
            self.open_batch().jobs.append((0, lambda db: deletions.acknowledge(db, self.id, first, last)))
            self.hurry()


async def _wait_at_most(event: trio.Event, seconds: float) -> None:
    if not event.is_set():
        with trio.move_on_after(seconds):
            await event.wait()


@asynccontextmanager
async def open_writer(
    store: Store, *, wall_time: Callable[[], float] = time.time, poll_s: float = 0.2
) -> AsyncIterator[Writer]:
    """Takes a lease. On the way out, even when cancelled, it commits what was released and gives it up."""
    now = wall_time()
    async with open_service_nursery() as nursery:
        with trio.CancelScope(shield=True):
            enlisted = await store.transact(lambda db: (leases.enlist(db, now), deletions.last_number(db)))
        writer = Writer(store, *enlisted, now, wall_time, poll_s)
        nursery.start_soon(writer._serve)
        try:
            yield writer
        finally:
            writer._closing = True
            writer.hurry()
