"""A session's rows as server-sent events. Each stream reads the log for itself, so a slow client holds up nobody."""

from collections.abc import AsyncIterator

import trio
from attrs import asdict, frozen
from starlette.responses import Response

from nullspace.live.reading.pages import MOST_EVENTS, take
from nullspace.live.reading.rows import Row, RowFilter, RowReader
from nullspace.live.reading.sessions import ListedSession, listed_session
from nullspace_actors.errors import BadInput, SessionDeleted
from nullspace_actors.validation import setting
from nullspace_console.api.backend import Backend
from nullspace_console.api.endpoints import ApiRequest, endpoint
from nullspace_console.api.problems import to_json
from nullspace_console.api.streams import KEEP_ALIVE_S, STILL_HERE, EventStream, event, resume_point
from stores import Connection, Reader, deletions
from stores.hosting import checkpoints, listing
from stores.hosting.listing import ListedRow

_ROWS_AT_ONCE = 500
_LEAST_GAP_S = 0.05


@frozen(kw_only=True)
class StreamQuery(RowFilter):
    after: int | None = setting("The last `id` received, unless Last-Event-ID says. The default is now.", None, least=0)


@frozen
class RowsEvent:
    rows: list[Row]
    after: int = setting("The cursor from which to go on.")


@frozen(kw_only=True)
class SessionEvent(ListedSession):
    seq: int = setting("How many events its log has.")


@frozen
class DeletedEvent:
    id: int = setting("The session's.")


_EVENTS = {"rows": RowsEvent, "session": SessionEvent, "deleted": DeletedEvent}


@endpoint("GET", "/sessions/{session}/stream", query=StreamQuery, media_type="text/event-stream", events=_EVENTS)
async def stream_rows(request: ApiRequest) -> Response:
    """Follow a session. `rows` events carry `{rows, after}`; a `session` event follows when the stream has caught up.

    Only what is durable is sent. Resuming from the last `id` neither skips nor repeats a row.
    If the session is deleted, a `deleted` event ends the stream.
    """
    after = resume_point(request)
    return await request.read_session(lambda db, listed: _Stream(request.backend, db, listed, request.query, after))


class _Stream(EventStream):
    def __init__(
        self, backend: Backend, db: Connection, listed: ListedRow, query: RowFilter, after: int | None
    ) -> None:
        self._backend, self._session_id = backend, listed.stored.id
        last = checkpoints.last_seq(db, self._session_id)
        if after is not None and after > last:
            raise BadInput(f"there is no event {after} to resume from; the session's last is {last}")
        self._after = last if after is None else after
        self._reader = RowReader(db, self._session_id, query, self._after)
        self._shown = -1
        super().__init__(backend, self._events())

    async def _events(self) -> AsyncIterator[bytes]:
        host, spoke_at = self._backend.hosting, trio.current_time()
        while True:
            committed = host.next_commit(self._session_id) if host else trio.Event()
            try:
                news, caught_up = await self._backend.readers.read(self._read_unless_deleted)
            except SessionDeleted:
                yield event("deleted", self._reader.state.seq, to_json(DeletedEvent(self._session_id)))
                return
            if news or trio.current_time() > spoke_at + KEEP_ALIVE_S:
                yield news or STILL_HERE
                spoke_at = trio.current_time()
            if caught_up:
                await trio.sleep(_LEAST_GAP_S)
                with self._backend.logs.until_changed(self._session_id, self._shown, KEEP_ALIVE_S):
                    await committed.wait()

    def _read_unless_deleted(self, db: Connection) -> tuple[bytes, bool]:
        with deletions.unless_deleted(db, self._session_id):
            return self._read_news(db)

    def _read_news(self, db: Connection) -> tuple[bytes, bool]:
        state, last = self._reader.state, checkpoints.last_seq(db, self._session_id)
        if last == self._shown:
            return b"", True
        events = take(self._reader.read(db, min(last, max(state.seq, self._after) + MOST_EVENTS)), _ROWS_AT_ONCE)
        rows = [row for each in events for row in each.rows]
        news = event("rows", state.seq, to_json(RowsEvent(rows, state.seq))) if rows else b""
        if state.seq < last:
            return news, False
        self._shown = last
        row = listing.one(db, f"~{self._session_id}")
        summary = Reader(db).summary_at(row.stored, state)
        listed = asdict(listed_session(row, summary, self._backend.operations.running), recurse=False)
        return news + event("session", last, to_json(SessionEvent(**listed, seq=last))), True
