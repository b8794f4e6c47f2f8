"""The tables of purchases and descendants."""

from collections.abc import Iterable, Iterator

from attrs import frozen

from nullspace_actors.history.base import Event
from nullspace_actors.history.economy import Bought, Spawned
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.state.rows import Timed
from nullspace_actors.state.session import SessionState
from nullspace_actors.tables.base import TABLES, Table
from nullspace_actors.units import Credits, Millis


@frozen
class Purchase(Timed):
    """An entity's request to buy compute from the treasury. A row of the table `purchases`."""

    t_ms: Millis
    entity: str
    granted: bool
    amount: Credits  # that left the treasury
    reason: str


@frozen
class Birth(Timed):
    """The spawning of a descendant. A row of the table `lineage`."""

    t_ms: Millis
    name: str
    parent: str
    depth: int
    directive: str
    compute: Credits
    inherit_memory: bool


def _purchases(event: Event, state: SessionState) -> Iterable[Purchase]:
    if not isinstance(event, TurnEnded) or event.action != "buy_compute":
        return ()
    amount = sum(each.amount for each in event.effects if isinstance(each, Bought))
    return [Purchase(event.t_ms, event.entity, amount > 0, amount, event.reason or "within the treasury's policy")]


def _births(event: Event, state: SessionState) -> Iterator[Birth]:
    for child in getattr(event, "effects", ()):
        if isinstance(child, Spawned):
            ancestors = state.ancestry(child.name)[1:]
            given = child.directive, child.compute, child.inherit_memory
            yield Birth(event.t_ms, child.name, ancestors[0], len(ancestors), *given)


TABLES.entries.update(purchases=Table(Purchase, derive=_purchases), lineage=Table(Birth, derive=_births))
