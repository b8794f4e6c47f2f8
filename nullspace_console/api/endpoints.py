"""One description of each endpoint gives its route, its checks and its OpenAPI entry."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal, TypeVar
from urllib.parse import unquote

import orjson
import trio
from attrs import frozen
from starlette.requests import Request

from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.document import bare_word
from nullspace_actors.units import quote
from nullspace_actors.validation import read_written
from nullspace_console.api.problems import Problem
from nullspace_console.api.site import Site
from stores import Connection
from stores.hosting import listing
from stores.hosting.listing import ListedRow
from stores.hosting.requests import IdempotencyKey

Result = TypeVar("Result")
Handler = Callable[["Call"], Awaitable[Any]]
Access = Literal["anyone", "operator", "resident"]

BODY_BYTES = 2**20
KEY_CHARS = 200
_BODY_WITHIN_S = 20


@frozen
class Endpoint:
    """The handler's docstring is the description, and its return annotation is the answer's shape."""

    method: str
    path: str
    handler: Handler
    access: Access = "operator"
    query: type | None = None
    body: Any = None
    body_bytes: int = BODY_BYTES
    status: int = 200
    media_type: str = "application/json"


ENDPOINTS: list[Endpoint] = []


def endpoint(method: str, path: str, **options: Any) -> Callable[[Handler], Handler]:
    def add(handler: Handler) -> Handler:
        ENDPOINTS.append(Endpoint(method, f"/api{path}", handler, **options))
        return handler

    return add


@frozen
class Caller:
    """A resident, as its credential names it."""

    session_id: int
    name: str


@frozen
class Call:
    site: Site
    request: Request
    query: Any
    raw: bytes
    caller: Caller | None

    def part(self, name: str) -> str:
        return unquote(self.request.path_params[name])

    @property
    def data(self) -> dict[str, Any]:
        try:
            data = orjson.loads(self.raw.removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError as error:
            raise BadInput(f"the body is not valid JSON: {error}") from None
        if not isinstance(data, dict):
            raise BadInput("the body must be a JSON object")
        return data

    @property
    def key(self) -> str | None:
        key = self.request.headers.get("idempotency-key")
        if key is not None and not 1 <= len(key) <= KEY_CHARS:
            raise BadInput(f"an Idempotency-Key has 1 to {KEY_CHARS} characters")
        return key

    @property
    def keyed(self) -> IdempotencyKey | None:
        key = self.key
        return (
            None
            if key is None
            else IdempotencyKey.of(key, [self.request.scope["path"], self.data if self.raw else None])
        )

    async def read_session(self, work: Callable[[Connection, ListedRow], Result]) -> Result:
        reference = f"~{self.caller.session_id}" if self.caller else self.part("session")

        def find_and_read(db: Connection) -> Result:
            try:
                listed = listing.one(db, reference)
            except BadInput as error:
                raise Problem(404, str(error)) from None
            return work(db, listed)

        return await self.site.read(find_and_read)


def read_query(request: Request, shape: type | None) -> Any:
    pairs = request.query_params.multi_items()
    if len(given := dict(pairs)) < len(pairs):
        raise BadInput("a query parameter is given twice; for several tables, put commas between them")
    if shape is None and given:
        raise BadInput(f"unknown query parameter {quote(pairs[0][0])}; this endpoint takes none")
    words = {key: bare_word(text) if text not in ("null", "Null", "NULL", "~") else text for key, text in pairs if text}
    return shape and read_written(shape, words)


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
