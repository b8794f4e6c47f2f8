"""Whose observation a turn can change, before it is known what the entity will do, and once it is. All is pure."""

from collections.abc import Sequence

from attrs import evolve

from nullspace_actors.actions.base import ACTIONS, Acting, Changes, OutsideRequest
from nullspace_actors.actions.speak import Speak
from nullspace_actors.history.effects import Said
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.minds.observation import Observation, observe
from nullspace_actors.minds.protocol import Reply
from nullspace_actors.models.prompts.credits import shows_balance
from nullspace_actors.scenario.action_lists import allowed_actions
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.sessions import replies
from nullspace_actors.state.rows import Message
from nullspace_actors.state.session import COMPUTE, EntityState, SessionState

_AFFECTS_SOME = Changes.MESSAGES | Changes.OWN_VIEW | Changes.GAME


def affected_by_turn(scenario: Scenario, state: SessionState, entity: EntityState) -> set[str] | None:
    """Those who may observe something else after the entity's next turn. None means anyone.

    It leaves out the turn's charge, and the end of a sealed round. An environment tells players something only in
    a move, which `affected_by_move` covers, at the end of a sealed round, or between cycles.
    """
    if state.cycle_start:
        return set()
    changes = Changes.NOTHING
    for kind in allowed_actions(scenario, state, entity):
        changes |= ACTIONS.get(kind).changes
    if changes not in _AFFECTS_SOME:
        return None
    environment = scenario.environment and scenario.environment.in_session
    affected: set[str] = set()
    if Changes.MESSAGES in changes:
        # Speech may also end the session, or wake a resident, which acts before the next turn.
        if not environment or scenario.closing_phrase or scenario.residents:
            return None
        if (hearers := environment.hearers(state, entity.name)) is None:
            return None
        affected |= hearers
    if Changes.GAME in changes and environment:
        if (players := environment.affected_by_move(state, entity)) is None:
            return None
        affected.update(players)
    return affected


def sees_every_charge(scenario: Scenario, state: SessionState, entity: EntityState) -> bool:
    """Whether its prompt shows a balance that every earlier turn of the cycle changes."""
    return state.cycle_start is None and entity.account == COMPUTE and shows_balance(scenario, entity)


def taking_time(scenario: Scenario) -> set[str]:
    """The scripted entities whose turns may move the clock, which everyone observes."""
    return {each.name for each in scenario.entities if any(step.takes_ms for step in each.script or ())}


def foreseen_speech(scenario: Scenario, state: SessionState, entity: EntityState, reply: Reply) -> list[Said] | None:
    """What others will hear once this reply is committed. None if they have to wait for that to know."""
    action, _ = replies.choose(reply, allowed_actions(scenario, state, entity), scenario, state, entity.name)
    outcome: Outcome | OutsideRequest
    if isinstance(action, Refusal):
        outcome = action
    elif isinstance(action, Speak):  # the message that it answers may not be committed yet
        outcome = evolve(action, reply_to=None).perform(Acting(scenario, state, entity, state.now_ms, ()))
    elif not action.changes or (action.changes == Changes.GAME and state.environment["asked"]):
        outcome = action.perform(Acting(scenario, state, entity, state.now_ms, ()))
    else:
        return None
    if not isinstance(outcome, tuple):
        is_tried_again = state.open_cycle is not None and state.open_cycle.rules.attempts > 1
        return None if is_tried_again else []
    reply_to = action.reply_to if isinstance(action, Speak) else None
    return [evolve(said, reply_to=reply_to) for said in outcome if isinstance(said, Said)]


def observe_ahead(
    scenario: Scenario, state: SessionState, entity: EntityState, now_ms: int, foreseen: Sequence[Message]
) -> Observation:
    """What the entity will observe once the foreseen messages, which only some hear, have been committed."""
    if not foreseen:
        return observe(state, entity, now_ms, scenario)
    hearing = evolve(entity, inbox=[*entity.inbox, *foreseen][-state.window :])
    observation = observe(state, hearing, now_ms, scenario)
    return evolve(observation, heard=observation.heard + len(foreseen))
