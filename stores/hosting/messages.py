"""Reading one session's messages from any point on."""

import sqlite3

from attrs import frozen

from nullspace_actors.errors import BadInput
from nullspace_actors.history.codec import decode
from nullspace_actors.history.fold import apply_for_messages
from nullspace_actors.state.rows import LiveMessage
from nullspace_actors.validation import setting
from stores import feed, sessions
from stores.hosting import checkpoints, listing


@frozen
class MessagePage:
    session_id: int
    messages: list[LiveMessage] = setting("Oldest first. Pass the last one's `id` as `after` for the next page.")
    ended: bool = setting("Whether no later message will come.")


def read_messages(db: sqlite3.Connection, session: str, after: int) -> MessagePage:
    """A page of the messages whose ids are above `after`. `session` is a name, or `~` and an id."""
    with db:
        db.execute("BEGIN")  # one snapshot, as the session may be deleted meanwhile
        stored = listing.one(db, session).stored
        first_id = max(after, 1)  # the message at the cursor shows that the feed reaches back far enough
        entries = feed.of_session(db, stored.id, first_id)
        if entries and entries[0].message_id == first_id:
            messages = [entry.message() for entry in entries]
        else:
            messages = _from_log(db, stored.id, first_id)
    if after and not messages:
        raise BadInput(f"the session has no message {after}")
    is_over = stored.finished or stored.started_at is None
    return MessagePage(stored.id, messages[1:] if after else messages, is_over and len(messages) < feed.PAGE)


def _from_log(db: sqlite3.Connection, session_id: int, first_id: int) -> list[LiveMessage]:
    """For what the feed lacks: runs in virtual time, and all that was said in a store of format 1."""
    start = checkpoints.latest_within(db, session_id, "messages", first_id - 1)
    messages: list[LiveMessage] = []
    state = checkpoints.state_at(db, session_id, start)
    for body in sessions.log(db, session_id, start):
        messages += [each for each in apply_for_messages(state, decode(body), body) if each.id >= first_id]
        if len(messages) >= feed.PAGE:
            break
    return messages
