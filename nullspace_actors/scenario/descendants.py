"""What drives an entity that the scenario does not list, because it was spawned."""

import attrs

from nullspace_actors import names
from nullspace_actors.scenario.spec import EntitySpec, Scenario
from nullspace_actors.state.session import SessionState


def inherited_spec(scenario: Scenario, state: SessionState, name: str) -> EntitySpec:
    """A spawned entity's spec: its parent's model, or else its script in the scenario, or else its parent's mind."""
    *descent, founder = state.ancestry(name)
    spec = scenario.entity_specs[founder]
    scripts = {} if spec.model else {names.fold(each.name): each for each in scenario.descendants}
    for child in reversed(descent):
        spec = attrs.evolve(spec, name=child, directive=state.entities[child].directive, script=None)
        if given := scripts.get(names.fold(child)):
            spec = attrs.evolve(spec, mind=None, script=given.script, repeat=given.repeat)
    return spec
