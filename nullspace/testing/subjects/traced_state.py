"""A stand-alone resident's real state adapter, on the simulated date.

The store keeps no log of such a resident, so each fact is also written to a table of ours, in the same transaction.
"""

import attrs
import orjson

from nullspace.testing.simulator.simulation import current
from nullspace_actors.residency.facts import Fact
from nullspace_actors.residency.state import Residency
from nullspace_actors.residents.state import Change, Rule, UnixClock
from stores import Connection
from stores.residents.state import StoredState

CREATE_TRACE = "CREATE TABLE traced_facts (t_ms INTEGER, body BLOB)"
READ_TRACE = "SELECT t_ms, body FROM traced_facts WHERE rowid > ?"


class DateClock(UnixClock):
    def __init__(self) -> None:
        self._date = current().date

    def now_ms(self) -> int:
        return round(self._date() * 1000)


def traced(rule: Rule, db: Connection) -> Rule:
    def traced_rule(residency: Residency, now_ms: int) -> list[Fact]:
        facts = rule(residency, now_ms)
        rows = [(now_ms, orjson.dumps({"k": fact.kind, **attrs.asdict(fact)})) for fact in facts]
        db.executemany("INSERT INTO traced_facts VALUES (?, ?)", rows)
        return facts

    return traced_rule


class TracedState(StoredState):
    poll_seconds = None  # type: ignore[assignment]

    async def transact(self, rule: Rule) -> Change:
        return await super().transact(traced(rule, current().db))
