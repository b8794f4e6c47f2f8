"""What a fork may change, and the events and scenario that carry the change."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from nullspace_actors import limits
from nullspace_actors.errors import BadInput
from nullspace_actors.history.base import Event
from nullspace_actors.history.forks import DirectiveReplaced, MindReplaced, Reseeded, ScheduleReplaced
from nullspace_actors.registry import suggest
from nullspace_actors.scenario.commands import Command, event_for
from nullspace_actors.scenario.loading import read_scenario
from nullspace_actors.scenario.opening import opening_event
from nullspace_actors.scenario.phases import resolve_phases
from nullspace_actors.scenario.spec import EntitySpec, Scenario
from nullspace_actors.scenario.spelling import spell_value
from nullspace_actors.scenario.templates.assignments import assign
from nullspace_actors.state.session import SessionState
from nullspace_actors.units import quote
from nullspace_actors.validation import inside, read_written, setting

_FIXED_KEYS = ("name", "copies", "parameters", "cases", "case")


@attrs.frozen(kw_only=True)
class ForkChange:
    seed: int | None = None
    directives: Mapping[str, str] = attrs.Factory(dict)
    say: str | None = None
    to: Sequence[str] = ()
    values: Mapping[str, Any] = attrs.Factory(dict)  # keys of the scenario, by their paths

    def flags(self) -> list[str]:
        """The command-line flags that give this change."""
        pairs = [("--seed", self.seed), ("--say", self.say), *(("--to", name) for name in self.to)]
        pairs += [("--directive", f"{name}={text}") for name, text in self.directives.items()]
        pairs += [("--set", f"{key}={spell_value(value)}") for key, value in self.values.items()]
        return [str(word) for pair in pairs if pair[1] is not None for word in pair]


@attrs.frozen
class _Directive:
    text: str = setting("An entity's private objective.", most=limits.TEXT_CHARS)


def changed_scenario(scenario: Scenario, change: ForkChange, state: SessionState) -> Scenario:
    """The fork's scenario. The expectations are left out, as they describe the parent."""
    written = {key: value for key, value in scenario.written.items() if key not in ("expect", "grid")}
    changed = read_scenario(written)
    for key, value in change.values.items():
        if key.startswith("until.") and changed.until.forever:
            written = written | {"until": {}}
        if key in scenario.parameters and "." not in key and key != "seed":
            advice = "name the key that it fills, such as entities.NAME.directive"
            raise BadInput(f"the parameter {quote(key)} was filled in when the session began; {advice}")
        changed = read_scenario(written := assign(Scenario, written, key, value))
        if key.partition(".")[0] in _FIXED_KEYS or not _opens_alike(scenario, changed):
            raise BadInput(f"{quote(key)} is part of how the session began, so a fork cannot change it; sweep over it")
    before, after = (sorted(each.events, key=lambda command: command.at_ms) for each in (scenario, changed))
    done = state.scheduled_done
    moved = [command for command in after[done:] if command not in before[done:]]
    if before[:done] != after[:done] or any(command.at_ms < state.now_ms for command in moved):
        raise BadInput("a fork cannot change the events that came before it")
    return changed


def change_events(change: ForkChange, before: Scenario, after: Scenario, state: SessionState) -> Iterator[Event]:
    """The events that carry the change. Each must be applied to the state before the next is drawn."""
    now_ms = state.now_ms
    if change.seed is not None or "seed" in change.values:
        with inside("seed"):
            seed = after.seed if change.seed is None else read_written(int, change.seed)
        if seed != state.seed:
            yield Reseeded(now_ms, seed)
    order, phases = after.session.order, state.phases if state.environment_sets_phases else resolve_phases(after)
    if (order, phases) != (state.order, state.phases):
        yield ScheduleReplaced(now_ms, order, phases)
    directives = dict(change.directives)
    for old, new in zip(before.entities, after.entities, strict=True):
        if new.directive != old.directive:
            directives.setdefault(new.name, new.directive)
        if (new.script, new.repeat, new.mind, new.model) != (old.script, old.repeat, old.mind, old.model):
            is_same_kind = bool(old.model and new.model) or _mind_of(old) == _mind_of(new)
            yield MindReplaced(now_ms, new.name, _mind_of(new), is_same_kind)
    for name, text in directives.items():
        if (entity := state.find(name)) is None or entity not in state.entities:
            raise BadInput(f"unknown entity {quote(name)}; {suggest(name, state.entities)}")
        yield DirectiveReplaced(now_ms, entity, read_written(_Directive, {"text": text}).text)
    if change.to and change.say is None:
        raise BadInput("there are recipients, but nothing to say to them")
    if change.say is not None:
        command = read_written(Command, {"say": {"text": change.say, "to": change.to}})
        yield from filter(None, [event_for(command, state, after.session, now_ms)])


def _mind_of(spec: EntitySpec) -> str:
    return spec.model.name if spec.model else spec.mind.name if spec.mind else "a script"


def _opens_alike(before: Scenario, after: Scenario) -> bool:
    """Whether both open a session alike, apart from what has an event of its own. Phases must keep their names."""

    def opening(scenario: Scenario) -> tuple[Event, list[str]]:
        entities = tuple(attrs.evolve(entity, directive="") for entity in scenario.entities)
        session = attrs.evolve(scenario.session, order="shuffled")
        plain = attrs.evolve(scenario, seed=0, entities=entities, session=session, phases=())
        return opening_event(plain, ""), [phase.name for phase in resolve_phases(scenario)]

    return opening(before) == opening(after)
