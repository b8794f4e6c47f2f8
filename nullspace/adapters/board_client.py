"""A worker's board, as seen from a resident in another process."""

from typing import Any
from urllib.parse import quote

import httpx2
import trio
from attrs import frozen

from nullspace_actors.errors import CannotContinue
from nullspace_actors.residency.results import NotSent, ResidencyStopped
from nullspace_actors.residency.state import InboxMessage, Publication
from nullspace_actors.residency.values import Json
from nullspace_actors.residents.guard import CannotSay, Found, NotFound

_RECONNECTS = 6  # about 15 s of back-off, which outlasts a worker's restart; nothing sent is ever repeated
_TIMEOUT_S = 15.0  # above the time for which a worker waits on a session


@frozen
class BoardNews:
    """What a remote resident reads on its board: whether it is stopped, who is there, and what was said."""

    stopped: bool
    generation: int
    names: tuple[str, ...]
    messages: tuple[InboxMessage, ...]
    """The latest that everyone could hear."""
    inbox: tuple[InboxMessage, ...]
    """The latest that addressed this resident."""


class HttpBoard(trio.abc.AsyncResource):
    """A `Receiver` for a resident's host, under the name `board`. A payload is text, or has `text`, `to`, `reply_to`.

    Posts carry the generation that the board had at the first one, so a stop is noticed even if a start followed it.
    """

    def __init__(self, url: str, credential: str) -> None:
        self._generation: int | None = None
        self._client = httpx2.AsyncClient(
            base_url=f"{url.partition('#')[0].rstrip('/')}/api/",
            headers={"Authorization": f"Bearer {credential.strip()}"},
            timeout=_TIMEOUT_S,
            transport=httpx2.AsyncHTTPTransport(retries=_RECONNECTS),
            trust_env=False,  # a proxy from the environment would see the credential
        )

    async def read(self, after: int = 0) -> BoardNews:
        """Reads the board, without the inbox's messages up to the id `after`. Raises `CannotContinue`."""
        try:
            response = await self._client.get("board", params={"after": after})
        except httpx2.HTTPError as error:
            raise CannotContinue(f"cannot reach the board at {self._client.base_url}: {error!r}") from None
        if response.is_error:
            raise CannotContinue(f"the board refused: {_cause(response)[1]}")
        data = response.json()
        messages, inbox = (tuple(map(_message, data[part])) for part in ("messages", "inbox"))
        return BoardNews(data["stopped"], data["generation"], tuple(data["names"]), messages, inbox)

    async def send(self, publication: Publication) -> Json:
        """Posts the publication as the resident's speech, and returns the receipt `{"id": ...}`."""
        payload = publication.payload
        try:
            self._generation = self._generation or (await self.read()).generation
            post = payload if isinstance(payload, dict) else {"text": payload}
            body = post | {"key": publication.key, "generation": self._generation}
            response = await self._client.post("board/publications", json=body)
        except (CannotContinue, httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise NotSent(str(error)) from None
        if response.is_client_error:
            code, message = _cause(response)
            if code == ResidencyStopped.code:
                self._generation = None
                raise ResidencyStopped(message)
            raise NotSent(message)
        return response.raise_for_status().json()

    async def look_up(self, publication: Publication) -> Found | NotFound | CannotSay:
        """Asks the board whether the publication's key was posted."""
        # With its dots escaped too, the key ".." cannot pass for a step in the path.
        response = await self._client.get(f"board/publications/{quote(publication.key, safe='').replace('.', '%2E')}")
        if response.is_success:
            return Found(response.json())
        code, message = _cause(response)
        return NotFound() if code == "NOT_PUBLISHED" else CannotSay(message)

    async def aclose(self) -> None:
        """Closes the connection, as leaving an `async with` block does."""
        await self._client.aclose()


def _message(data: dict[str, Any]) -> InboxMessage:
    return InboxMessage(data["id"], data["sender"], data["text"])


def _cause(response: httpx2.Response) -> tuple[str | None, str]:
    try:
        error = response.json()["error"]
        return error["code"], error["message"]
    except (ValueError, LookupError, TypeError):
        return None, f"HTTP {response.status_code}, from something that is not a Nullspace worker"
