"""A worker's operations, asked for over its HTTP API."""

import secrets
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import quote

import attrs
import cattrs
import httpx2
import orjson
import trio
from cattrs.gen import make_dict_structure_fn, override

from nullspace.live.deleting import DeletedSession
from nullspace.live.listening import FeedPage
from nullspace.live.operations import CommandStatus, PaidExecution
from nullspace.live.reading.detail import SessionDetail
from nullspace.live.reading.pages import PageQuery, RowPage
from nullspace.live.reading.sessions import SessionList
from nullspace.live.tokens import IssuedToken, Person
from nullspace_actors.errors import BadInput, CannotContinue, CommandRefused, Conflict, Forbidden, UnknownSession
from nullspace_actors.scenario.loading import pack_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.tables.rows import row_as_data
from nullspace_actors.validation import key_of, resolve
from stores.hosting.listing import ListQuery
from stores.hosting.messages import MessagePage

Answer = TypeVar("Answer")

_WAIT_S = 20  # for messages; below the idle time after which proxies commonly drop a request
_TIMEOUT_S = _WAIT_S + 15.0
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.05, 2.0
_PASSING_STATUSES = (429, 502, 503, 504)
_ERRORS: dict[str, type[Exception]] = {
    "BAD_INPUT": BadInput,
    "TOO_LARGE": BadInput,
    "UNAUTHORIZED": BadInput,
    "FORBIDDEN": Forbidden,
    "NOT_FOUND": UnknownSession,
    "CONFLICT": Conflict,
    "REFUSED": CommandRefused,
}

_converter = cattrs.Converter(detailed_validation=False)


@_converter.register_structure_hook_factory(attrs.has)
def _answer_reader(cls: type) -> Callable[..., Any]:
    """Reads an answer's fields under their names in the API, where times are seconds."""
    fields: dict[str, Any] = {
        field.name: override(rename=key_of(field.name), struct_hook=_as_ms if field.name.endswith("_ms") else None)
        for field in attrs.fields(cls)
    }
    return make_dict_structure_fn(cls, _converter, **fields)


def _as_ms(seconds: float | None, _kind: object) -> int | None:
    return None if seconds is None else round(seconds * 1000)


