"""Session tokens. One lets a person hear one session, and speak in it under their own name."""

import secrets
from collections.abc import Callable, Mapping
from typing import Any

import trio
from attrs import evolve, frozen

from nullspace.live.listening import MessageReader
from nullspace_actors import names
from nullspace_actors.errors import BadInput
from nullspace_actors.state.rows import LiveMessage
from nullspace_actors.state.session import SessionState
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, resolve, setting
from stores import Connection, Reader, deletions
from stores.hosting import credentials, listing
from stores.hosting.messages import MessagePage
from stores.hosting.requests import IdempotencyKey, once
from stores.reader import ReaderPool

_MOST_PEOPLE_KEPT = 100_000


class BeyondToken(BadInput):
    """The request asks for more than a session token allows."""

    def __init__(self) -> None:
        super().__init__("a session token only reads its own session's messages, and speaks there under its own name")


@frozen
class Person:
    """Whom a session token is for."""

    name: str = setting("The name under which they hear and speak. It is no entity's or resident's.")

    def __attrs_post_init__(self) -> None:
        if fault := names.why_invalid(self.name):
            raise InvalidValue(fault, "name")


@frozen
class IssuedToken:
    token: str = setting("Send it as `Authorization: Bearer`. It replaces that person's earlier one.")


def issue_token(
    db: Connection,
    session: str,
    person: Person,
    keyed: IdempotencyKey | None = None,
    make_secret: Callable[[int], str] = lambda session_id: secrets.token_hex(),
) -> IssuedToken:
    """Stores a new token's digest. If the request has a key, `make_secret` must give each repeat the same secret."""
    stored = listing.one(db, session).stored
    secret = make_secret(stored.id)

    def issue(db: Connection) -> list[dict[str, int]]:
        if _is_member(Reader(db).state(stored), person.name):
            raise BadInput(f"{quote(person.name)} is an entity or a resident of the session; give a person's name")
        credentials.issue_to_person(db, stored.id, person.name, secret)
        return [{"id": stored.id}]

    once(db, keyed, issue)
    return IssuedToken(secret)


def own_speech(written: Mapping[str, Any], name: str) -> dict[str, Any]:
    """The command, with the person's name on it. Raises `BeyondToken` unless it is speech of their own."""
    if written.keys() != {"say"} or written["say"] is None:
        raise BeyondToken
    speech = resolve(written["say"]) if isinstance(written["say"], dict) else {"text": written["say"]}
    sender = speech.get("from")
    if sender is not None and not (isinstance(sender, str) and names.fold(sender) == names.fold(name)):
        raise BeyondToken
    return {"say": speech | {"from": name}}


class PersonListener:
    """Reads the messages that a person has said or could hear."""

    def __init__(self, readers: ReaderPool, messages: MessageReader) -> None:
        self._readers, self._messages = readers, messages
        self._people: set[tuple[int, str]] = set()  # known to have spoken in a session, so no member can get the name

    async def next_page(self, session_id: int, name: str, after: int, wait_s: float) -> MessagePage:
        deadline, folded = trio.current_time() + wait_s, names.fold(name)
        while True:
            page = await self._messages.of_session(f"~{session_id}", after, max(deadline - trio.current_time(), 0))
            heard = [message for message in page.messages if _reaches(message, folded)]
            if any(each.audience is not None for each in heard) and not await self._is_person(session_id, folded):
                heard = [message for message in heard if message.audience is None]
            if heard or page.ended or not page.messages:
                return evolve(page, messages=[_without_bystanders(message) for message in heard])
            after = page.messages[-1].id

    async def _is_person(self, session_id: int, folded: str) -> bool:
        """False if an entity has been spawned under the name since the token was issued."""

        def is_person(db: Connection) -> bool:
            with deletions.unless_deleted(db, session_id):
                state = Reader(db).state(listing.one(db, f"~{session_id}").stored)
            return state.known.get(folded) in state.people

        if len(self._people) > _MOST_PEOPLE_KEPT:
            self._people.clear()
        if (session_id, folded) in self._people or await self._readers.read(is_person):
            self._people.add((session_id, folded))
            return True
        return False


def _is_member(state: SessionState, name: str) -> bool:
    return state.find(name) not in (None, *state.people)


def _reaches(message: LiveMessage, folded: str) -> bool:
    return message.audience is None or folded in map(names.fold, (message.sender, *message.audience))


def _without_bystanders(message: LiveMessage) -> LiveMessage:
    """A person does not learn who else was within earshot."""
    if message.audience is None:
        return message
    return evolve(message, audience=tuple(name for name in message.audience if name in message.to))
