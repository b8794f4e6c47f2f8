"""A session's money and counts over time, added up from its ledger. The console and the report both draw these."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

from attrs import Factory, define, evolve, frozen

from nullspace_actors.rules.ledger import OPERATOR, SPENT
from nullspace_actors.state.rows import Transfer
from nullspace_actors.state.session import COMPUTE, TREASURY, SessionState
from nullspace_actors.units import Credits, seconds
from nullspace_actors.validation import setting

MOST_POINTS = 500
MOST_SPENDERS = 8
MOST_ACCOUNTS = 24
_OPENING = -1  # the number of the period that holds the first event alone


@frozen(kw_only=True)
class BalanceSample:
    """The totals after one event."""

    t: float
    since: float = setting("The time of the first event after the point before. Nothing changed until then.")
    seq: int
    compute: Credits
    treasury: Credits
    spent: Credits
    turns: int
    messages: int
    accounts: dict[str, Credits] = setting(f"The first {MOST_ACCOUNTS} accounts.")
    spent_by: dict[str, Credits] = setting("By each of `spenders`.")
    spent_by_others: Credits


@frozen(kw_only=True)
class Balances:
    """A session's totals over its whole life."""

    points: list[BalanceSample] = setting("Each is exact. The first is the opening, and the last is the present.")
    spenders: list[str] = setting(
        f"Those who spent most, in that order. With the others as one, at most {MOST_SPENDERS}."
    )
    other_spenders: int = setting("How many more have spent anything.")


@define
class _Period:
    """What changed in one stretch of time, and the counts at its end."""

    first_ms: int
    last_ms: int = 0
    seq: int = 0
    turns: int = 0
    messages: int = 0
    gained: Counter[str] = Factory(Counter)  # by account
    spent: Counter[str] = Factory(Counter)  # by member

    def followed_by(self, later: "_Period") -> "_Period":
        gained, spent = self.gained.copy(), self.spent.copy()
        gained.update(later.gained)
        spent.update(later.spent)
        return evolve(later, first_ms=self.first_ms, gained=gained, spent=spent)


@define
class BalanceHistory:
    """Takes a log's events in order, and keeps a bounded number of periods of equal length.

    The periods divide time, not the log, so a charge is never drawn more than one period late, however
    unevenly the events fall. Their length doubles whenever there are too many.
    """

    seq: int = 0  # with `digest`, of the last event taken
    digest: str = ""
    period_ms: int = 1
    periods: dict[int, _Period] = Factory(dict)  # by number; those without events are left out

    def add(self, rows: Iterable[Any], state: SessionState) -> None:
        """Takes the rows that one event brought about, and the state after it."""
        number = state.now_ms // self.period_ms if self.periods else _OPENING
        period = self.periods.get(number)
        if period is None:
            period = self.periods[number] = _Period(state.now_ms)
        period.last_ms, period.seq = state.now_ms, state.seq
        period.turns, period.messages = state.turns, state.message_count
        for row in rows:
            if type(row) is Transfer:
                _book(period, row)
        self.seq, self.digest = state.seq, state.digest
        while len(self.periods) > MOST_POINTS:
            self._double_periods()

    def balances(self) -> Balances:
        totals: Counter[str] = Counter()
        for period in self.periods.values():
            totals.update(period.spent)
        named = len(totals) if len(totals) <= MOST_SPENDERS else MOST_SPENDERS - 1
        spenders = [name for name, _ in totals.most_common(named)]

        points, held = [], Counter({COMPUTE: 0, TREASURY: 0})
        spent, spent_by = 0, dict.fromkeys(spenders, 0)
        for period in self.periods.values():
            held.update(period.gained)
            spent += period.spent.total()
            spent_by = {name: amount + period.spent[name] for name, amount in spent_by.items()}
            points.append(
                BalanceSample(
                    t=seconds(period.last_ms),
                    since=seconds(period.first_ms),
                    seq=period.seq,
                    compute=held[COMPUTE],
                    treasury=held[TREASURY],
                    spent=spent,
                    turns=period.turns,
                    messages=period.messages,
                    accounts=dict(islice(held.items(), MOST_ACCOUNTS)),
                    spent_by=spent_by,
                    spent_by_others=spent - sum(spent_by.values()),
                )
            )
        return Balances(points=points, spenders=spenders, other_spenders=len(totals) - named)

    def _double_periods(self) -> None:
        merged: dict[int, _Period] = {}
        for number, period in self.periods.items():
            earlier = merged.get(number // 2)
            merged[number // 2] = earlier.followed_by(period) if earlier else period
        self.period_ms, self.periods = 2 * self.period_ms, merged


def _book(period: _Period, transfer: Transfer) -> None:
    if transfer.from_ != OPERATOR:
        period.gained[transfer.from_] -= transfer.amount
    if transfer.to == SPENT:
        period.spent[transfer.purpose] += transfer.amount
    else:
        period.gained[transfer.to] += transfer.amount
