"""The board of a resident that runs in another process.

Its posts go through the session's inbox, so they reach whichever worker has the session, in order with any stop.
"""

import contextlib
from typing import Any

import orjson

from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.residency.results import NotSent, ResidencyStopped
from nullspace_actors.sessions.board import SessionBoard
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.state.residents import residents_of
from nullspace_actors.state.session import SessionState
from nullspace_actors.units import quote
from stores import Connection, commands
from stores.hosting import credentials


def remote_resident(state: SessionState, name: str) -> str:
    """Its name in its own spelling. Raises `BadInput`."""
    if (found := state.find(name)) is None or found not in residents_of(state):
        raise BadInput(f"unknown resident {quote(name)}; {suggest(name, residents_of(state))}")
    if not residents_of(state)[found].remote:
        raise BadInput(f"{quote(found)} runs inside the session; only a resident with `remote: true` has a credential")
    return found


def queue_post(db: Connection, session_id: int, name: str, key: str, payload: Any, generation: int | None) -> int:
    """Puts a post in the inbox, and gives its number. A repeat is queued too, to be refused after a stop."""
    repeat = credentials.receipt(db, session_id, name, key) is not None
    post = {"resident": name, "key": key, "payload": payload, "generation": generation, "repeat": repeat}
    return commands.post(db, session_id, orjson.dumps({"publish": post}).decode())


def carry_out_post(session: LiveSession, post: dict[str, Any]) -> None:
    """Publishes a queued post. Raises `BadInput`, whose text starts with `ResidencyStopped.code` after a stop."""
    name, key, session_id = post["resident"], post["key"], session.journal.session_id
    board = SessionBoard(session, name)
    try:
        if post["repeat"]:  # the state may have forgotten the key, so this meets the fence with nothing to say
            with contextlib.suppress(NotSent):
                board.post(key, "", post["generation"])
            return
        receipt = board.post(key, post["payload"], post["generation"])
    except (ResidencyStopped, NotSent) as refusal:
        raise BadInput(str(refusal)) from None
    session.journal.attach(lambda db: credentials.keep_receipt(db, session_id, name, key, receipt))
