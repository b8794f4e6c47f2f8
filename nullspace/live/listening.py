"""Pages of durable messages, of one session or of all. A reader can wait for the next page."""

from contextlib import AbstractContextManager, nullcontext

import attrs
import trio
from attrs import frozen

from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.state.rows import LiveMessage
from nullspace_actors.validation import setting
from stores import Connection, feed
from stores.feed import FeedEntry
from stores.hosting.listing import id_in
from stores.hosting.messages import MessagePage, read_messages
from stores.reader import ReaderPool
from supervisors.hosting.feed import RecentFeed

_LOOK_EVERY_S = 0.5  # in a process that only reads, and so has no commits to be fed from


@frozen(kw_only=True)
class FeedMessage(LiveMessage):
    """A message in the feed of all sessions, with its session's name. Pass its `cursor` as `after` to go on."""

    session: str
    cursor: int


@frozen
class FeedPage:
    messages: list[FeedMessage] = setting("In the order in which they were stored.")
    after: int = setting("The cursor for the next page.")


class MessageReader:
    """Answers from what the worker has just committed, and reads the store only for a listener that is behind."""

    def __init__(self, readers: ReaderPool, recent: RecentFeed | None) -> None:
        self._readers, self._recent = readers, recent
        self._is_closed = False

    async def of_session(self, session: str, after: int, wait_s: float) -> MessagePage:
        """The session's next messages. If there are none and it has not ended, waits for some."""
        deadline, session_id = trio.current_time() + wait_s, id_in(session)
        if session_id is None or not wait_s:
            page = await self._read_session(session, after)
            if page.messages or page.ended or not wait_s:
                return page
            session_id = page.session_id
        while True:
            with self._watching(session_id) as news:
                page = await self._next_of_session(session_id, after)
                if page.messages or page.ended or not await self._wait(news, deadline):
                    return page

    async def of_all(self, after: int | None, wait_s: float) -> FeedPage:
        """The feed's next messages. If there are none, waits for some. An `after` of None means from now on."""
        deadline = trio.current_time() + wait_s
        position = await self._readers.read(feed.last_position) if after is None else after
        while True:
            with self._watching(None) as news:
                entries = await self._next_of_all(position, may_lag=bool(wait_s))
                position = entries[-1].position if entries else position
                messages = [_feed_message(entry) for entry in entries if entry.message_id is not None]
                if messages or not (entries or await self._wait(news, deadline)):
                    return FeedPage(messages, position)

    def close(self) -> None:
        """Those who are waiting raise `CannotContinue`."""
        self._is_closed = True
        if self._recent:
            self._recent.wake_all()

    async def _next_of_session(self, session_id: int, after: int) -> MessagePage:
        if self._recent and (entries := self._recent.of_session(session_id, after)) is not None:
            return MessagePage(session_id, [entry.message() for entry in entries], ended=False)
        return await self._read_session(f"~{session_id}", after)

    async def _read_session(self, session: str, after: int) -> MessagePage:
        read_at = self._recent.position if self._recent else 0
        page = await self._readers.read(lambda db: read_messages(db, session, after))
        if self._recent and not (page.messages or page.ended):
            self._recent.note_caught_up(page.session_id, after, read_at)
        return page

    async def _next_of_all(self, position: int, *, may_lag: bool) -> list[FeedEntry]:
        """What is in memory lags behind other processes' commits by one poll."""
        if may_lag and self._recent and (entries := self._recent.after(position)) is not None:
            return entries
        return await self._readers.read(lambda db: _read_feed(db, position))

    def _watching(self, session_id: int | None) -> AbstractContextManager[trio.Event]:
        if self._is_closed:
            raise CannotContinue("the worker has shut down")
        return self._recent.watching(session_id) if self._recent else nullcontext(trio.Event())

    async def _wait(self, news: trio.Event, deadline: float) -> bool:
        """Returns whether to look again."""
        if trio.current_time() >= deadline:
            return False
        with trio.move_on_at(deadline if self._recent else min(deadline, trio.current_time() + _LOOK_EVERY_S)):
            await news.wait()
        return news.is_set() or not self._recent


def _read_feed(db: Connection, position: int) -> list[FeedEntry]:
    if position > (last := feed.last_position(db)):
        raise BadInput(f"the cursor {position} is not from this store, whose feed ends at {last}")
    return feed.after(db, position)


def _feed_message(entry: FeedEntry) -> FeedMessage:
    return FeedMessage(**attrs.asdict(entry.message(), recurse=False), session=entry.session, cursor=entry.position)
