"""What `nullspace check` warns of: things that a scenario may say, but that were probably not meant."""

from collections.abc import Collection, Iterator

from nullspace_actors import names
from nullspace_actors.actions.base import Changes
from nullspace_actors.actions.env_act import move_types_of
from nullspace_actors.actions.parsing import parse_text
from nullspace_actors.actions.speak import Speak
from nullspace_actors.actions.tidying import read_action
from nullspace_actors.history.outcomes import Refusal
from nullspace_actors.residency.decisions import check_decision
from nullspace_actors.residency.results import Refused
from nullspace_actors.scenario.action_lists import allowed_actions
from nullspace_actors.scenario.opening import opening_state
from nullspace_actors.scenario.question_checks import question_warnings
from nullspace_actors.scenario.residents import ResidentSpec, ScriptedDecision
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.session import SessionState
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue


def scenario_warnings(scenario: Scenario) -> Iterator[InvalidValue]:
    """Scripted turns that will be rejected, and entities, phases and events whose time never comes."""
    state = opening_state(scenario, scenario.name)
    known = {*state.known, *scenario.speakers}
    move_types = move_types_of(scenario)
    for index, entity in enumerate(scenario.entities):
        allowed = allowed_actions(scenario, state, state.entities[entity.name])
        for place, step in enumerate(entity.script or ()):
            if step.crashes:
                continue
            parsed, _ = read_action(step.text, allowed, lambda name: names.fold(name) in known, move_types=move_types)
            if isinstance(parsed, Refusal) and isinstance(parse_text(step.text), Refusal):
                continue  # text that is no JSON was written so on purpose
            if isinstance(parsed, Speak) and not scenario.enables(Changes.ENTITIES):
                strangers = [name for name in parsed.to if names.fold(name) not in known]
                parsed = Refusal(f"unknown recipient {quote(strangers[0])}") if strangers else parsed
            if isinstance(parsed, Refusal):
                yield InvalidValue(f"this turn will be rejected: {parsed.reason}", "entities", index, "script", place)
    yield from _phase_warnings(scenario, state)
    if _nobody_is_woken(scenario):
        advice = "give one a `first_turn`, or add `events` that say something"
        yield InvalidValue(f"all have `heartbeat: never`, and nothing in a run wakes them; {advice}", "entities")
    yield from question_warnings(scenario)
    yield from _resident_warnings(scenario.residents, known)
    for index, command in enumerate(scenario.events):
        if scenario.until.time_ms is not None and command.at_ms > scenario.until.time_ms:
            yield InvalidValue("the session ends before this, unless work is still under way", "events", index)


def _nobody_is_woken(scenario: Scenario) -> bool:
    others_may_wake = scenario.phases or scenario.residents or scenario.environment or scenario.speakers
    if others_may_wake or scenario.until.forever:
        return False
    return all(entity.first_due_ms is None for entity in scenario.entities)


def _phase_warnings(scenario: Scenario, state: SessionState) -> Iterator[InvalidValue]:
    in_a_phase = {member.name for phase in state.phases for member in state.members_of(phase)}
    for index, entity in enumerate(scenario.entities if state.phases else ()):
        if entity.name not in in_a_phase:
            yield InvalidValue(f"{quote(entity.name)} is in no phase, so it takes no turns", "entities", index)
    for index, phase in enumerate(state.phases):
        if phase.rounds and scenario.until.rounds is not None and phase.rounds[0] > scenario.until.rounds:
            yield InvalidValue("the session ends before any of these rounds", "phases", index, "rounds")


def _resident_warnings(residents: Collection[ResidentSpec], known: Collection[str]) -> Iterator[InvalidValue]:
    for index, resident in enumerate(residents):
        script = resident.script or ()
        for place, line in enumerate(script):
            if fault := _fault_in(line, known):
                yield InvalidValue(f"this will block the resident: {fault}", "residents", index, "script", place)
        lets_time_pass = any(line.takes_ms or line.answer.get("kind") == "wait" for line in script)
        if script and resident.repeat and not lets_time_pass:
            cause = "this script never waits and takes no time, so it repeats at one instant until it is blocked"
            yield InvalidValue(cause, "residents", index, "repeat")


def _fault_in(line: ScriptedDecision, known: Collection[str]) -> str | None:
    if line.crash is not None:
        return None
    try:
        check_decision(line.answer, 0)
    except Refused as refusal:
        return refusal.result.detail
    recipients = line.answer.get("step", {}).get("publish", {}).get("to", ())
    strangers = [name for name in recipients if names.fold(name) not in known]
    return f"unknown recipient {quote(strangers[0])}" if strangers else None
