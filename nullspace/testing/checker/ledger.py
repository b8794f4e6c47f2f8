"""The checker's own ledger of one session: balances, spending and caps."""

from collections import Counter, deque
from typing import Any

from nullspace.testing.checker.invariants import Broken

_HOUR_MS = 3_600_000


class LedgerCheck:
    def __init__(self) -> None:
        self.balances: Counter[str] = Counter()
        self.last_payer = "compute"
        self.spent = 0
        self._spent_by: Counter[str] = Counter()
        self._caps: dict[str, int] = {}
        self._caps_set_ms = -1
        self._last_hour: deque[tuple[int, int]] = deque()
        self._spent_last_hour = 0

    def set_caps(self, caps: dict[str, Any], t_ms: int) -> None:
        self._caps = {key: cap for key, cap in caps.items() if cap is not None}
        self._caps_set_ms = t_ms

    def move(self, source: str, target: str, amount: int) -> None:
        """Moves credits. Every account but the operator's must hold what it pays."""
        if type(amount) is not int or amount < 0:
            raise Broken("ledger-balances", f"{amount!r} credits move from {source} to {target}")
        if amount and source != "operator":
            if amount > self.balances[source]:
                raise Broken("ledger-balances", f"{source} pays {amount} and holds {self.balances[source]}")
            self.balances[source] -= amount
            self.last_payer = source
        self.balances[target] += amount

    def charge(self, spender: str, account: str, amount: int, began_ms: int, t_ms: int) -> None:
        """Counts spending against the caps, unless the work was admitted before they were last changed."""
        self.move(account, "spent", amount)
        self.spent += amount
        self._spent_by[spender] += amount
        if not amount or not self._caps:
            return
        totals = {"entity": self._spent_by[spender], "session": self.spent, "hour": self._add_to_hour(amount, t_ms)}
        for kind, cap in self._caps.items():
            if totals[kind] > cap and began_ms > self._caps_set_ms:
                raise Broken("caps-hold", f"{spender} brings spending to {totals[kind]}, past the {kind} cap of {cap}")

    def _add_to_hour(self, amount: int, t_ms: int) -> int:
        if "hour" in self._caps:
            self._last_hour.append((t_ms, amount))
            self._spent_last_hour += amount
            while self._last_hour[0][0] <= t_ms - _HOUR_MS:
                self._spent_last_hour -= self._last_hour.popleft()[1]
        return self._spent_last_hour
