"""Checks all that a store holds."""

import functools
import math
from hashlib import sha256
from typing import Any

import orjson
from attrs import Factory, define

from nullspace.testing.checker.invariants import Broken, Violation, seconds
from nullspace.testing.checker.session import SessionCheck
from nullspace.testing.checker.standalone import check_standalone
from stores import Connection

_OUTSIDE_THE_DIGEST = frozenset({"turn_started", "halted", "cued", "forked"})
_SCRIPTED = """SELECT json_extract(value, '$.runtime') IS NULL AND json_extract(value, '$.model') IS NULL
    FROM scenarios, json_each(body, '$.residents') WHERE scenarios.id = ? AND json_valid(body)"""


@define
class Verdict:
    sessions: int = 0
    events: int = 0
    residents: int = 0  # those that stand alone
    violations: list[Violation] = Factory(list)

    @property
    def ok(self) -> bool:
        return not self.violations


def in_digest(body: bytes) -> bool:
    """Whether the event is part of what happened, and not of how the run was carried out."""
    return orjson.loads(body)["k"] not in _OUTSIDE_THE_DIGEST


def check_store(db: Connection, *, wall_slack_ms: float = math.inf) -> Verdict:
    """Gives the first violation in each history. `wall_slack_ms` is how late work on the wall clock may start."""
    verdict = Verdict()
    scripted = functools.cache(lambda scenario: [bool(flag) for (flag,) in db.execute(_SCRIPTED, (scenario,))])
    is_virtual = "started_at IS NULL AND json_extract(labels, '$.wall_clock_past') IS NULL"
    for number, name, virtual, scenario in db.execute(f"SELECT id, name, {is_virtual}, scenario FROM sessions"):
        log = _LogCheck(db, number, SessionCheck(0 if virtual else wall_slack_ms, scripted(scenario)))
        if violation := log.run():
            place = f"session {name}, event {log.seq} at {seconds(log.t_ms)}"
            verdict.violations.append(Violation(violation.invariant, f"{violation.detail} ({place})"))
        verdict.sessions += 1
        verdict.events += log.seq
    for (orphan,) in db.execute("SELECT DISTINCT session FROM log WHERE session NOT IN (SELECT id FROM sessions)"):
        verdict.violations.append(Violation("nothing-lost", f"session number {orphan} is gone, and its log is left"))
    for who in db.execute("SELECT origin, account FROM residencies").fetchall():
        verdict.residents += 1
        verdict.violations += check_standalone(db, who)
    return verdict


class _LogCheck:
    def __init__(self, db: Connection, session: int, check: SessionCheck) -> None:
        self.seq = self.t_ms = 0
        self._db, self._session = db, session
        self._check = check
        self._digest = ""

    def run(self) -> Violation | None:
        try:
            self._follow_log()
        except Broken as broken:
            return broken.violation
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            return Violation("nothing-lost", f"the record is damaged: {type(error).__name__}: {error}")
        return None

    def _follow_log(self) -> None:
        saved: dict[int, list[tuple[str, Any]]] = {}
        sql = """SELECT seq, 'snapshot', body FROM snapshots WHERE session = ?1
            UNION ALL SELECT seq, 'summary', body FROM summaries WHERE session = ?1"""
        for seq, what, body in self._db.execute(sql, (self._session,)):
            saved.setdefault(seq, []).append((what, orjson.loads(body)))
        sql = "SELECT seq, balance, CAST(body AS BLOB) FROM log WHERE session = ? ORDER BY seq"
        for seq, balance, body in self._db.execute(sql, (self._session,)):
            self._follow(seq, balance, body)
            for what, state in saved.pop(seq, ()):
                self._compare(what, state)
        if saved or not self.seq:
            raise Broken("nothing-lost", f"the log ends here, and it once reached event {max(saved, default=1)}")

    def _follow(self, seq: int, balance: int, body: bytes) -> None:
        self.seq += 1
        if seq != self.seq:
            raise Broken("nothing-lost", "the event is missing")
        event, books = orjson.loads(body), self._check.books
        self.t_ms = int(event["t"])
        self._check.follow(event)
        if event["k"] not in _OUTSIDE_THE_DIGEST:
            self._digest = sha256(self._digest.encode() + body).hexdigest()
        if seq > 1 and balance != (held := books.balances[books.last_payer]):
            raise Broken("ledger-balances", f"{books.last_payer} is stored as {balance}, and its entries give {held}")

    def _compare(self, what: str, state: dict[str, Any]) -> None:
        """A snapshot or a summary is the runtime's own reading of the log."""
        books = self._check.books
        balances = state.get("balances") or {account: state[account] for account in ("compute", "treasury")}
        for account, balance in {**balances, "spent": state.get("spent", 0)}.items():
            if balance != (held := books.balances[account]):
                raise Broken("ledger-balances", f"the {what} has {balance} in {account}, and the entries give {held}")
        if (state.get("turns", 0), state["digest"]) != (self._check.turns, self._digest):
            raise Broken("nothing-lost", f"the {what} was made from a different log")
