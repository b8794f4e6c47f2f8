"""The real web. Import it only once the operator has allowed it: its libraries are an extra, and slow to load."""

from collections.abc import Iterator
from contextlib import contextmanager

import attrs
import httpx2
import orjson
import trafilatura
import trio

from nullspace.adapters.web.download import download
from nullspace.adapters.web.guard import address_range, may_connect
from nullspace.adapters.web.settings import WebAccess
from nullspace_actors.web.results import MAX_HITS, Unavailable, WebPage

_HTML_TYPES = ("text/html", "application/xhtml+xml")


@attrs.frozen
class RealWeb:
    access: WebAccess

    async def browse(self, url: str) -> WebPage:
        with self._within_limits():
            target = httpx2.URL(url.strip() if "://" in url else f"https://{url.strip()}")
            response = _successful(await download(target, self.access, self._permits))
            return await trio.to_thread.run_sync(_readable, response, abandon_on_cancel=True)

    async def search(self, query: str) -> list[WebPage]:
        if self.access.search_url is None:
            raise Unavailable("the operator has set no search server")
        server = httpx2.URL(self.access.search_url)
        path = server.path.rstrip("/").removesuffix("/search") + "/search"

        def permits(url: httpx2.URL, address: str) -> bool:
            return (url.scheme, url.netloc) == (server.scheme, server.netloc) or self._permits(url, address)

        with self._within_limits():
            target = server.copy_with(path=path).copy_merge_params({"q": query, "format": "json"})
            response = await download(target, self.access, permits)
        if response.status_code == httpx2.codes.FORBIDDEN:
            raise Unavailable("the search server answered 403; SearXNG does so until `json` is in its `search.formats`")
        return _hits(_successful(response).content)

    def _permits(self, url: httpx2.URL, address: str) -> bool:
        return may_connect(address, map(address_range, self.access.allow))

    @contextmanager
    def _within_limits(self) -> Iterator[None]:
        try:
            with trio.fail_after(self.access.timeout_s):
                yield
        except trio.TooSlowError:
            raise Unavailable(f"there was no complete answer within {self.access.timeout_s:g} s") from None
        except (httpx2.InvalidURL, UnicodeError):
            raise Unavailable("that is not a valid address") from None
        except (httpx2.HTTPError, OSError):
            raise Unavailable("the connection failed") from None


def _successful(response: httpx2.Response) -> httpx2.Response:
    if not response.is_success:
        raise Unavailable(f"the server answered {response.status_code}")
    return response


def _readable(response: httpx2.Response) -> WebPage:
    url = str(response.url)
    media_type = response.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
    if media_type in _HTML_TYPES:
        tree = trafilatura.load_html(response.text if response.charset_encoding else response.content)
        title = "" if tree is None else tree.findtext(".//title", "")
        text = None if tree is None else trafilatura.extract(tree, url=url, include_links=True, fast=True)
        if not text:
            raise Unavailable("the page has no readable text")
        return WebPage(url, text, title)
    if media_type.startswith("text/") or media_type.endswith(("json", "xml")):
        return WebPage(url, response.text)
    raise Unavailable("the page is not text")


def _hits(body: bytes) -> list[WebPage]:
    try:
        results = [hit for hit in orjson.loads(body)["results"] if hit.get("url")][:MAX_HITS]
        return [WebPage(*(str(hit.get(key) or "") for key in ("url", "content", "title"))) for hit in results]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Unavailable("the search server's answer is not SearXNG's JSON") from None
