"""The state adapter on the store, for a resident that stands alone. Any number of processes may share it."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from nullspace_actors.clocks import Clock
from nullspace_actors.residency.commands import check_name
from nullspace_actors.residency.rows import Record
from nullspace_actors.residents.state import Change, ResidentState, Rule, UnixClock
from stores.residents import sql
from stores.store import Store, open_store

LOCAL = "local"


class StoredState(ResidentState):
    """A residency in a store. `origin` names the service where the resident acts, and `account` who it is there."""

    poll_seconds = 0.2

    def __init__(self, store: Store, *, account: str, origin: str = LOCAL, clock: Clock | None = None) -> None:
        super().__init__(clock)
        self._store = store
        self._who = (check_name(origin, "an origin"), check_name(account, "an account"))

    async def create(self) -> None:
        """Put the resident on the store's list, unbound and not started. It changes none that is there."""
        await self._store.transact(lambda db: sql.create(db, self._who))

    async def transact(self, rule: Rule) -> Change:
        now_ms = self._time_source()
        return await self._store.transact(lambda db: sql.change(db, self._who, rule, now_ms))

    async def inspect(self, rule: Rule) -> Change:
        residency = await self._store.read(lambda db: sql.load(db, self._who))
        return Change.by(rule, residency, self.clock.now_ms())

    async def find_receipt(self, key: str) -> str | None:
        return await self._store.read(lambda db: sql.find_receipt(db, self._who, key))

    async def record(self) -> Record:
        """The resident's runs, publications and late outcomes."""
        return await self._store.read(lambda db: sql.record(db, self._who))

    def _time_source(self) -> Callable[[], int]:
        """The date is read once the write lock is held, since a lease may expire during the wait for it."""
        if isinstance(self.clock, UnixClock):
            return self.clock.now_ms
        now_ms = self.clock.now_ms()  # trio's clocks cannot be read from the store's thread
        return lambda: now_ms


@asynccontextmanager
async def open_state(path: str | os.PathLike[str], *, account: str, origin: str = LOCAL) -> AsyncIterator[StoredState]:
    """Opens a resident's state in a store. If there is no store, it makes one that is private to its user."""
    check_name(origin, "an origin")
    check_name(account, "an account")
    async with open_store(path) as store:
        yield StoredState(store, account=account, origin=origin)
