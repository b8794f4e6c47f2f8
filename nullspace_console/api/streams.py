"""What streams of server-sent events share, and the limit on them and on requests that wait."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from nullspace_actors.errors import BadInput
from nullspace_actors.units import quote
from nullspace_console.api.backend import Backend
from nullspace_console.api.endpoints import ApiRequest
from nullspace_console.api.problems import Problem
from stores.hosting.credentials import Holder

MOST_READS_PER_TOKEN = 8
KEEP_ALIVE_S = 15.0
STILL_HERE = b": still here\n\n"


class EventStream(StreamingResponse):
    def __init__(self, backend: Backend, events: AsyncIterator[bytes]) -> None:
        self._backend = backend
        super().__init__(events, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if refusal := _refusal(self._backend):
            return await refusal.response()(scope, receive, send)
        with counted_as_stream(self._backend):
            await super().__call__(scope, receive, send)


@contextmanager
def counted_as_stream(backend: Backend) -> Iterator[None]:
    if refusal := _refusal(backend):
        raise refusal
    backend.streams += 1
    try:
        yield
    finally:
        backend.streams -= 1


@contextmanager
def counted_for_token(backend: Backend, person: Holder) -> Iterator[None]:
    """Keeps one person from taking the streams that all share."""
    if backend.reads_by_person[person] >= MOST_READS_PER_TOKEN:
        raise Problem(429, f"this token has {MOST_READS_PER_TOKEN} requests for messages open, which is the limit")
    backend.reads_by_person[person] += 1
    try:
        yield
    finally:
        backend.reads_by_person[person] -= 1
        if not backend.reads_by_person[person]:
            del backend.reads_by_person[person]


def _refusal(backend: Backend) -> Problem | None:
    if backend.streams < backend.max_streams:
        return None
    ways_on = "close one, follow all sessions in one stream, or raise --max-streams"
    return Problem(429, f"{backend.max_streams:,} streams are open already, which is the limit; {ways_on}")


def resume_point(request: ApiRequest) -> int | None:
    """The id after which a stream goes on: the Last-Event-ID, or else the query's `after`."""
    resumed = request.http.headers.get("last-event-id", "")
    if resumed and not (resumed.isascii() and resumed.isdigit() and len(resumed) < 19):
        raise BadInput(f"the Last-Event-ID {quote(resumed)} is not an id from this stream")
    after: int | None = int(resumed) if resumed else request.query.after
    return after


def event(kind: str, event_id: int, data: bytes) -> bytes:
    return b"id: %d\nevent: %b\ndata: %b\n\n" % (event_id, kind.encode(), data)
