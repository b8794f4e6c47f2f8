"""Waiting for the reply to a message, and noticing when none will come."""

import math

from nullspace.live.operations import Operations
from nullspace.live.reading.detail import SessionDetail
from nullspace.live.reading.pages import PageQuery
from nullspace_actors.errors import BadInput, Forbidden, NoReply, UnknownSession
from nullspace_actors.state.rows import LiveMessage
from nullspace_actors.validation import read_written
from stores.hosting.messages import MessagePage

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.125, 2.0  # between looks at whether anything is still due


async def await_reply(operations: Operations, name: str, message_id: int) -> LiveMessage:
    """The first message after this one from someone else who had seen it. Raises `NoReply`."""
    try:
        page = await operations.messages(name, message_id - 1, 0)
    except BadInput:  # which may be about the message before, so ask about this one
        page = await operations.messages(name, message_id, 0)
    if not page.messages or page.messages[0].id != message_id:
        raise BadInput(f"the session has no message {message_id}")
    try:
        return await _reply_to_first(operations, page)
    except UnknownSession:
        raise NoReply("no reply will come: the session was deleted", "deleted") from None


async def _reply_to_first(operations: Operations, page: MessagePage) -> LiveMessage:
    session, asked = f"~{page.session_id}", page.messages[0]
    after, wait_s = asked.id, _FIRST_WAIT_S
    idle: SessionDetail | None = None
    while True:
        for message in page.messages:
            if message.sender != asked.sender and message.seen >= asked.id:
                return message
        if page.messages:
            after = page.messages[-1].id
        elif page.ended:
            raise NoReply("no reply will come: the session has finished")
        elif wait_s < math.inf:
            try:
                status = await operations.detail(session)
            except Forbidden:  # a token for one session can only wait
                wait_s = math.inf
            else:
                wait_s, idle = min(2 * wait_s, _LONGEST_WAIT_S), status if status.next_due is None else None
        if idle and idle.messages <= after:  # or else its last words have yet to be read
            why, reason = await _why_silent(operations, idle, asked)
            raise NoReply(f"no reply will come: {why}", reason)
        page = await operations.messages(session, after, wait_s)


async def _why_silent(operations: Operations, status: SessionDetail, asked: LiveMessage) -> tuple[str, str | None]:
    """The cause in words, and as a `NoReply`'s reason."""
    if status.finished:
        return "the session has finished", status.reason
    if status.reason:
        return f"the session is {status.state} ({status.reason})", status.reason
    if inactive := [f"{each.name} is {each.state}" for each in status.entities if each.state != "ACTIVE"]:
        return ", ".join(inactive[:3]), "not_active" if len(inactive) == len(status.entities) else None
    latest = await operations.rows(f"~{status.id}", read_written(PageQuery, {"tables": "turns", "limit": 1}))
    for turn in latest.rows:
        if turn["status"] != "executed" and turn["t"] >= asked.t:
            return f"{turn['entity']} has used up its tries; the table `turns` says why", "out_of_tries"
    return "nobody chose to speak, and no turn is due", None
