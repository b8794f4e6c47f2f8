"""Iterators over messages. Each holds only a cursor and one page, so one that is dropped leaves nothing to close."""

import math
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import TypeVar

from nullspace.live.listening import FeedMessage
from nullspace.live.operations import Operations
from nullspace_actors.errors import BadInput, UnknownSession
from nullspace_actors.state.rows import LiveMessage
from nullspace_actors.units import quote

Item = TypeVar("Item")
CallInTrio = Callable[[Callable[[], Awaitable[None]]], Awaitable[None]]


def check_cursor(cursor: int, least: int = 0) -> int:
    if type(cursor) is not int or not least <= cursor < 2**62:
        raise BadInput(f"a cursor or a message's id is a whole number from {least}, not {quote(cursor)}")
    return cursor


class _Cursor(AsyncIterator[Item]):
    def __init__(self, call: CallInTrio, operations: Operations, after: int, follow: bool) -> None:
        self._call, self._operations, self._after = call, operations, check_cursor(after)
        self._wait_s = math.inf if follow else 0
        self._page: deque[Item] = deque()
        self._has_ended = False

    async def __anext__(self) -> Item:
        # A page is kept as it is fetched, and not returned, since a call that is cancelled loses its result.
        while not (self._page or self._has_ended):
            await self._call(self._fetch)
        if not self._page:
            raise StopAsyncIteration
        return self._page.popleft()

    async def _fetch(self) -> None:
        raise NotImplementedError

    def _keep(self, items: Sequence[Item], asked_after: int, next_after: int, *, is_last: bool) -> None:
        if asked_after == self._after:  # or else another task that shares this iterator has kept the same page
            self._page.extend(items)
            self._after, self._has_ended = next_after, is_last or not (items or self._wait_s)


class SessionCursor(_Cursor[LiveMessage]):
    def __init__(self, call: CallInTrio, operations: Operations, name: str, after: int, follow: bool) -> None:
        super().__init__(call, operations, after, follow)
        self._name = name
        self._id: int | None = None  # once known, so that a later session of the same name is not taken for this one

    async def _fetch(self) -> None:
        after, is_first = self._after, self._id is None
        try:
            session = self._name if is_first else f"~{self._id}"
            page = await self._operations.messages(session, after, 0 if is_first else self._wait_s)
        except UnknownSession:
            if is_first:
                raise
            self._has_ended = True
        else:
            self._id = page.session_id
            self._keep(page.messages, after, page.messages[-1].id if page.messages else after, is_last=page.ended)


class FeedCursor(_Cursor[FeedMessage]):
    async def _fetch(self) -> None:
        after = self._after
        page = await self._operations.feed(after, self._wait_s)
        self._keep(page.messages, after, page.after, is_last=False)
