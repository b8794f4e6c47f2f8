"""One guarded GET. Each hop's name is resolved once, and the connection goes to the very address that was checked.

Requests go straight to a transport, so there are no cookies, no proxies from the environment and no shared connections.
"""

import ssl
from collections.abc import Callable
from contextlib import aclosing, suppress
from functools import cache

import httpx2
import trio

from nullspace.adapters.web.settings import WebAccess
from nullspace_actors.web.results import MAX_URL_CHARS, Unavailable

Permit = Callable[[httpx2.URL, str], bool]
"""Whether the request for this URL may go to this address."""

_HEADERS = {"User-Agent": "nullspace-actors", "Accept-Encoding": "gzip"}
_CONNECT_TIMEOUT_S = 4
_DEFAULT_PORTS = {"http": 80, "https": 443}


async def download(url: httpx2.URL, access: WebAccess, permit: Permit) -> httpx2.Response:
    """The last response, with its body read and decompressed."""
    for _ in range(access.max_redirects + 1):
        response = await _get(url, await _addresses(url, permit), access.max_bytes)
        if not response.has_redirect_location:
            return response
        url = url.join(response.headers["location"])
    raise Unavailable(f"the page redirects more than {access.max_redirects} times")


async def _addresses(url: httpx2.URL, permit: Permit) -> list[str]:
    if url.scheme not in _DEFAULT_PORTS or not url.host or len(str(url)) > MAX_URL_CHARS:
        raise Unavailable(f"only http and https addresses of up to {MAX_URL_CHARS:,} characters can be read")
    if not 0 < (port := _DEFAULT_PORTS[url.scheme] if url.port is None else url.port) < 2**16:
        raise Unavailable("the address has no valid port")
    try:
        found = await trio.socket.getaddrinfo(url.raw_host, port, type=trio.socket.SOCK_STREAM)
    except OSError:
        found = []
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not addresses or not all(permit(url, address) for address in addresses):
        # One answer for both, or an entity could find out which private names exist.
        raise Unavailable("that host is not on the public web")
    return addresses


async def _get(url: httpx2.URL, addresses: list[str], max_bytes: int) -> httpx2.Response:
    for address in addresses[:-1]:
        with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
            return await _get_from(url, address, max_bytes)
    return await _get_from(url, addresses[-1], max_bytes)


async def _get_from(url: httpx2.URL, address: str, max_bytes: int) -> httpx2.Response:
    request = httpx2.Request(
        "GET",
        url.copy_with(host=address),
        headers={**_HEADERS, "Host": url.netloc.decode()},
        extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _CONNECT_TIMEOUT_S}},
    )
    async with httpx2.AsyncHTTPTransport(verify=_tls_context()) as transport:
        response = await transport.handle_async_request(request)
        body = await _body(response, max_bytes) if response.is_success else b""
    headers = [(name, value) for name, value in response.headers.raw if name.lower() in (b"content-type", b"location")]
    return httpx2.Response(response.status_code, headers=headers, content=body, request=httpx2.Request("GET", url))


async def _body(response: httpx2.Response, max_bytes: int) -> bytes:
    body = bytearray()
    async with aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            body += chunk
            if len(body) > max_bytes:
                raise Unavailable(f"the page is larger than {max_bytes:,} bytes")
    return bytes(body)


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
