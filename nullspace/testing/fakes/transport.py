"""A transport for `httpx` and `httpx2` that puts each request on a wire."""

import math
import sys
from collections.abc import Callable
from typing import Any

import httpx2
import trio

from nullspace.testing.fakes.network import Lost, wire
from nullspace.testing.simulator.simulation import current, current_process
from nullspace_actors.errors import BadInput

_IDEMPOTENT_METHODS = ("GET", "HEAD", "OPTIONS", "PUT", "DELETE")


class WireTransport(httpx2.AsyncBaseTransport):
    """Sends each request to `server` over the wire `name`, and turns faults into the client's own errors.

    `server` is a function from a request to a response, async or not, or another transport, such as `ASGITransport`.
    A request can be delivered twice only where HTTP lets a proxy repeat it: by its method or its `Idempotency-Key`.
    """

    def __init__(self, server: Callable[[Any], Any] | Any, name: str = "http") -> None:
        self._handle = getattr(server, "handle_async_request", server)
        if not callable(self._handle):
            raise BadInput("the server is a function from a request to a response, or an async transport")
        self._name = name

    async def handle_async_request(self, request: Any) -> Any:
        """Makes one round trip, under the request's read time-out."""
        await request.aread()
        if (process := current_process()) is None:
            return await wire(self._name, self._handle, request)
        current().timeline.note(process.name, f"sends {request.method} {request.url}")
        client = _library_of(request)
        timeout_s = request.extensions.get("timeout", {}).get("read")
        may_repeat = request.method in _IDEMPOTENT_METHODS or "idempotency-key" in request.headers
        try:
            with trio.move_on_after(math.inf if timeout_s is None else timeout_s):
                return await wire(self._name, self._handle, request, at_least_once=may_repeat)
        except Lost as lost:
            raise (client.ReadError if lost.is_reply else client.ConnectError)(str(lost), request=request) from lost
        raise client.ReadTimeout(f"no reply within {timeout_s:g} s", request=request)


def _library_of(request: object) -> Any:
    """`httpx` or `httpx2`. Each has error classes of its own, and the user's code catches those of one."""
    return httpx2 if isinstance(request, httpx2.Request) else sys.modules["httpx"]
