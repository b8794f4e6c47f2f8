"""Money over a session's whole life, in a few hundred points."""

from collections.abc import Iterator

from attrs import frozen

from nullspace_actors.history import fold
from nullspace_actors.history.codec import decode
from nullspace_actors.state.session import COMPUTE, TREASURY, SessionState
from nullspace_actors.units import Credits, seconds
from nullspace_actors.validation import setting
from stores import Connection, sessions
from stores.hosting import checkpoints

_POINTS = 400
_FOLDED_EVENTS = 10_000  # a longer log is sampled at its checkpoints
_ACCOUNTS = 24


@frozen
class BalanceSample:
    t: float
    seq: int
    compute: Credits
    treasury: Credits
    spent: Credits
    turns: int
    messages: int
    accounts: dict[str, Credits] = setting(f"The first {_ACCOUNTS} accounts.")


@frozen
class Balances:
    points: list[BalanceSample]


def read_balances(db: Connection, session_id: int) -> Balances:
    last = checkpoints.last_seq(db, session_id)
    if last <= _FOLDED_EVENTS:
        return Balances(list(_fold(db, session_id, last)))
    marks = [seq for seq in checkpoints.every(db, session_id) if seq < last]
    chosen = [1, *marks[:: len(marks) // _POINTS + 1], last]
    return Balances([_sample(checkpoints.state_at(db, session_id, seq)) for seq in chosen])


def _fold(db: Connection, session_id: int, last: int) -> Iterator[BalanceSample]:
    state, step = SessionState(), last // _POINTS + 1
    for body in sessions.log_page(db, session_id, 0, last):
        fold.apply(state, decode(body), body)
        if (state.seq - 1) % step == 0 or state.seq == last:
            yield _sample(state)


def _sample(state: SessionState) -> BalanceSample:
    balances, counts = state.balances, (state.spent, state.turns, state.message_count)
    accounts = dict(list(balances.items())[:_ACCOUNTS])
    return BalanceSample(seconds(state.now_ms), state.seq, balances[COMPUTE], balances[TREASURY], *counts, accounts)