class RemoteOperations(trio.abc.AsyncResource):
    """Implements `Operations`. A request that is safe to repeat is sent again for up to `reconnect_s`."""

    def __init__(self, url: str, token: str | None, reconnect_s: float) -> None:
        address, _, token_in_link = url.partition("#token=")
        token = (token or token_in_link).strip()
        if not (token and token.isascii() and token.isprintable()):
            raise BadInput("give the worker's token, or the whole link that `nullspace serve` printed")
        if not address.startswith(("http://", "https://")):
            raise BadInput("a worker's address begins with http:// or https://")
        self._reconnect_s = reconnect_s
        try:
            self._client = httpx2.AsyncClient(
                base_url=f"{address.rstrip('/')}/api/",
                headers={"Authorization": f"Bearer {token}"},
                timeout=_TIMEOUT_S,
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=100),
                trust_env=False,  # a proxy from the environment would see the token
            )
        except httpx2.InvalidURL as error:
            raise BadInput(f"the worker's address is not valid: {error}") from None

    async def check_token(self) -> None:
        """Raises at once if the worker cannot be reached, or does not know the token."""
        response = await self._send(self._client.build_request("GET", "paid"), patience_s=0)
        if response.status_code != 403:  # a token for one session is known, and may not read this
            _read(response, PaidExecution)

    async def aclose(self) -> None:
        await self._client.aclose()

    async def create(self, scenario: Scenario, name: str, key: str | None) -> None:
        body = {"packed": pack_scenario(scenario).decode(), "name": name}
        await self._write(dict[str, Any], "POST", "sessions", body, key or secrets.token_hex(16))

    async def command(self, session: str, written: Mapping[str, Any], key: str | None) -> CommandStatus:
        path = f"{_path(session)}/commands"
        return await self._write(CommandStatus, "POST", path, resolve(dict(written)), key or secrets.token_hex(16))

    async def delete(self, session: str) -> DeletedSession:
        return await self._write(DeletedSession, "DELETE", _path(session), None, secrets.token_hex(16))

    async def issue_token(self, session: str, person: Person) -> IssuedToken:
        path = f"{_path(session)}/tokens"
        return await self._write(IssuedToken, "POST", path, attrs.asdict(person), secrets.token_hex(16))

    async def switch_paid(self, on: bool) -> PaidExecution:
        return await self._write(PaidExecution, "PUT", "paid", {"on": on}, secrets.token_hex(16))

    async def paid(self) -> PaidExecution:
        return await self._get(PaidExecution, "paid", {})

    async def sessions(self, query: ListQuery) -> SessionList:
        return await self._get(SessionList, "sessions", row_as_data(query))

    async def detail(self, session: str) -> SessionDetail:
        return await self._get(SessionDetail, _path(session), {})

    async def rows(self, session: str, query: PageQuery) -> RowPage:
        return await self._get(RowPage, f"{_path(session)}/rows", row_as_data(query))

    async def messages(self, session: str, after: int, wait_s: float) -> MessagePage:
        return await self._get(MessagePage, f"{_path(session)}/messages", _waiting(after, wait_s))

    async def feed(self, after: int, wait_s: float) -> FeedPage:
        return await self._get(FeedPage, "messages", _waiting(after, wait_s))

    async def _get(self, answer: type[Answer], path: str, query: Mapping[str, Any]) -> Answer:
        given = {name: value for name, value in query.items() if value is not None}
        request = self._client.build_request("GET", path, params=given)
        return _read(await self._send(request, self._reconnect_s), answer)

    async def _write(self, answer: type[Answer], method: str, path: str, body: object, key: str | None) -> Answer:
        content, headers = None if body is None else orjson.dumps(body), {"Idempotency-Key": key} if key else {}
        request = self._client.build_request(method, path, content=content, headers=headers)
        return _read(await self._send(request, self._reconnect_s if key else 0), answer)

    async def _send(self, request: httpx2.Request, patience_s: float) -> httpx2.Response:
        give_up_at, pause_s = None, _FIRST_PAUSE_S
        while not self._client.is_closed:
            try:
                response = await self._client.send(request)
                if response.status_code not in _PASSING_STATUSES:
                    return response
                failure = _error_of(response)
            except (httpx2.HTTPError, trio.ClosedResourceError) as error:
                failure = CannotContinue(f"cannot reach the worker at {self._client.base_url}: {error!r}")
            give_up_at = give_up_at or trio.current_time() + patience_s
            if trio.current_time() >= give_up_at:
                raise failure
            await trio.sleep(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
        raise CannotContinue("the connection to the worker is closed")


def _waiting(after: int, wait_s: float) -> dict[str, float]:
    return {"after": after, "wait": min(wait_s, _WAIT_S)}


def _path(session: str) -> str:
    """With its dots escaped too, the name ".." cannot pass for a step in the path."""
    return f"sessions/{quote(session, safe='').replace('.', '%2E')}"


def _read(response: httpx2.Response, answer: type[Answer]) -> Answer:
    if not response.is_success:
        raise _error_of(response)
    try:
        return _converter.structure(orjson.loads(response.content), answer)
    except (ValueError, LookupError, TypeError):
        raise CannotContinue(f"the answer from {response.url} is not one that this version knows") from None


def _error_of(response: httpx2.Response) -> Exception:
    try:
        error = orjson.loads(response.content)["error"]
        return _ERRORS.get(error["code"], CannotContinue)(error["message"])
    except (ValueError, LookupError, TypeError):
        return CannotContinue(f"HTTP {response.status_code}, from something that is not a Nullspace worker")
