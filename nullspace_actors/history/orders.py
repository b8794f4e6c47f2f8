"""The stops, pauses and caps that the operator has ordered from outside. No scheduled command may undo them."""

from typing import ClassVar

from attrs import Factory, define, frozen

from nullspace_actors.history.base import Event, recorded
from nullspace_actors.state.session import Caps, SessionState, Switch

WHOLE_SESSION = ""


@define
class Orders:
    stored_as: ClassVar[str] = "Orders"
    switches: dict[str, Switch] = Factory(dict)  # by the name of an entity or resident, or `WHOLE_SESSION`
    caps: Caps = Caps()


def orders_of(state: SessionState) -> Orders:
    return state.part(Orders) if Orders.stored_as in state.parts else Orders()


@recorded
@frozen
class OrdersChanged(Event):
    """The orders that stand from now on. What a command did to the session is an event of its own."""

    kind = "orders"
    historic = False
    orders: Orders

    def apply(self, state: SessionState) -> None:
        state.parts[Orders.stored_as] = self.orders
