"""Every request here is for a loopback server that the test started, and names are resolved by a stand-in."""

import gzip
import json
import socket
import ssl
from urllib.parse import parse_qs, urlsplit

import pytest
import trio
import trustme

from nullspace.adapters.web import download
from nullspace.adapters.web.real import RealWeb
from nullspace.adapters.web.settings import WebAccess
from nullspace_actors.errors import BadInput
from nullspace_actors.web.results import Unavailable, WebPage

HTML, TEXT = {"Content-Type": "text/html"}, {"Content-Type": "text/plain"}
ARTICLE = """<html><head><meta charset="{}"><title>Паром</title><script>track()</script></head><body>
<nav><a href="/">Home</a></nav><article><p>Паром уходит в девять часов утра от северного причала, каждый день.
The crossing takes an hour, and the <a href="/fares">fares</a> have not changed since last year.</p>
<p>Bicycles travel free of charge on every crossing. Dogs must be kept on a lead while they are on deck.</p>
<p>In winter the last boat is cancelled whenever the harbour master judges that the wind is too strong.</p>
</article></body></html>"""


def web(**options):
    return RealWeb(WebAccess(**{"allow": ("127.0.0.1",), **options}))


class Names(trio.abc.HostnameResolver):
    """Gives the next of its answers to each look-up of a name."""

    def __init__(self, *answers):
        self.answers = list(answers)
        trio.socket.set_custom_hostname_resolver(self)

    async def getaddrinfo(self, host, port, family=0, type=0, proto=0, flags=0):
        if not self.answers:
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port)) for address in self.answers.pop(0)]

    async def getnameinfo(self, sockaddr, flags):
        raise NotImplementedError


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1251"])
@pytest.mark.parametrize("in_header", [True, False])
async def test_a_page_becomes_its_text_with_links(site, encoding, in_header):
    headers = {"Content-Type": f"text/html; charset={encoding}"} if in_header else HTML
    site.pages["/"] = 200, headers, ARTICLE.format(encoding).encode(encoding)
    page = await web().browse(site.url)
    assert page.title == "Паром"
    assert "уходит в девять" in page.text
    assert f"[fares]({site.url}/fares)" in page.text
    assert "track()" not in page.text


async def test_loopback_is_refused_unless_listed(site):
    with pytest.raises(Unavailable, match="not on the public web"):
        await RealWeb(WebAccess()).browse(site.url)
    assert site.requests == []


@pytest.mark.parametrize("answer", [["127.0.0.2"], ["127.0.0.1", "127.0.0.2"]])
async def test_a_name_is_judged_by_all_its_addresses(start_site, answer):
    unlisted = start_site("127.0.0.2")
    Names(answer)
    with pytest.raises(Unavailable, match="not on the public web"):
        await web().browse(f"http://ferry.test:{unlisted.server_port}/")
    assert unlisted.requests == []


async def test_the_connection_goes_to_the_address_that_was_checked(site):
    site.pages["/"] = 200, TEXT, b"here"
    Names(["127.0.0.1"])  # A second look-up, which could give another address, would fail.
    assert (await web().browse(f"http://ferry.test:{site.server_port}/")).text == "here"
    assert site.requests[0].headers["Host"] == f"ferry.test:{site.server_port}"


async def test_a_redirect_is_guarded_too(site, start_site):
    unlisted = start_site("127.0.0.2")
    site.pages["/"] = 302, {"Location": unlisted.url}, b""
    with pytest.raises(Unavailable, match="not on the public web"):
        await web().browse(site.url)
    assert (len(site.requests), unlisted.requests) == (1, [])


async def test_redirects_are_followed_without_cookies_up_to_a_limit(site):
    site.pages["/old"] = 301, {"Location": "new", "Set-Cookie": "id=1"}, b""
    site.pages["/new"] = 200, TEXT, b"moved"
    site.pages["/loop"] = 307, {"Location": "/loop"}, b""
    assert await web().browse(f"{site.url}/old") == WebPage(f"{site.url}/new", "moved")
    assert "Cookie" not in site.requests[1].headers
    with pytest.raises(Unavailable, match="redirects more than 5 times"):
        await web().browse(f"{site.url}/loop")
    assert len(site.requests) == 2 + 6


