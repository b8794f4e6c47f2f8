"""How an endpoint is declared, and the request that its handler gets. Routes and OpenAPI are made from these."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, TypeVar
from urllib.parse import unquote

import orjson
from attrs import frozen
from starlette.requests import Request

from nullspace.live.operations import KEY_CHARS
from nullspace.live.reading.history import StoredHistory
from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.document import bare_word
from nullspace_actors.units import quote
from nullspace_actors.validation import read_written
from nullspace_console.api.backend import Backend
from stores import Connection
from stores.hosting.credentials import Holder
from stores.hosting.listing import ListedRow
from stores.hosting.requests import IdempotencyKey

Result = TypeVar("Result")
Handler = Callable[["ApiRequest"], Awaitable[Any]]
Access = Literal["anyone", "operator", "resident"]

BODY_BYTES = 2**20


@frozen
class Operation:
    """A method on a path. Its handler's docstring describes it, and the return annotation describes its answer."""

    method: str
    path: str
    handler: Handler
    access: Access = "operator"
    for_people: bool = False  # whether a session token may use it too; the handler must then heed `request.person`
    query: type | None = None
    body: Any = None
    body_bytes: int = BODY_BYTES
    status: int = 200
    media_type: str = "application/json"
    events: Mapping[str, type] | None = None  # of a stream: the class of each kind of event's data


OPERATIONS: list[Operation] = []


def endpoint(method: str, path: str, **options: Any) -> Callable[[Handler], Handler]:
    def add(handler: Handler) -> Handler:
        OPERATIONS.append(Operation(method, f"/api{path}", handler, **options))
        return handler

    return add


@frozen
class ApiRequest:
    backend: Backend
    http: Request
    query: Any
    raw: bytes
    holder: Holder | None = None  # of a resident's credential or a session token

    @property
    def resident(self) -> str:
        assert self.holder and not self.holder.is_person
        return self.holder.name

    @property
    def person(self) -> Holder | None:
        """Whom the request is for, if it came with a session token."""
        return self.holder if self.holder and self.holder.is_person else None

    def path_parameter(self, name: str) -> str:
        return unquote(self.http.path_params[name])

    @property
    def turn_number(self) -> int:
        number = self.path_parameter("number")
        if not (number.isascii() and number.isdigit() and len(number) < 19):
            raise BadInput(f"{quote(number)} is not the number of a turn")
        return int(number)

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
        key = self.http.headers.get("idempotency-key")
        if key is not None and not 1 <= len(key) <= KEY_CHARS:
            raise BadInput(f"an Idempotency-Key has 1 to {KEY_CHARS} characters")
        return key

    @property
    def keyed(self) -> IdempotencyKey | None:
        if (key := self.key) is None:
            return None
        return IdempotencyKey.of(key, [self.http.scope["path"], self.data if self.raw else None])

    @property
    def session(self) -> str:
        """The session that the request is for: its name, or `~` and its id."""
        return self.path_parameter("session") if self.holder is None else f"~{self.holder.session_id}"

    async def read_session(self, work: Callable[[Connection, ListedRow], Result]) -> Result:
        return await self.backend.operations.read_session(self.session, work)

    async def read_history(self, work: Callable[[StoredHistory, ListedRow], Result]) -> Result:
        return await self.backend.operations.read_history(self.session, work)

    async def wait_for_index(self) -> None:
        """For a reading that would otherwise fold all of a long log by itself."""
        stored, _ = await self.read_history(lambda history, listed: (listed.stored, history.covered()))
        await self.backend.indexer.wait_for(stored.id)


def read_query(request: Request, kind: type | None) -> Any:
    pairs = request.query_params.multi_items()
    if len(given := dict(pairs)) < len(pairs):
        raise BadInput("a query parameter is given twice; for several tables, put commas between them")
    if kind is None and given:
        raise BadInput(f"unknown query parameter {quote(pairs[0][0])}; this endpoint takes none")
    words = {key: bare_word(text) if text not in ("null", "Null", "NULL", "~") else text for key, text in pairs if text}
    return kind and read_written(kind, words)
