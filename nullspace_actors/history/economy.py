"""What purchases, gifts and births leave in the log. Every credit that they move goes through the ledger."""

from typing import ClassVar

from attrs import Factory, define, frozen

from nullspace_actors.history.base import Effect, Event, recorded
from nullspace_actors.history.effects import Joined
from nullspace_actors.rules import ledger
from nullspace_actors.rules.treasury import DAY_MS, Purchase
from nullspace_actors.state.rows import Happening
from nullspace_actors.state.session import COMPUTE, TREASURY, SessionState


@define
class Purchases:
    stored_as: ClassVar[str] = "Purchases"
    latest: list[Purchase] = Factory(list)


@recorded
@frozen
class Bought(Effect):
    kind = "bought"
    amount: int
    counts_for_day: bool = False  # without a daily limit, only the last purchase need be kept

    def apply(self, state: SessionState, actor: str) -> None:
        latest = state.part(Purchases).latest
        while latest and not (self.counts_for_day and latest[0][0] > state.now_ms - DAY_MS):
            del latest[0]
        latest.append((state.now_ms, self.amount))
        ledger.deposit(state, TREASURY, state.entities[actor].account, self.amount, "purchase")

    def recollection(self) -> str:
        return f"I bought {self.amount} credits from the treasury."


@recorded
@frozen
class AccountOpened(Effect):
    """Gives an account of its own to an entity that is funded while it pays from the session's compute."""

    kind = "account_opened"
    name: str

    def apply(self, state: SessionState, actor: str) -> None:
        entity = state.entities[self.name]
        entity.account, entity.lives_on_gift = ledger.own_account(self.name), True


@recorded
@frozen
class GiftSpent(Event):
    """Returns an entity to the session's compute, or a gift of one credit would leave it dormant for good."""

    kind = "gift_spent"
    entity: str

    def apply(self, state: SessionState) -> None:
        entity = state.entities[self.entity]
        account, entity.account, entity.lives_on_gift = entity.account, COMPUTE, False
        ledger.deposit(state, account, COMPUTE, state.balances[account], "rest of a gift")
        state.report(Happening(self.t_ms, "gift_spent", self.entity, detail="it pays from the session's compute again"))


@recorded
@frozen
class Spawned(Effect):
    kind = "spawned"
    name: str
    directive: str
    compute: int
    inherit_memory: bool = False

    def apply(self, state: SessionState, actor: str) -> None:
        parent = state.entities[actor]
        Joined(self.name, parent.heartbeat_ms, self.directive, state.wake_gap_ms, own_account=True).apply(state, actor)
        child = state.entities[self.name]
        child.parent = actor
        if self.inherit_memory:
            child.notes, child.inbox, child.mind_state = parent.notes, list(parent.inbox), parent.mind_state
            if heard := state.hearing.private_heard.get(actor):
                state.hearing.private_heard[self.name] = heard
        ledger.deposit(state, parent.account, child.account, self.compute, "birth")

    def recollection(self) -> str:
        return f"I spawned {self.name} and gave it {self.compute} credits."


@recorded
@frozen
class SpawningEnabled(Effect):
    """Tells a reader of the log, at its start, that memories may be inherited later and have to be kept at hand."""

    kind = "spawning_enabled"

    def apply(self, state: SessionState, actor: str) -> None:
        pass
