"""Waiting for the reply to a message, and noticing when none will come."""

import math

from nullspace.live.operations import Operations
from nullspace.live.reading.detail import SessionDetail
from nullspace_actors.errors import BadInput, Forbidden, NoReply
from nullspace_actors.state.rows import Message

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.125, 2.0  # between looks at whether anything is still due


async def await_reply(operations: Operations, name: str, message_id: int) -> Message:
    """The first message after this one from someone other than its sender. Raises `NoReply`."""
    page = await operations.messages(name, message_id - 1, 0)
    if not page.messages or page.messages[0].id != message_id:
        raise BadInput(f"the session has no message {message_id}")
    session, asker, after = f"~{page.session_id}", page.messages[0].sender, message_id - 1
    wait_s = _FIRST_WAIT_S
    idle: SessionDetail | None = None
    while True:
        if reply := next((message for message in page.messages if message.sender != asker), None):
            return reply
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
            raise NoReply(f"no reply will come: {_why_silent(idle)}", idle.reason)
        page = await operations.messages(session, after, wait_s)


def _why_silent(status: SessionDetail) -> str:
    if status.finished:
        return "the session has finished"
    if status.reason:
        return f"the session is {status.state} ({status.reason})"
    inactive = [f"{each.name} is {each.state}" for each in status.entities if each.state != "ACTIVE"]
    return ", ".join(inactive[:3]) or "nobody chose to speak, and no turn is due"
