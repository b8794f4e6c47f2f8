"""Reading a request's body, within limits of size and time."""

import trio
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nullspace_console.api.problems import Problem

_BODY_WITHIN_S = 20
_DISCARD_WITHIN_S = 2


async def read_body(request: Request, most_bytes: int) -> bytes:
    too_large = Problem(413, f"the body is larger than the limit of {most_bytes >> 20} MiB")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    body = bytearray()
    with trio.move_on_after(_BODY_WITHIN_S):
        async for chunk in request.stream():
            body += chunk
            if len(body) > most_bytes:
                raise too_large
        return bytes(body)
    raise Problem(408, f"the body did not arrive within {_BODY_WITHIN_S} s")


async def answer_after_body(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Runs the app, and discards what it left unread of the body before its answer starts.

    hypercorn closes a connection unannounced if an answer ends before its request has, and the client may by then
    have sent its next request on it. If the body still does not end, the answer says that the connection will close.
    """
    headers = Headers(scope=scope)
    is_unread = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"

    async def receive_part() -> Message:
        nonlocal is_unread
        message = await receive()
        is_unread = message.get("more_body", False)
        return message

    async def send_part(message: Message) -> None:
        if message["type"] == "http.response.start":
            with trio.move_on_after(_DISCARD_WITHIN_S):
                while is_unread:
                    await receive_part()
            if is_unread:
                message["headers"] = [*message["headers"], (b"connection", b"close")]
        await send(message)

    await app(scope, receive_part, send_part)
