"""A stand-alone resident's real state adapter, on the simulated date.

The store keeps no log of such a resident, so each fact is also written to a trace, in the same transaction.
"""

import attrs
import orjson

from nullspace.testing.simulator.simulation import current
from nullspace_actors.residency.facts import Fact
from nullspace_actors.residency.state import Residency
from nullspace_actors.residents.state import Change, Rule, UnixClock
from stores.residents.state import StoredState


class DateClock(UnixClock):
    def __init__(self) -> None:
        self._date = current().date

    def now_ms(self) -> int:
        return round(self._date() * 1000)


def traced(rule: Rule) -> Rule:
    def traced_rule(residency: Residency, now_ms: int) -> list[Fact]:
        facts = rule(residency, now_ms)
        current().db.trace_facts(now_ms, [orjson.dumps({"k": fact.kind, **attrs.asdict(fact)}) for fact in facts])
        return facts

    return traced_rule


class TracedState(StoredState):
    poll_seconds = None  # type: ignore[assignment]

    async def transact(self, rule: Rule) -> Change:
        return await super().transact(traced(rule))
