"""POST requests to one address, over connections that are kept for the next request.

They go over a trio stream and are read by httptools, at a small part of httpx2's processor time. That still serves
where the environment names a proxy.
"""

import errno
import re
import ssl
import urllib.request
import zlib
from collections import deque
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

import attrs
import httptools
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
_HEADER = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+: [\t -~]*")
_STREAM_ERRORS = (OSError, trio.BrokenResourceError, httptools.HttpParserError, httptools.HttpParserUpgrade, zlib.error)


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
        head = _request_head(self._target, *{**self._headers, **headers}.items())
        connection = self._reuse() or await self._connect()
        reader = _ResponseReader()
        try:
            await connection.stream.send_all(b"%bcontent-length: %d\r\n\r\n%b" % (head, len(body), body))
            while not reader.is_complete:
                reader.feed(await connection.stream.receive_some())
            response = reader.response()
        except BaseException as error:
            connection.close()
            if isinstance(error, _STREAM_ERRORS):
                raise ConnectionBroke(_cause(error)) from None
            raise
        if reader.keeps_connection:
            connection.idle_until = trio.current_time() + IDLE_CONNECTION_S
            self._idle.append(connection)
        else:
            connection.close()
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


@lru_cache(64)
def _request_head(target: str, *headers: tuple[str, str]) -> bytes:
    """All but the length."""
    lines = [f"{name}: {value}" for name, value in headers]
    if not all(_HEADER.fullmatch(line) and ":" not in name for line, (name, _) in zip(lines, headers, strict=True)):
        raise NotConnected("a header holds a character that HTTP does not allow")
    return "\r\n".join([f"POST {target} HTTP/1.1", *lines, ""]).encode()


class _ResponseReader:
    """Gathers one response. The parser calls the methods that start with `on_`."""

    def __init__(self) -> None:
        self.is_complete = self.keeps_connection = False
        self._parser: httptools.HttpResponseParser | None = httptools.HttpResponseParser(self)
        self._status = self._size = 0
        self._headers: dict[str, str] = {}
        self._pieces: list[bytes] = []

    def feed(self, data: bytes | bytearray) -> None:
        """No data means that the server has closed the connection."""
        self._size += len(data)
        if self._size > MOST_RESPONSE_BYTES:
            raise ConnectionBroke(f"the answer is longer than {MOST_RESPONSE_BYTES:,} bytes")
        if data and self._parser:
            self._parser.feed_data(data)
        elif self._status >= 200 and not self._headers.keys() & {"content-length", "transfer-encoding"}:
            self.is_complete = True  # such a body ends with its connection
        else:
            raise ConnectionBroke(f"the server closed it {'in mid-answer' if self._size else 'without an answer'}")

    def response(self) -> HttpResponse:
        body, self._parser = b"".join(self._pieces), None  # the two refer to each other
        if self._headers.get("content-encoding") in ("gzip", "deflate"):  # some gateways compress although asked not to
            body = zlib.decompressobj(47).decompress(body, MOST_RESPONSE_BYTES)
        return HttpResponse(self._status, self._headers, body)

    def on_message_begin(self) -> None:
        if self.is_complete:
            raise ConnectionBroke("the server sent two answers")
        self._headers = {}

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers[name.decode("latin-1").lower()] = value.decode("latin-1").strip()

    def on_headers_complete(self) -> None:
        assert self._parser
        self._status = self._parser.get_status_code()

    def on_body(self, data: bytes) -> None:
        self._pieces.append(data)

    def on_message_complete(self) -> None:
        assert self._parser
        self.is_complete = self._status >= 200  # one below that only announces the answer
        self.keeps_connection = self._parser.should_keep_alive()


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
