"""Buying compute from the treasury, and giving it to another entity."""

from attrs import frozen

from nullspace_actors import limits
from nullspace_actors.actions.base import Acting, Action, Changes, OptionalAction, ScenarioRules, action
from nullspace_actors.history.economy import AccountOpened, Bought, Purchases
from nullspace_actors.history.effects import Paid
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.rules.ledger import own_account
from nullspace_actors.state.session import COMPUTE, TREASURY, EntityState, SessionState
from nullspace_actors.units import Credits, quote
from nullspace_actors.validation import setting


@action
@frozen(kw_only=True)
class BuyCompute(Action):
    """Ask the treasury for credits to pay for your turns. Its policy may refuse."""

    kind = "buy_compute"
    changes = Changes.TREASURY
    amount: Credits = setting("How many credits.", least=1, most=limits.CREDITS)

    @classmethod
    def allowed(cls, scenario: ScenarioRules, entity: EntityState) -> bool:
        return scenario.session.control == "entity"

    @classmethod
    def can_succeed(cls, scenario: ScenarioRules, state: SessionState, entity: EntityState) -> bool:
        return state.balances[TREASURY] > scenario.session.treasury_policy.reserve

    def perform(self, acting: Acting) -> Outcome:
        policy, earlier = acting.scenario.session.treasury_policy, acting.state.part(Purchases).latest
        if refusal_reason := policy.refusal_reason(self.amount, acting.available(TREASURY), earlier, acting.now_ms):
            return Refusal(f"the purchase of {self.amount} credits was refused: {refusal_reason}")
        return (Bought(self.amount, counts_for_day=policy.max_per_day is not None),)


@action
@frozen(kw_only=True)
class Fund(OptionalAction):
    """Give some of your credits to another entity. They revive it if it is dormant."""

    kind = "fund"
    changes = Changes.ACCOUNTS
    to: str = setting("Its name.")
    amount: Credits = setting("How many credits.", least=1, most=limits.CREDITS)

    @classmethod
    def can_succeed(cls, scenario: ScenarioRules, state: SessionState, entity: EntityState) -> bool:
        return len(state.entities) > 1

    def perform(self, acting: Acting) -> Outcome:
        giver, recipient = acting.entity, acting.state.entities.get(acting.state.find(self.to) or "")
        if recipient is None:
            return Refusal(f"unknown entity {quote(self.to)}")
        if recipient is giver:
            return Refusal("you cannot fund yourself")
        gift = Paid(giver.account, own_account(recipient.name), self.amount, "gift")
        opening = (AccountOpened(recipient.name),) if recipient.account == COMPUTE else ()
        return acting.shortfall(self.amount) or (*opening, gift)
