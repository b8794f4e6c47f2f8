"""Durable messages, of one session or of all: as pages that can be waited for, and as server-sent events."""

import functools
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

from attrs import frozen
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from nullspace.live.listening import FeedPage, MessageReader
from nullspace_actors.tasks import open_service_nursery
from nullspace_actors.validation import setting
from nullspace_console.api.endpoints import ApiRequest, endpoint
from nullspace_console.api.problems import to_json
from nullspace_console.api.streams import (
    KEEP_ALIVE_S,
    STILL_HERE,
    EventStream,
    counted_as_stream,
    counted_for_token,
    event,
    resume_point,
)
from stores.hosting.messages import MessagePage

Page = TypeVar("Page")


@frozen(kw_only=True)
class MessagesQuery:
    after: int = setting("A message's `id` or, for all sessions, its `cursor`. 0 is the start.", 0, least=0, most=2**62)
    wait: float = setting("How many seconds to wait for a message, if there is none yet.", 0, least=0, most=60)


@frozen(kw_only=True)
class FeedQuery:
    after: int | None = setting(
        "The last `id` received, unless Last-Event-ID says. The default is now.", None, least=0, most=2**62
    )


@endpoint("GET", "/sessions/{session}/messages", query=MessagesQuery, for_people=True)
async def get_messages(request: ApiRequest) -> MessagePage:
    """Read a session's next messages, or wait for them. A session token gets those that its person could hear."""
    reader, query = request.backend.operations.listening, request.query
    if person := request.person:
        listen = functools.partial(request.backend.people.next_page, person.session_id, person.name)
        with counted_for_token(request.backend, person):
            return await _while_connected(request, lambda: listen(query.after, query.wait))
    return await _while_connected(request, lambda: reader.of_session(request.session, query.after, query.wait))


@endpoint("GET", "/messages", query=MessagesQuery)
async def get_feed(request: ApiRequest) -> FeedPage:
    """Read the next messages of all sessions, or wait for them."""
    reader, query = request.backend.operations.listening, request.query
    return await _while_connected(request, lambda: reader.of_all(query.after, query.wait))


@endpoint("GET", "/stream", query=FeedQuery, media_type="text/event-stream", events={"messages": FeedPage})
async def stream_feed(request: ApiRequest) -> Response:
    """Follow the messages of all sessions. Each `messages` event carries `{messages, after}`.

    Only what is durable is sent. Resuming from the last `id` neither skips nor repeats a message.
    """
    reader = request.backend.operations.listening
    return EventStream(request.backend, _feed_events(reader, await reader.of_all(resume_point(request), 0)))


async def _feed_events(reader: MessageReader, page: FeedPage) -> AsyncIterator[bytes]:
    """The first event is sent even if it is empty, so that the client has an id to resume from."""
    yield event("messages", page.after, to_json(page))
    while True:
        page = await reader.of_all(page.after, KEEP_ALIVE_S)
        yield event("messages", page.after, to_json(page)) if page.messages else STILL_HERE


async def _while_connected(request: ApiRequest, read: Callable[[], Awaitable[Page]]) -> Page:
    """A request that waits counts as a stream, until it is answered or its client has left."""
    if not request.query.wait:
        return await read()

    async def raise_when_gone() -> None:
        while (await request.http.receive())["type"] != "http.disconnect":
            pass
        raise ClientDisconnect

    with counted_as_stream(request.backend):
        async with open_service_nursery() as nursery:
            nursery.start_soon(raise_when_gone)
            return await read()
