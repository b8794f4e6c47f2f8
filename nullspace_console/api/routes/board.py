"""The board over HTTP. A resident's credential says which session and resident a call is for."""

import hmac
import secrets

from attrs import frozen

from nullspace.live.steering import await_outcome
from nullspace_actors.residency.commands import check_name
from nullspace_actors.residency.results import ResidencyStopped
from nullspace_actors.residency.state import InboxMessage
from nullspace_actors.scenario.residents import Post
from nullspace_actors.state.residents import residents_of
from nullspace_actors.units import quote, seconds
from nullspace_actors.validation import read_exact, setting
from nullspace_console.api.endpoints import Call, Caller, endpoint
from nullspace_console.api.problems import Problem
from nullspace_console.api.routes.sessions import Named
from stores import Connection, Reader
from stores.hosting import credentials
from stores.hosting.listing import ListedRow
from stores.hosting.requests import once
from supervisors.residents.remote import queue_post, remote_resident


@frozen
class Issued:
    credential: str = setting("Send it as `Authorization: Bearer`. It replaces the resident's earlier one.")


@frozen(kw_only=True)
class Publishing(Post):
    key: str = setting("A post that repeats a key is published once, and gets the first one's receipt.")
    generation: int | None = setting("If it is not the board's, the post is refused as after a stop.", None, most=2**62)


@frozen
class Receipt:
    id: int = setting("The message's.")


@frozen(kw_only=True)
class BoardQuery:
    after: int = setting("Leaves out of the inbox the messages up to this id.", 0, least=0)


@frozen
class Heard:
    id: int
    t: float
    sender: str
    to: tuple[str, ...]
    text: str
    reply_to: int | None


@frozen(kw_only=True)
class BoardState:
    session: Named
    resident: str
    role: str
    stopped: bool
    generation: int
    names: list[str] = setting("Everyone who can be addressed.")
    messages: list[Heard] = setting("The latest that everyone could hear.")
    inbox: list[InboxMessage] = setting("The latest that addressed this resident.")


@endpoint("POST", "/sessions/{session}/residents/{resident}/credential", status=201)
async def issue_credential(call: Call) -> Issued:
    """Issue the credential with which a remote resident uses its board, and nothing else."""
    session_id, name = await call.read_session(
        lambda db, listed: (listed.stored.id, remote_resident(Reader(db).state(listed.stored), call.part("resident")))
    )
    # Derived, so that a repeated key can be given the same answer although the store holds only a digest.
    seed = f"{session_id}/{name}/{call.key or secrets.token_hex()}"
    credential, keyed = hmac.digest(call.site.token.encode(), seed.encode(), "sha256").hex(), call.keyed
    await call.site.host.store.transact(
        lambda db: once(db, keyed, lambda db: credentials.issue(db, session_id, name, credential))
    )
    return Issued(credential)


@endpoint("GET", "/board", access="resident", query=BoardQuery)
async def read_board(call: Call) -> BoardState:
    """Read the board. This works after a stop too."""
    name = _caller(call).name

    def read(db: Connection, listed: ListedRow) -> BoardState:
        state = Reader(db).state(listed.stored)
        member = residents_of(state)[name]
        return BoardState(
            session=Named(listed.stored.id, state.name),
            resident=name,
            role=member.role,
            stopped=member.residency.status == "stopped" or state.switch == "STOPPED",
            generation=member.residency.generation,
            names=list(state.known.values()),
            messages=[Heard(m.id, seconds(m.t_ms), m.sender, m.to, m.text, m.reply_to) for m in state.messages],
            inbox=[message for message in member.residency.inbox if message.id > call.query.after],
        )

    return await call.read_session(read)


@endpoint("POST", "/board/publications", access="resident", body=Publishing)
async def publish(call: Call) -> Receipt:
    """Speak as the resident. After a stop, every post gets 409 RESIDENCY_STOPPED.

    Any 4xx means that this request published nothing. After a 503, or no answer, look the key up.
    """
    caller, host, asked = _caller(call), call.site.host, read_exact(Publishing, call.data)
    key, payload = check_name(asked.key, "`key`"), {"text": asked.text, "to": asked.to, "reply_to": asked.reply_to}
    stored = await call.read_session(lambda db, listed: listed.stored)
    number = await host.store.transact(
        lambda db: queue_post(db, stored.id, caller.name, key, payload, asked.generation)
    )
    if (outcome := await await_outcome(host, stored, number)) is None:
        raise Problem(503, "the session has not answered yet; the post is queued, so look its key up")
    if outcome:
        stopped = outcome.startswith(code := ResidencyStopped.code)
        raise Problem(409, outcome.removeprefix(f"{code}: "), code if stopped else "REFUSED")
    return await _receipt(call, key)


@endpoint("GET", "/board/publications/{key}", access="resident")
async def look_up(call: Call) -> Receipt:
    """Find out whether a key was published: its receipt, or 404 NOT_PUBLISHED. This works after a stop too."""
    return await _receipt(call, call.part("key"))


async def _receipt(call: Call, key: str) -> Receipt:
    caller = _caller(call)
    if found := await call.site.read(lambda db: credentials.receipt(db, caller.session_id, caller.name, key)):
        return Receipt(found["id"])
    raise Problem(404, f"nothing was published under the key {quote(key)}", "NOT_PUBLISHED")


def _caller(call: Call) -> Caller:
    assert call.caller is not None
    return call.caller
