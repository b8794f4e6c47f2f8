"""What can be done with a worker. `LocalOperations` does it, and the HTTP API and the Python interface ask it to."""

from collections.abc import Mapping
from typing import Any, Literal, Protocol

from attrs import frozen

from nullspace.live.deleting import DeletedSession
from nullspace.live.listening import FeedPage
from nullspace.live.reading.detail import SessionDetail
from nullspace.live.reading.pages import PageQuery, RowPage
from nullspace.live.reading.sessions import SessionList
from nullspace.live.tokens import IssuedToken, Person
from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.units import Credits
from nullspace_actors.validation import setting
from stores.hosting.listing import ListQuery
from stores.hosting.messages import MessagePage

KEY_CHARS = 200


@frozen
class CommandStatus:
    command: int
    status: Literal["done", "queued"] = setting("`queued`, with 202: it is durable, and not yet carried out.")
    message: int | None = setting("The id of the message that a `say` became.", None)

    @property
    def http_status(self) -> int:
        return 200 if self.status == "done" else 202


@frozen(kw_only=True)
class PaidExecution:
    """Whether paid calls may start, and how much of the spending cap is used."""

    on: bool
    allowed: bool = setting("Whether this worker was started with --max-spend.")
    cap: Credits | None
    spent: Credits = setting("What counts against the cap, over the store's whole life.")


class Operations(Protocol):
    """A worker's operations, as trio functions. A `session` is a name, or `~` and an id."""

    async def create(self, scenario: Scenario, name: str, key: str | None) -> None: ...

    async def command(self, session: str, written: Mapping[str, Any], key: str | None) -> CommandStatus: ...

    async def delete(self, session: str) -> DeletedSession: ...

    async def issue_token(self, session: str, person: Person) -> IssuedToken: ...

    async def switch_paid(self, on: bool) -> PaidExecution: ...

    async def paid(self) -> PaidExecution: ...

    async def sessions(self, query: ListQuery) -> SessionList: ...

    async def detail(self, session: str) -> SessionDetail: ...

    async def rows(self, session: str, query: PageQuery) -> RowPage: ...

    async def messages(self, session: str, after: int, wait_s: float) -> MessagePage:
        """If there are none yet, waits for at most `wait_s`."""

    async def feed(self, after: int, wait_s: float) -> FeedPage: ...


def check_key(key: str | None) -> str | None:
    """Gives back an idempotency key that a header can carry. Raises `BadInput`."""
    fits = isinstance(key, str) and 1 <= len(key) <= KEY_CHARS and key.isascii() and key.isprintable()
    if key is not None and not (fits and key == key.strip()):
        raise BadInput(f"a key has 1 to {KEY_CHARS} printable ASCII characters, with no space at either end")
    return key
