"""What an entity is allowed to choose, and what it is offered.

An action is allowed if it is in each list that applies: the session's, the entity's and the phase's. A reply is read
against those. A model is offered the ones among them that can succeed now.
"""

from nullspace_actors.actions.base import ACTIONS, Changes, OptionalAction
from nullspace_actors.environments.referee import EnvironmentView
from nullspace_actors.registry import suggest
from nullspace_actors.rules.schedule import IDLE_ACTIONS
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.session import EntityState, SessionState
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, inside

_NOT_FOR_MODELS_IN_GAMES = ("read_artifact", "rest", "write_artifact")
_WHAT_IT_NEEDS = {"env_act": "an `environment`", "buy_compute": "`session.control: entity`"}


def allowed_actions(scenario: Scenario, state: SessionState, entity: EntityState) -> tuple[str, ...]:
    """Those against which its reply is read, in the open cycle."""
    phase_actions = state.open_cycle.rules.actions if state.open_cycle else None
    if entity.parent is not None:
        return allowed_in_phase(scenario, entity, state.founder_of(entity), phase_actions)
    return allowed_for_founder(scenario, entity, phase_actions)


def allowed_for_founder(
    scenario: Scenario, entity: EntityState, phase_actions: tuple[str, ...] | None
) -> tuple[str, ...]:
    """Those of an entity that the session started with, which are worked out once."""
    key = entity.name, phase_actions
    if (allowed := scenario.allowed_cache.get(key)) is None:
        allowed = scenario.allowed_cache[key] = allowed_in_phase(scenario, entity, entity.name, phase_actions)
    return allowed


def allowed_in_phase(
    scenario: Scenario, entity: EntityState, founder: str, phase_actions: tuple[str, ...] | None
) -> tuple[str, ...]:
    """A descendant has the list of its first ancestor, the `founder`."""
    spec = scenario.entity_specs[founder]
    lists = [each for each in (scenario.session.actions, spec.actions, phase_actions) if each is not None]
    kinds = {kind for kind, cls in ACTIONS.entries.items() if cls.allowed(scenario, entity)}.intersection(*lists)
    if spec.model and scenario.environment and not lists:
        kinds.difference_update(_NOT_FOR_MODELS_IN_GAMES)
    return tuple(sorted(kinds))


def offered_actions(
    scenario: Scenario, state: SessionState, entity: EntityState, view: EnvironmentView | None
) -> tuple[str, ...]:
    """Those that it is shown, in the state that it observes. With none, the turn is a wait and no mind is asked."""
    kinds = allowed_actions(scenario, state, entity)
    if view and not view.moves:
        kinds = tuple(kind for kind in kinds if not ACTIONS.get(kind).changes & Changes.GAME)
    if scenario.entity_specs[state.founder_of(entity)].model is None:
        return kinds
    kinds = tuple(kind for kind in kinds if ACTIONS.get(kind).can_succeed(scenario, state, entity))
    not_idle = tuple(kind for kind in kinds if kind not in IDLE_ACTIONS)
    round_waits_for_it = "env_act" in kinds and state.environment["asked"]
    return not_idle if round_waits_for_it or not not_idle else kinds


def check_action_lists(scenario: Scenario, state: SessionState) -> None:
    """Checks each `actions` against the actions that this process knows. The state is a session's first.

    Raises `InvalidValue`.
    """
    if not scenario.entities:
        return
    anyone = state.entities[scenario.entities[0].name]
    with inside("session", "actions"):
        _check_list(scenario, anyone, scenario.session.actions)
    for index, spec in enumerate(scenario.entities):
        with inside("entities", index, "actions"):
            _check_list(scenario, state.entities[spec.name], spec.actions)
    for index, phase in enumerate(state.phases):
        with inside("phases", index, "actions"):
            _check_list(scenario, anyone, phase.rules.actions)
            for member in state.members_of(phase):
                if not allowed_in_phase(scenario, member, member.name, phase.rules.actions):
                    raise InvalidValue(f"none of these is among the `actions` of {quote(member.name)}")


def _check_list(scenario: Scenario, entity: EntityState, kinds: tuple[str, ...] | None) -> None:
    for index, kind in enumerate(kinds or ()):
        if kind not in ACTIONS.entries:
            raise InvalidValue(f"unknown action {quote(kind)}; {suggest(kind, ACTIONS.entries)}", index)
        if advice := _how_to_allow(scenario, entity, kind):
            raise InvalidValue(f"the session does not allow {quote(kind)}; {advice}", index)


def _how_to_allow(scenario: Scenario, entity: EntityState, kind: str) -> str | None:
    listed, cls = scenario.session.actions, ACTIONS.get(kind)
    if listed is not None and kind not in listed:
        return "add it to `session.actions`"
    if cls.allowed(scenario, entity):
        return None
    if issubclass(cls, OptionalAction):
        return "add it to `session.enable`"
    return f"it needs {_WHAT_IT_NEEDS.get(kind, 'something that this scenario lacks')}"
