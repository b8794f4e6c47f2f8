"""POST requests to one address, over connections that are kept for the next request.

They go through h11 on a trio stream, which takes a third of the processor time of httpx2. That still serves where
the environment names a proxy.
"""

import errno
import ssl
import urllib.request
import zlib
from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

import attrs
import h11
import trio

from nullspace_actors.failures import first_leaf
from nullspace_actors.version import VERSION

if TYPE_CHECKING:
    import httpx2

CONNECT_TIMEOUT_S = 10
IDLE_CONNECTION_S = 3
"""Below the 5 s at which common servers close one: a request lost in that race would have to count as billed."""
MOST_RESPONSE_BYTES = 2**24

_USUAL_HEADERS = {
    "content-type": "application/json",
    "accept": "application/json",
    "accept-encoding": "identity",
    "user-agent": f"nullspace/{VERSION}",
}
_STREAM_ERRORS = (OSError, trio.BrokenResourceError, h11.ProtocolError, zlib.error)


@attrs.frozen
class HttpResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes


class NotConnected(Exception):
    """The request never left."""


class OutOfSockets(NotConnected):
    """This process has as many files open as it may."""


class ConnectionBroke(Exception):
    """The request may have arrived."""


def connections_to(url: str, path: str) -> "DirectConnections | ProxiedConnections":
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    target = parts._replace(netloc=host, path=parts.path + path, fragment="").geturl()
    proxies = urllib.request.getproxies()
    if proxies.keys() & {parts.scheme, "all"} and not urllib.request.proxy_bypass(host):
        return ProxiedConnections(target)
    return DirectConnections(target)


@attrs.define
class _HttpConnection:
    stream: trio.abc.Stream
    tcp: trio.SocketStream
    http: h11.Connection = attrs.Factory(lambda: h11.Connection(h11.CLIENT))
    idle_until: float = 0

    def close(self) -> None:
        self.tcp.socket.close()


class DirectConnections:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self._tls = _tls_context() if parts.scheme == "https" else None
        self._host, self._port = parts.hostname or "", parts.port or (443 if self._tls else 80)
        self._target = quote(parts._replace(scheme="", netloc="").geturl(), safe="%/?&=:@+,;")
        self._headers = {"host": parts.netloc.encode("idna").decode(), **_USUAL_HEADERS}
        self._idle: deque[_HttpConnection] = deque()

    async def aclose(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def post(self, headers: Mapping[str, str], body: bytes) -> HttpResponse:
        """Cancelling it closes the connection."""
        try:
            every_header = {**self._headers, **headers, "content-length": str(len(body))}
            head = h11.Request(method="POST", target=self._target, headers=list(every_header.items()))
        except (h11.LocalProtocolError, UnicodeError):
            raise NotConnected("a header holds a character that HTTP does not allow") from None
        connection = self._reuse() or await self._connect()
        try:
            response = await _exchange(connection, head, body)
        except BaseException as error:
            connection.close()
            if isinstance(error, _STREAM_ERRORS):
                raise ConnectionBroke(_cause(error)) from None
            raise
        self._keep(connection)
        return response

    def _reuse(self) -> _HttpConnection | None:
        while self._idle and self._idle[0].idle_until < trio.current_time():
            self._idle.popleft().close()
        while self._idle:
            connection = self._idle.pop()
            if not connection.tcp.socket.is_readable():  # which it is once the server has closed it
                return connection
            connection.close()
        return None

    def _keep(self, connection: _HttpConnection) -> None:
        if connection.http.our_state is h11.DONE and connection.http.their_state is h11.DONE:
            connection.http.start_next_cycle()
            connection.idle_until = trio.current_time() + IDLE_CONNECTION_S
            self._idle.append(connection)
        else:
            connection.close()

    async def _connect(self) -> _HttpConnection:
        try:
            with trio.fail_after(CONNECT_TIMEOUT_S):
                tcp = await trio.open_tcp_stream(self._host, self._port)
                if self._tls is None:
                    return _HttpConnection(tcp, tcp)
                stream = trio.SSLStream(tcp, self._tls, server_hostname=self._host, https_compatible=True)
                try:
                    await stream.do_handshake()
                except BaseException:
                    tcp.socket.close()
                    raise
                return _HttpConnection(stream, tcp)
        except trio.TooSlowError:
            raise NotConnected(f"no connection within {CONNECT_TIMEOUT_S} s") from None
        except _STREAM_ERRORS as error:
            is_full = getattr(first_leaf(error.__cause__ or error), "errno", None) in (errno.EMFILE, errno.ENFILE)
            raise (OutOfSockets if is_full else NotConnected)(_cause(error)) from None


async def _exchange(connection: _HttpConnection, head: h11.Request, body: bytes) -> HttpResponse:
    http, stream = connection.http, connection.stream
    await stream.send_all(b"".join(http.send(event) or b"" for event in (head, h11.Data(body), h11.EndOfMessage())))
    status, headers, received = 0, {}, bytearray()
    while type(event := http.next_event()) is not h11.EndOfMessage:
        if event is h11.NEED_DATA:
            data = await stream.receive_some()
            if not data and not status:
                raise ConnectionBroke("the server closed it without an answer")
            http.receive_data(bytes(data))
        elif type(event) is h11.Response:
            status = event.status_code
            headers = {name.decode(): value.decode("latin-1") for name, value in event.headers}
        elif type(event) is h11.Data:
            received += event.data
            if len(received) > MOST_RESPONSE_BYTES:
                raise ConnectionBroke(f"the answer is longer than {MOST_RESPONSE_BYTES:,} bytes")
    if headers.get("content-encoding") in ("gzip", "deflate"):  # some gateways compress although asked not to
        return HttpResponse(status, headers, zlib.decompressobj(47).decompress(received, MOST_RESPONSE_BYTES))
    return HttpResponse(status, headers, bytes(received))


class ProxiedConnections:
    """A client for each call in flight, since a client's pool scans all its connections for every request."""

    def __init__(self, url: str) -> None:
        self._url, self._tls = url, _tls_context()
        self._idle: list[httpx2.AsyncClient] = []

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def post(self, headers: Mapping[str, str], body: bytes) -> HttpResponse:
        import httpx2

        timeout = httpx2.Timeout(None, connect=CONNECT_TIMEOUT_S)
        limits = httpx2.Limits(keepalive_expiry=IDLE_CONNECTION_S)
        try:
            client = (
                self._idle.pop() if self._idle else httpx2.AsyncClient(verify=self._tls, timeout=timeout, limits=limits)
            )
        except (ImportError, ValueError):
            raise NotConnected("the proxy in the environment cannot be used; one for SOCKS needs socksio") from None
        try:
            response = await client.post(self._url, headers={**_USUAL_HEADERS, **headers}, content=body)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.LocalProtocolError) as error:
            raise NotConnected(_cause(error)) from None
        except (httpx2.HTTPError, OSError) as error:
            raise ConnectionBroke(_cause(error)) from None
        finally:
            self._idle.append(client)
        return HttpResponse(response.status_code, response.headers, response.content)


def _tls_context() -> ssl.SSLContext:
    import httpx2  # slow to import, and a server on plain HTTP does without it

    return httpx2.create_ssl_context()


def _cause(error: BaseException) -> str:
    cause = first_leaf(error.__cause__ or error)
    return str(cause) or str(error) or type(error).__name__
