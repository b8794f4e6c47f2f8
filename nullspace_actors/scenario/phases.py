"""From a scenario's `phases` and groups to the phases that a session runs."""

from collections.abc import Sequence

from nullspace_actors import names
from nullspace_actors.registry import suggest
from nullspace_actors.scenario.spec import PhaseSpec, Scenario
from nullspace_actors.state.cycles import CycleRules, Phase
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, inside


def resolve_phases(scenario: Scenario) -> tuple[Phase, ...]:
    """Raises `InvalidValue`."""
    phases: dict[str, Phase] = {}
    for index, spec in enumerate(scenario.phases):
        with inside("phases", index):
            if spec.rounds and (last := spec.rounds[-1]) > 1 and not _lists_its_rounds(scenario, index):
                raise InvalidValue(f"this could be a count or a round; list the rounds, such as [{last}]", "rounds")
            phase = _resolve(scenario, spec, f"phase-{index + 1}" if spec.name is None else spec.name)
            if phases.setdefault(names.fold(phase.name), phase) is not phase:
                raise InvalidValue(f"two phases are called {quote(phase.name)}", "name")
    return tuple(phases.values())


def _lists_its_rounds(scenario: Scenario, index: int) -> bool:
    """Whether the phase's `rounds` was written as a list, since a lone value is read as a list of one."""
    return isinstance(scenario.written["phases"][index]["rounds"], list | tuple)


def _resolve(scenario: Scenario, spec: PhaseSpec, name: str) -> Phase:
    if fault := names.why_invalid(name):
        raise InvalidValue(fault, "name")
    if spec.rounds and min(spec.rounds) < 1:
        raise InvalidValue(f"rounds count from 1, so there is no round {min(spec.rounds)}", "rounds")
    if not scenario.entities:
        raise InvalidValue("a phase needs entities; residents take no turns")
    with inside("who"):
        who = None if spec.who is None else entities_named(scenario, spec.who)
    session = scenario.session
    every_ms = session.wake_gap_ms if spec.every_ms is None else spec.every_ms
    rules = CycleRules(spec.order or session.order, spec.actions, spec.prompt or None, spec.attempts, every_ms)
    return Phase(name, rules, who, spec.cycles, spec.rounds and tuple(sorted(set(spec.rounds))))


def entities_named(scenario: Scenario, who: Sequence[str]) -> tuple[str, ...]:
    """The entities that these names and groups stand for, each once, in the order of `who` and then of `entities`.

    Raises `InvalidValue`.
    """
    if not who:
        raise InvalidValue("this names nobody; give names or groups, or leave it out for everyone")
    members: dict[str, list[str]] = {}
    for entity in scenario.entities:
        for label in (entity.name, *entity.group):
            members.setdefault(names.fold(label), []).append(entity.name)
    chosen: list[str] = []
    for index, label in enumerate(who):
        if names.fold(label) not in members:
            raise InvalidValue(_why_unknown(scenario, label), index)
        chosen += members[names.fold(label)]
    return tuple(dict.fromkeys(chosen))


def _why_unknown(scenario: Scenario, label: str) -> str:
    if any(names.fold(resident.name) == names.fold(label) for resident in scenario.residents):
        return f"{quote(label)} is a resident, and takes no turns"
    groups = [group for entity in scenario.entities for group in entity.group]
    return f"unknown name or group {quote(label)}; {suggest(label, dict.fromkeys([*groups, *scenario.entity_specs]))}"
