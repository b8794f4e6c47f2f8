"""A worker's operations, carried out in this process."""

import time
from collections.abc import Callable, Container, Mapping
from pathlib import Path
from typing import Any, TypeVar

import trio

from nullspace.live import steering
from nullspace.live.deleting import DeletedSession, delete_session
from nullspace.live.host import LiveHost
from nullspace.live.listening import FeedPage, MessageReader
from nullspace.live.operations import CommandStatus, PaidExecution
from nullspace.live.reading.beside_log import read_answers_page, read_calls_page
from nullspace.live.reading.detail import SessionDetail, read_detail
from nullspace.live.reading.history import StoredHistory
from nullspace.live.reading.indexer import Indexer
from nullspace.live.reading.pages import PageQuery, RowPage, read_page
from nullspace.live.reading.sessions import SessionList, list_sessions
from nullspace.live.tokens import IssuedToken, Person, issue_token
from nullspace_actors.errors import CannotContinue
from nullspace_actors.scenario.loading import pack_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.tables.answers import ANSWERS
from nullspace_actors.tables.calls import CALLS
from stores import Connection, budget, deletions
from stores.hosting import listing
from stores.hosting.listing import ListedRow, ListQuery
from stores.hosting.messages import MessagePage
from stores.hosting.requests import IdempotencyKey
from stores.reader import ReaderPool

Result = TypeVar("Result")


class LocalOperations:
    """Implements `Operations`. With no host, as in `nullspace view`, it only reads."""

    def __init__(self, path: Path, host: LiveHost | None, nursery: trio.Nursery) -> None:
        self._host = host
        self.readers = ReaderPool(path)
        self.indexer = Indexer(self.readers, host.store if host else None, nursery)
        self.listening = MessageReader(self.readers, host.feed if host else None)

    @property
    def host(self) -> LiveHost:
        if self._host is None:
            raise CannotContinue("this process only reads the store")
        return self._host

    @property
    def running(self) -> Container[int]:
        """The ids of the sessions that this process is running."""
        return self._host.worker.running if self._host else ()

    def close(self) -> None:
        self.listening.close()
        self.readers.close()

    async def create(self, scenario: Scenario, name: str, key: str | None) -> None:
        keyed = IdempotencyKey.of(key, ["create", name, pack_scenario(scenario).decode()]) if key else None
        await steering.create_sessions(self.host, scenario, keyed, name)

    async def command(self, session: str, written: Mapping[str, Any], key: str | None) -> CommandStatus:
        return await steering.steer(self.host, session, written, key)

    async def delete(self, session: str, keyed: IdempotencyKey | None = None) -> DeletedSession:
        return await delete_session(self.host.store, session, writer=self.host.worker.writer, keyed=keyed)

    async def issue_token(self, session: str, person: Person) -> IssuedToken:
        return await self.host.store.transact(lambda db: issue_token(db, session, person))

    async def switch_paid(self, on: bool, keyed: IdempotencyKey | None = None) -> PaidExecution:
        await steering.switch_paid(self.host, on, keyed)
        return await self.paid()

    async def paid(self) -> PaidExecution:
        return await self.readers.read(self.read_paid)

    def read_paid(self, db: Connection) -> PaidExecution:
        if self._host is None:
            return PaidExecution(on=False, allowed=False, cap=budget.read_limit(db).cap, spent=budget.spent(db))
        own, allowed = self._host.worker.budget, self._host.settings.max_spend is not None
        spent = budget.spent(db, self._host.settings.wall_time())
        return PaidExecution(on=own.allows_paid, allowed=allowed, cap=own.limit.cap, spent=spent)

    async def sessions(self, query: ListQuery) -> SessionList:
        return await self.readers.read(lambda db: list_sessions(db, query, self.running))

    async def detail(self, session: str) -> SessionDetail:
        now = self._host.settings.wall_time() if self._host else time.time()
        return await self.read_session(session, lambda db, listed: read_detail(db, listed, now, self.running))

    async def rows(self, session: str, query: PageQuery) -> RowPage:
        if query.table_names == [CALLS]:
            return await self.read_session(session, lambda db, listed: read_calls_page(db, listed.stored, query))
        if query.table_names == [ANSWERS]:
            return await self.read_session(session, lambda db, listed: read_answers_page(db, listed.stored, query))
        return await self.read_history(session, lambda history, listed: read_page(history, query))

    async def messages(self, session: str, after: int, wait_s: float) -> MessagePage:
        return await self.listening.of_session(session, after, wait_s)

    async def feed(self, after: int, wait_s: float) -> FeedPage:
        return await self.listening.of_all(after, wait_s)

    async def read_session(self, session: str, work: Callable[[Connection, ListedRow], Result]) -> Result:
        def read(db: Connection) -> Result:
            listed = listing.one(db, session)
            with deletions.unless_deleted(db, listed.stored.id):
                return work(db, listed)

        return await self.readers.read(read)

    async def read_history(self, session: str, work: Callable[[StoredHistory, ListedRow], Result]) -> Result:
        """Reads a session's history, and has the reading index brought up to date for the next time."""

        def read(db: Connection, listed: ListedRow) -> tuple[StoredHistory, Result]:
            history = self.indexer.history(db, listed.stored.id)
            return history, work(history, listed)

        history, result = await self.read_session(session, read)
        self.indexer.follow_up(history)
        return result
