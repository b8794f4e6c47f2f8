"""Who may use the server: its token, the checks of Host and Origin, and the headers that every answer carries."""

import os
import re
import secrets
from collections.abc import Collection
from pathlib import Path

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nullspace_actors.errors import BadInput
from nullspace_actors.units import quote
from nullspace_console.api.bodies import answer_after_body
from nullspace_console.api.problems import Problem

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
TOKEN_VARIABLE = "NULLSPACE_TOKEN"
_TOKEN = re.compile(r"[A-Za-z0-9._~-]{16,200}")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class OriginCheck:
    """Middleware that refuses other sites' pages, and host names that a stranger's DNS could point at this machine."""

    def __init__(self, app: ASGIApp, names: Collection[str]) -> None:
        self._app, self._names = app, {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        caching = b"no-store" if scope["path"].startswith("/api/") else b"no-cache"

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS, (b"cache-control", caching)]
            await send(message)

        refusal = self._refusal(Headers(scope=scope))
        # Routing on the undecoded path lets a name hold a slash.
        scope = {**scope, "path": scope["raw_path"].decode("latin-1")}
        app = Problem(403, refusal).response() if refusal else self._app
        await answer_after_body(app, scope, receive, send_with_headers)

    def _refusal(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if re.sub(r":\d*\Z", "", host) not in self._names:
            return f"the Host {quote(host)} is not a name of this server; --allow-host adds one"
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return f"a page from the Origin {quote(origin)} may not use this server"
        return None


def bearer(headers: Headers) -> str:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not given.strip():
        raise Problem(401, "send the token from the printed link, as `Authorization: Bearer TOKEN`")
    return given.strip()


def choose_token(store: Path | None) -> str:
    """The server's token: the operator's own, or one kept beside the store so that links outlast a restart.

    It is not in the store, because stores get passed around.
    """
    if own := os.environ.get(TOKEN_VARIABLE):
        return _checked(own, TOKEN_VARIABLE)
    fresh = secrets.token_hex(24)
    if store is None:
        return fresh
    kept = Path(f"{store}.token")
    if not kept.exists():
        draft = Path(f"{kept}.{secrets.token_hex(4)}")
        draft.touch(0o600, exist_ok=False)
        try:
            draft.write_text(f"{fresh}\n", "ascii")
            kept.hardlink_to(draft)  # of two workers that start together, one wins, and both read its token
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return _checked(kept.read_text("utf-8-sig", "replace"), str(kept))


def _checked(token: str, source: str) -> str:
    if not _TOKEN.fullmatch(token.strip()):
        raise BadInput(f"the token in {source} must be 16 to 200 letters, digits or any of . _ ~ -")
    return token.strip()
