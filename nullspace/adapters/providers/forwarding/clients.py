"""The HTTP clients that a user's SDK is given. They open no connection: each request is handed to the runtime."""

from collections.abc import Awaitable, Callable, Mapping

import httpx2
import trio

from nullspace_actors.bridge import TrioLoop
from nullspace_actors.errors import CannotContinue
from nullspace_actors.minds.model_access import CallFailed
from nullspace_actors.models.exchange import ForwardedResponse
from nullspace_actors.residency.results import Refused

Forward = Callable[[str, str, Mapping[str, str], bytes], Awaitable[ForwardedResponse]]
"""Takes the method, the address, the headers and the body."""

_REFUSALS = (CallFailed, CannotContinue, Refused)


def async_client(loop: TrioLoop, choose_forward: Callable[[], Forward]) -> httpx2.AsyncClient:
    """`choose_forward` is called in the SDK's own task, for each request."""

    async def handle(request: httpx2.Request) -> httpx2.Response:
        try:
            return _response(await loop.call(choose_forward(), *_parts(request)))
        except _REFUSALS as cause:
            return _refusal(cause)

    return httpx2.AsyncClient(transport=httpx2.MockTransport(handle), trust_env=False)


def blocking_client(loop: TrioLoop, choose_forward: Callable[[], Forward]) -> httpx2.Client:
    def handle(request: httpx2.Request) -> httpx2.Response:
        if trio.lowlevel.in_trio_run():
            return _refusal("a blocking call here would block the runtime too; use `http_client` and await the call")
        try:
            return _response(loop.call_from_thread(choose_forward(), *_parts(request)))
        except _REFUSALS as cause:
            return _refusal(cause)

    return httpx2.Client(transport=httpx2.MockTransport(handle), trust_env=False)


def _parts(request: httpx2.Request) -> tuple[str, str, Mapping[str, str], bytes]:
    return request.method, str(request.url), request.headers, request.content


def _response(response: ForwardedResponse) -> httpx2.Response:
    headers = {"content-type": response.content_type, "x-should-retry": "false"}
    return httpx2.Response(response.status, headers=headers, stream=httpx2.ByteStream(response.body))


def _refusal(cause: object) -> httpx2.Response:
    """An error in the providers' form, which an SDK raises with its words and does not retry."""
    error = {"type": "refused_by_nullspace", "message": str(cause)}
    return httpx2.Response(403, headers={"x-should-retry": "false"}, json={"type": "error", "error": error})
