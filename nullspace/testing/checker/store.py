"""Checks all that a store holds."""

import functools
import math
from hashlib import sha256
from typing import Any

import orjson
from attrs import Factory, define

from nullspace.testing.checker.invariants import Broken, Violation, first_violation, seconds
from nullspace.testing.checker.session import SessionCheck
from nullspace.testing.checker.standalone import check_standalone
from stores import raw

_OUTSIDE_THE_DIGEST = frozenset({"turn_started", "halted", "cued", "forked", "orders"})


@define
class Verdict:
    """What `verify` checked in a store, and the first violation in each history."""

    sessions: int = 0
    events: int = 0
    residents: int = 0  # those that stand alone
    violations: list[Violation] = Factory(list)

    @property
    def ok(self) -> bool:
        """Whether it found no violation."""
        return not self.violations


def in_digest(body: bytes) -> bool:
    """Whether the event is part of what happened, and not of how the run was carried out."""
    return orjson.loads(body)["k"] not in _OUTSIDE_THE_DIGEST


def check_store(db: raw.Connection, *, wall_slack_ms: float = math.inf) -> Verdict:
    """Gives the first violation in each history. `wall_slack_ms` is how late work on the wall clock may start."""
    verdict = Verdict()
    scripted = functools.cache(functools.partial(raw.scripted_residents, db))
    for number, name, virtual, scenario in raw.sessions(db):
        log = _LogCheck(SessionCheck(0 if virtual else wall_slack_ms, scripted(scenario)))
        if violation := first_violation(log.run, db, number):
            verdict.violations.append(violation.at(f"session {name}, event {log.seq} at {seconds(log.t_ms)}"))
        verdict.sessions += 1
        verdict.events += log.seq
    for orphan in raw.orphaned_logs(db):
        verdict.violations.append(Violation("nothing-lost", f"session number {orphan} is gone, and its log is left"))
    for account, *record in raw.residents(db):
        verdict.residents += 1
        if violation := first_violation(check_standalone, *record):
            verdict.violations.append(violation.at(f"resident {account}"))
    return verdict


class _LogCheck:
    def __init__(self, check: SessionCheck) -> None:
        self.seq = self.t_ms = 0
        self._check = check
        self._digest = ""

    def run(self, db: raw.Connection, session: int) -> None:
        saved: dict[int, list[tuple[str, Any]]] = {}
        for seq, what, stored in raw.saved_states(db, session):
            saved.setdefault(seq, []).append((what, orjson.loads(stored)))
        for seq, balance, body in raw.log(db, session):
            self._follow(seq, balance, body)
            for what, state in saved.pop(seq, ()):
                self._compare(what, state)
        if saved or not self.seq:
            raise Broken("nothing-lost", f"the log ends here, and it once reached event {max(saved, default=1)}")

    def _follow(self, seq: int, balance: int, body: bytes) -> None:
        self.seq += 1
        if seq != self.seq:
            raise Broken("nothing-lost", "the event is missing")
        event, ledger = orjson.loads(body), self._check.ledger
        self.t_ms = int(event["t"])
        self._check.follow(event)
        if event["k"] not in _OUTSIDE_THE_DIGEST:
            self._digest = sha256(self._digest.encode() + body).hexdigest()
        if seq > 1 and balance != (held := ledger.balances[ledger.last_payer]):
            raise Broken("ledger-balances", f"{ledger.last_payer} is stored as {balance}, and its entries give {held}")

    def _compare(self, what: str, state: dict[str, Any]) -> None:
        """Compares a snapshot or a summary, the runtime's own reading of the log, with the checker's."""
        ledger = self._check.ledger
        balances = state.get("balances") or {account: state[account] for account in ("compute", "treasury")}
        for account, balance in {**balances, "spent": state.get("spent", 0)}.items():
            if balance != (held := ledger.balances[account]):
                raise Broken("ledger-balances", f"the {what} has {balance} in {account}, and the entries give {held}")
        if (state.get("turns", 0), state["digest"]) != (self._check.turns, self._digest):
            raise Broken("nothing-lost", f"the {what} was made from a different log")
