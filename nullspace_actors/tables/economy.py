"""The tables of purchases and descendants."""

from collections.abc import Iterable, Iterator
from typing import Any

from attrs import frozen

from nullspace_actors.history.base import Event
from nullspace_actors.history.economy import Bought, Spawned
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.state.rows import Timed
from nullspace_actors.state.session import SessionState
from nullspace_actors.tables.base import Table, table
from nullspace_actors.units import Credits, Millis


@frozen
class Proposal(Timed):
    t_ms: Millis
    entity: str
    granted: bool
    amount: Credits  # that left the treasury
    reason: str


@frozen
class Birth(Timed):
    t_ms: Millis
    name: str
    parent: str
    depth: int
    directive: str
    compute: Credits
    inherit_memory: bool


@table("purchases")
class Proposals(Table):
    row = Proposal

    def feed(self, event: Event, rows: list[Any], state: SessionState) -> Iterable[Proposal]:
        if not isinstance(event, TurnEnded) or event.action != "buy_compute":
            return ()
        amount = sum(each.amount for each in event.effects if isinstance(each, Bought))
        return [Proposal(event.t_ms, event.entity, amount > 0, amount, event.reason or "within the treasury's policy")]


@table("lineage")
class Lineage(Table):
    row = Birth

    def feed(self, event: Event, rows: list[Any], state: SessionState) -> Iterator[Birth]:
        for child in getattr(event, "effects", ()):
            if isinstance(child, Spawned):
                ancestors = state.ancestry(child.name)[1:]
                given = child.directive, child.compute, child.inherit_memory
                yield Birth(event.t_ms, child.name, ancestors[0], len(ancestors), *given)
