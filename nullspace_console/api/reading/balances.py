"""A session's balances over time: what the reading index has added up, and then the rest of the log."""

from nullspace.live.reading.history import StoredHistory
from nullspace.live.reading.index_builder import balances_from
from nullspace_actors.tables import fold_with_rows
from nullspace_actors.tables.balances import Balances
from stores import sessions


def read_balances(history: StoredHistory) -> Balances:
    added_up = balances_from(history.totals())
    if added_up.seq < history.last:
        state = history.state_at(added_up.seq)
        for _, rows in fold_with_rows(sessions.log(history.db, history.session_id, state.seq), state):
            added_up.add(rows, state)
    return added_up.balances()
