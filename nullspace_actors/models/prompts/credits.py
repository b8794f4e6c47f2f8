"""Whether a prompt speaks of credits. Where money is no part of the scenario, it would only urge thrift."""

from functools import lru_cache

from nullspace_actors.actions.base import Changes, can_change
from nullspace_actors.scenario.action_lists import allowed_for_founder
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.session import COMPUTE, EntityState

_MOVES_MONEY = Changes.TREASURY | Changes.ACCOUNTS | Changes.ENTITIES


def shows_balance(scenario: Scenario, entity: EntityState) -> bool:
    """Whether the scenario states the amount that this entity pays from, or lets it move money.

    If not, no balance is in its prompts, so no charge can change them.
    """
    if scenario.states_compute or entity.account != COMPUTE or entity.parent:
        return True
    return _moves_money(allowed_for_founder(scenario, entity, None))


@lru_cache(256)
def _moves_money(actions: tuple[str, ...]) -> bool:
    return can_change(actions, _MOVES_MONEY)
