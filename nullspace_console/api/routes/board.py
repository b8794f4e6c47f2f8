"""The board over HTTP. A resident's credential says which session and resident a call is for."""

import hmac
import secrets

from attrs import frozen

from nullspace.live.steering import post_and_wait
from nullspace_actors.residency.commands import check_name
from nullspace_actors.residency.results import ResidencyStopped
from nullspace_actors.residency.state import InboxMessage
from nullspace_actors.scenario.residents import Post
from nullspace_actors.state.residents import residents_of
from nullspace_actors.units import quote, seconds
from nullspace_actors.validation import read_exact, setting
from nullspace_console.api.endpoints import ApiRequest, endpoint
from nullspace_console.api.problems import Problem
from nullspace_console.api.routes.sessions import SessionRef
from stores import Connection, Reader, commands
from stores.hosting import credentials
from stores.hosting.listing import ListedRow
from stores.hosting.requests import once
from supervisors.residents.remote import queue_post, remote_resident


@frozen
class IssuedCredential:
    credential: str = setting("Send it as `Authorization: Bearer`. It replaces the resident's earlier one.")


@frozen(kw_only=True)
class PublishBody(Post):
    key: str = setting("A post that repeats a key is published once, and gets the first one's receipt.")
    generation: int | None = setting("If it is not the board's, the post is refused as after a stop.", None, most=2**62)


@frozen
class PostReceipt:
    id: int = setting("The message's.")


@frozen(kw_only=True)
class BoardQuery:
    after: int = setting("Leaves out of the inbox the messages up to this id.", 0, least=0)


@frozen
class BoardMessage:
    id: int
    t: float
    sender: str
    to: tuple[str, ...]
    text: str
    reply_to: int | None


@frozen(kw_only=True)
class BoardState:
    session: SessionRef
    resident: str
    role: str
    stopped: bool
    generation: int
    names: list[str] = setting("Everyone who can be addressed.")
    messages: list[BoardMessage] = setting("The latest that everyone could hear.")
    inbox: list[InboxMessage] = setting("The latest that addressed this resident.")


@endpoint("POST", "/sessions/{session}/residents/{resident}/credential", status=201)
async def issue_credential(request: ApiRequest) -> IssuedCredential:
    """Issue the credential with which a remote resident uses its board, and nothing else."""
    session_id, state = await request.read_session(
        lambda db, listed: (listed.stored.id, Reader(db).state(listed.stored))
    )
    name = remote_resident(state, request.path_parameter("resident"))
    # Derived, so that a repeated key can be given the same answer although the store holds only a digest.
    seed = f"{session_id}/{name}/{request.key or secrets.token_hex()}"
    credential, keyed = hmac.digest(request.backend.token.encode(), seed.encode(), "sha256").hex(), request.keyed

    def issue(db: Connection) -> list[dict[str, int]]:
        credentials.issue(db, session_id, name, credential)
        return [{"id": session_id}]

    await request.backend.host.store.transact(lambda db: once(db, keyed, issue))
    return IssuedCredential(credential)


@endpoint("GET", "/board", access="resident", query=BoardQuery)
async def read_board(request: ApiRequest) -> BoardState:
    """Read the board. This works after a stop too."""
    name = request.resident

    def read(db: Connection, listed: ListedRow) -> BoardState:
        state = Reader(db).state(listed.stored)
        member = residents_of(state)[name]
        return BoardState(
            session=SessionRef(listed.stored.id, state.name),
            resident=name,
            role=member.role,
            stopped=member.residency.status == "stopped" or state.switch == "STOPPED",
            generation=member.residency.generation,
            names=list(state.known.values()),
            messages=[BoardMessage(m.id, seconds(m.t_ms), m.sender, m.to, m.text, m.reply_to) for m in state.messages],
            inbox=[message for message in member.residency.inbox if message.id > request.query.after],
        )

    return await request.read_session(read)


@endpoint("POST", "/board/publications", access="resident", body=PublishBody)
async def publish(request: ApiRequest) -> PostReceipt:
    """Speak as the resident. After a stop, every post gets 409 RESIDENCY_STOPPED.

    Any 4xx means that this request published nothing. After a 503, or no answer, look the key up.
    """
    name, host, asked = request.resident, request.backend.host, read_exact(PublishBody, request.data)
    key, payload = check_name(asked.key, "`key`"), {"text": asked.text, "to": asked.to, "reply_to": asked.reply_to}
    stored = await request.read_session(lambda db, listed: listed.stored)

    def post(db: Connection) -> tuple[int, commands.CommandAnswer | None]:
        number = queue_post(db, stored.id, name, key, payload, asked.generation)
        return number, commands.answer(db, number)

    _, answer = await post_and_wait(host, request.session, post)
    if answer is None:
        raise Problem(503, "the session has not answered yet; the post is queued, so look its key up")
    if outcome := answer.refusal:
        stopped = outcome.startswith(code := ResidencyStopped.code)
        raise Problem(409, outcome.removeprefix(f"{code}: "), code if stopped else "REFUSED")
    return await _receipt(request, key)


@endpoint("GET", "/board/publications/{key}", access="resident")
async def look_up(request: ApiRequest) -> PostReceipt:
    """Find out whether a key was published: its receipt, or 404 NOT_PUBLISHED. This works after a stop too."""
    return await _receipt(request, request.path_parameter("key"))


async def _receipt(request: ApiRequest, key: str) -> PostReceipt:
    name = request.resident
    if found := await request.read_session(lambda db, listed: credentials.receipt(db, listed.stored.id, name, key)):
        return PostReceipt(found["id"])
    raise Problem(404, f"nothing was published under the key {quote(key)}", "NOT_PUBLISHED")
