"""Checks of a scenario that involve more than one field."""

from nullspace_actors import limits, names
from nullspace_actors.actions.base import Changes
from nullspace_actors.registry import suggest
from nullspace_actors.rules.ledger import OPERATOR
from nullspace_actors.scenario.phases import resolve_phases
from nullspace_actors.scenario.question_checks import check_questions
from nullspace_actors.scenario.spec import Scenario, ScheduledCommand
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, inside
from nullspace_actors.validation.fields import Step


def check_consistency(scenario: Scenario) -> None:
    """Raises `InvalidValue`."""
    if fault := names.why_invalid(scenario.name):
        raise InvalidValue(fault, "name")
    members: dict[str, str] = {}
    for key in ("entities", "residents"):
        for index, member in enumerate(getattr(scenario, key)):
            _add_name(members, member.name, (key, index, "name"))
    if not members:
        raise InvalidValue("a scenario needs entities or residents", "entities")
    if scenario.copies * len(members) > limits.ENTITIES_IN_RUN:
        raise InvalidValue(f"a run holds at most {limits.ENTITIES_IN_RUN:,} entities over all its copies", "copies")
    _check_schedule(scenario)
    check_questions(scenario, scenario.questions)
    if scenario.counts_only_turns and not scenario.entities:
        raise InvalidValue("residents take no turns or cycles, so this would never be reached; set until.time", "until")
    if scenario.counts_only_turns and not scenario.phases and not any(each.interval_ms for each in scenario.entities):
        cause = "no entity has a heartbeat, so the residents could go on for ever without a turn; set until.time"
        raise InvalidValue(cause, "until")
    with_descendants = dict(members)
    for index, child in enumerate(scenario.descendants):
        _add_name(with_descendants, child.name, ("descendants", index, "name"))
    speakers: dict[str, str] = {}
    for index, command in sorted(enumerate(scenario.events), key=lambda pair: pair[1].at_ms):
        with inside("events", index):
            _check_scheduled(scenario, command, members, speakers)


def _check_schedule(scenario: Scenario) -> None:
    session, until, phases = scenario.session, scenario.until, resolve_phases(scenario)
    if until.rounds is not None and not phases and not scenario.environment:  # which may set its own
        raise InvalidValue("a round is one pass through `phases`, and there are none; set cycles", "until", "rounds")
    if session.turn_cost or until.is_counted:
        return
    if not phases and not session.wake_gap_ms:
        cause = "with no wake gap and no turn cost, talk could go on at one instant for ever; set until.turns"
        raise InvalidValue(cause, "session", "wake_gap")
    recurring = [phase for phase in phases if phase.rounds is None]
    if recurring and not any(phase.rules.every_ms for phase in recurring):
        cause = "with no time between cycles and no turn cost, they would go on at one instant; set until.rounds"
        raise InvalidValue(cause, "phases")


def _add_name(members: dict[str, str], name: str, path: tuple[Step, ...]) -> None:
    if fault := names.why_invalid(name):
        raise InvalidValue(fault, *path)
    if (folded := names.fold(name)) in members:
        raise InvalidValue(f"duplicate name: {quote(name)} is the same as {quote(members[folded])}", *path)
    members[folded] = name


def _check_scheduled(
    scenario: Scenario, command: ScheduledCommand, members: dict[str, str], speakers: dict[str, str]
) -> None:
    if command.say:
        if names.fold(command.say.from_) in members:
            advice = " under `from`" if command.say.from_ == OPERATOR else ""
            raise InvalidValue(
                f"{quote(command.say.from_)} is in the session; give the speaker another name{advice}", "say"
            )
        speakers[names.fold(command.say.from_)] = command.say.from_
    for name in () if scenario.enables(Changes.ENTITIES) else command.names:
        if names.fold(name) not in members and not (command.say and names.fold(name) in speakers):
            raise InvalidValue(f"unknown name {quote(name)}; {suggest(name, members.values())}", command.verb)
    if command.verb in ("pause", "resume", "add_compute") and command.names:
        for resident in scenario.residents:
            if names.fold(resident.name) == names.fold(command.names[0]):
                raise InvalidValue(f"{quote(resident.name)} is a resident, and takes stop and start only", command.verb)
    if command.add_compute and command.add_compute.to and not scenario.enables(Changes.ACCOUNTS):
        owner = names.fold(command.add_compute.to)
        if any(names.fold(entity.name) == owner and entity.compute is None for entity in scenario.entities):
            raise InvalidValue(
                f"{quote(command.add_compute.to)} has no account of its own; give it `compute`", command.verb
            )
