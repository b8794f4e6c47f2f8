"""The newest part of the store's feed, in memory, and the listeners who wait for more.

Each commit of the writer also reads what is new in the feed, whichever process wrote it. A listener has only a
cursor. One that has fallen behind what is kept here reads the store, so a slow one costs no memory.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import trio

from stores import Writer
from stores.feed import PAGE, FeedEntry

_KEPT = 4_096
_KEPT_COUNTS = 65_536


class RecentFeed:
    """Implements `stores.writer.FeedFollower`."""

    def __init__(self, writer: Writer, position: int, on_listener: Callable[[int], None]) -> None:
        """`on_listener` is called with a session's id each time that a listener begins to wait for it alone."""
        self._writer, self._on_listener = writer, on_listener
        self._entries: deque[FeedEntry] = deque()
        self._by_session: dict[int, list[FeedEntry]] = {}
        self._floor = self.position = position  # the entries are all those above the floor, up to the position
        self._caught_up: dict[int, int] = {}  # by session, its number of messages, from a read that found no more
        self._waiting: dict[int | None, set[trio.Event]] = {}  # by session, or under None for all of them
        writer.follower = self

    @property
    def has_listeners(self) -> bool:
        return bool(self._waiting)

    def has_listener_of(self, session_id: int) -> bool:
        return session_id in self._waiting

    def after(self, position: int) -> list[FeedEntry] | None:
        """A page of the entries after this position, or None if only the store can tell."""
        if not self._floor <= position <= self.position:
            return None
        newer = itertools.takewhile(lambda entry: entry.position > position, reversed(self._entries))
        return list(newer)[::-1][:PAGE]

    def of_session(self, session_id: int, after: int) -> list[FeedEntry] | None:
        """A page of the session's messages whose ids are above `after`, or None if only the store can tell."""
        if not (entries := self._by_session.get(session_id)):
            return [] if self._caught_up.get(session_id) == after else None
        assert entries[0].message_id is not None
        start = after + 1 - entries[0].message_id
        return entries[start : start + PAGE] if 0 <= start <= len(entries) else None

    def note_caught_up(self, session_id: int, after: int, read_at: int) -> None:
        """A read that began at position `read_at` found no message above `after`, so the next need not look again."""
        if read_at >= self._floor and session_id not in self._by_session:
            if len(self._caught_up) >= _KEPT_COUNTS:
                self._caught_up.clear()
            self._caught_up[session_id] = after

    @contextmanager
    def watching(self, session_id: int | None) -> Iterator[trio.Event]:
        """An event that is set by the next entry of this session or, with None, of any."""
        news, waiting = trio.Event(), self._waiting.setdefault(session_id, set())
        waiting.add(news)
        self._writer.hurry_if_awaited(session_id)
        if session_id is not None:
            self._on_listener(session_id)
        try:
            yield news
        finally:
            waiting.remove(news)
            if not waiting:
                del self._waiting[session_id]

    def wake_all(self) -> None:
        for news in itertools.chain.from_iterable(self._waiting.values()):
            news.set()

    def is_awaited(self, session_id: int) -> bool:
        return session_id in self._waiting or None in self._waiting

    def take(self, entries: list[FeedEntry]) -> None:
        for entry in entries:
            self.position = entry.position
            self._caught_up.pop(entry.session_id, None)
            if entry.message_id is None:
                self._forget_all()
            else:
                self._keep(entry)
        for session_id in {None, *(entry.session_id for entry in entries)}:
            for news in self._waiting.get(session_id, ()):
                news.set()

    def _keep(self, entry: FeedEntry) -> None:
        self._entries.append(entry)
        self._by_session.setdefault(entry.session_id, []).append(entry)
        if len(self._entries) > _KEPT:
            oldest = self._entries.popleft()
            self._floor = oldest.position
            del self._by_session[oldest.session_id][0]
            if not self._by_session[oldest.session_id]:
                del self._by_session[oldest.session_id]

    def _forget_all(self) -> None:
        """Sends the listeners to the store, which alone says whether a session has finished or was deleted."""
        self._entries.clear()
        self._by_session.clear()
        self._floor = self.position
