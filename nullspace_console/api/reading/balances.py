"""Reads a session's balances, going on from where the last reading of that session stopped."""

from threading import Lock

from nullspace_actors.state.session import SessionState
from nullspace_actors.tables import fold_with_rows
from nullspace_actors.tables.balances import BalanceHistory, Balances
from stores import Connection, sessions
from stores.hosting import checkpoints

_SESSIONS_KEPT = 16


class BalanceReader:
    def __init__(self) -> None:
        self._kept: dict[int, BalanceHistory] = {}  # by session, the latest read last
        self._lock = Lock()

    def read(self, db: Connection, session_id: int) -> Balances:
        with self._lock:  # a history is taken out while it is in use, so no two threads share one
            kept = self._kept.pop(session_id, None)
        history, state = _resume(db, session_id, kept)
        for _, rows in fold_with_rows(sessions.log(db, session_id, state.seq), state):
            history.add(rows, state)
        balances = history.balances()
        with self._lock:
            self._kept[session_id] = history
            if len(self._kept) > _SESSIONS_KEPT:
                del self._kept[next(iter(self._kept))]
        return balances


def _resume(db: Connection, session_id: int, kept: BalanceHistory | None) -> tuple[BalanceHistory, SessionState]:
    """Starts again if the id has passed to another session, as it may when one is deleted or a cell is retried."""
    if kept is not None:
        state = checkpoints.state_at(db, session_id, kept.seq)
        if (state.seq, state.digest) == (kept.seq, kept.digest):
            return kept, state
    return BalanceHistory(), SessionState()