async def test_a_proxy_from_the_environment_is_not_used(site, start_site, monkeypatch):
    proxy = start_site()
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    site.pages["/"] = 200, TEXT, b"direct"
    assert (await web().browse(site.url)).text == "direct"
    assert proxy.requests == []


async def test_a_certificate_is_checked_against_the_name(start_site, monkeypatch):
    authority, served, trusted = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("ferry.test").configure_cert(served)
    authority.configure_trust(trusted)
    monkeypatch.setattr(download, "_tls_context", lambda: trusted)
    site = start_site(tls=served)
    site.pages["/"] = 200, TEXT, b"sealed"
    Names(["127.0.0.1"], ["127.0.0.1"])
    assert (await web().browse(f"ferry.test:{site.server_port}")).text == "sealed"
    with pytest.raises(Unavailable, match="connection failed"):
        await web().browse(f"https://other.test:{site.server_port}")


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ((200, TEXT, b"x" * 2_000_001), "larger than 2,000,000 bytes"),
        ((200, {**TEXT, "Content-Encoding": "gzip"}, gzip.compress(bytes(10**7))), "larger than"),
        ((200, {**TEXT, "Content-Encoding": "gzip"}, b"not gzip"), "connection failed"),
        ((200, {"Content-Type": "image/png"}, b"\x89PNG"), "not text"),
        ((200, HTML, b""), "no readable text"),
        ((503, TEXT, b"later"), "answered 503"),
        ((302, {"Location": "gopher:nothing"}, b""), "only http and https"),
        ((302, {"Location": "http://ferry.test:port"}, b""), "not a valid address"),
        (lambda handler: None, "connection failed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_page_is_a_plain_refusal(site, page, reason):
    Names()
    site.pages["/"] = page
    with pytest.raises(Unavailable, match=reason):
        await web().browse(site.url)


@pytest.mark.parametrize(
    "url", ["", "gopher://", "http://", "http://[", "http://a\0b", "http://a.test:99999", "no.test"]
)
async def test_a_bad_address_is_a_plain_refusal(url):
    Names()
    with pytest.raises(Unavailable):
        await web().browse(url)


async def test_a_server_that_stalls_is_given_up_on(site):
    def stall(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\nthe start")
        handler.rfile.read()

    site.pages["/"] = stall
    with pytest.raises(Unavailable, match=r"within 0\.1 s"):
        await web(timeout_s=0.1).browse(site.url)


@pytest.mark.parametrize("suffix", ["", "/", "/search"])
async def test_search_speaks_searxng_and_opens_nothing_to_browse(site, suffix):
    results = [{"url": "https://a.example", "title": "A", "content": "about a"}, {"title": "no address"}]
    site.pages["/search"] = 200, {}, json.dumps({"results": results}).encode()
    searching = RealWeb(WebAccess(search_url=site.url + suffix))
    assert await searching.search("a&format=csv é") == [WebPage("https://a.example", "about a", "A")]
    assert parse_qs(urlsplit(site.requests[0].path).query) == {"q": ["a&format=csv é"], "format": ["json"]}
    with pytest.raises(Unavailable, match="not on the public web"):
        await searching.browse(site.url)


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [(403, b"", "search.formats"), (200, b"<html>", "not SearXNG"), (200, b'{"results": [1]}', "not SearXNG")],
)
async def test_a_wrong_search_server_is_named_as_such(site, status, body, reason):
    site.pages["/search"] = status, {}, body
    with pytest.raises(Unavailable, match=reason):
        await web(search_url=site.url).search("ferry")


def test_settings_are_checked_at_once():
    with pytest.raises(BadInput, match="http:// or https://"):
        WebAccess(search_url="searx")
