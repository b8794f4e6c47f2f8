"""What a scenario may say. These classes are the reader's rules, the editor's schema and the stored form."""

from collections.abc import Iterator
from typing import Any, ClassVar

from attrs import field, frozen

from nullspace_actors import limits, names
from nullspace_actors.actions.base import Changes, can_change
from nullspace_actors.environments.spec import EnvironmentSpec
from nullspace_actors.rules.settings import SessionSpec
from nullspace_actors.scenario.commands import Command
from nullspace_actors.scenario.document import Document
from nullspace_actors.scenario.expectations import Expectation
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.scenario.residents import ResidentSpec
from nullspace_actors.scenario.script import ScriptStep
from nullspace_actors.scenario.templates.template import Template
from nullspace_actors.units import Credits, Millis
from nullspace_actors.validation import InvalidValue, Raw, setting
from nullspace_actors.validation.fields import require_at_most_one
from nullspace_actors.validation.strict import is_null
from nullspace_actors.web.small import SmallWeb


@frozen(kw_only=True)
class Until:
    shorthand: ClassVar[str] = "time"
    time_ms: Millis | None = setting("No turn starts at or after this time.", None)
    cycles: int | None = setting("The number of cycles in each session.", None, least=0)
    turns: int | None = setting("The number of turns in each session.", None, least=0)
    forever: bool = setting("No limit: the session lasts as long as anything can happen in it.", False)

    def __attrs_post_init__(self) -> None:
        if self.forever == any(limit is not None for limit in (self.time_ms, self.cycles, self.turns)):
            raise InvalidValue("give at least one of time, cycles and turns, or else forever alone")


@frozen(kw_only=True)
class MindSpec:
    shorthand: ClassVar[str] = "name"
    name: str = setting("A shipped mind, or one that a plug-in registers.")
    options: dict[str, Raw] = setting("Keyword arguments for the mind.", factory=dict)


@frozen(kw_only=True)
class EntitySpec:
    name: str = setting("Unique in the session, ignoring case.")
    directive: str = setting("Its private objective.", "", most=limits.TEXT_CHARS)
    heartbeat_ms: Millis = setting("The base interval between its turns.", 30_000, least=1)
    first_turn_ms: Millis = setting("When its first turn is due.", 0)
    compute: Credits | None = setting("Gives it an account of its own, with this much, to pay from.", None)
    script: tuple[ScriptStep, ...] | None = setting("One step a turn. A finished script waits.", None)
    repeat: bool = setting("Loops the script.", False)
    mind: MindSpec | None = setting("A rule-based mind, in place of a script.", None)
    model: ModelSpec | None = setting("A language model, as provider/name, in place of a script.", None)

    def __attrs_post_init__(self) -> None:
        require_at_most_one(self, "script", "mind", "model")


@frozen(kw_only=True)
class DescendantSpec:
    name: str = setting("The name under which it may be spawned.")
    script: tuple[ScriptStep, ...] = setting("One step a turn, from its birth.")
    repeat: bool = setting("Loops the script.", False)


@frozen(kw_only=True)
class ScheduledCommand(Command):
    at_ms: Millis = setting("When the operator does it. It comes before any turn of that instant.")


@frozen(kw_only=True)
class Scenario:
    """A checked scenario: who takes part, with what money, until when, and what is expected."""

    name: str = setting("The session's name. The default is the file's stem.", "scenario")
    description: str = setting("What the scenario is for. It has no effect on the run.", "")
    seed: int = setting("With the session's name, the source of all randomness.", 0)
    copies: int = setting("Above 1, runs sessions NAME-1, NAME-2 and so on.", 1, least=1, most=limits.COPIES)
    parameters: dict[str, Raw] = setting("Values, by name, that $name stands for and --set replaces.", factory=dict)
    grid: dict[str, Raw] = setting("For `sweep`: the values to try, for each parameter or key named.", factory=dict)
    until: Until = setting("When each session ends: at the first limit that it reaches.")
    session: SessionSpec = setting("Money and rules for the whole session.", SessionSpec())
    entities: tuple[EntitySpec, ...] = setting("Those who take turns.", (), most=limits.ENTITIES)
    residents: tuple[ResidentSpec, ...] = setting("Those whom no clock drives.", (), most=limits.ENTITIES)
    descendants: tuple[DescendantSpec, ...] = setting("Scripts for entities that may be spawned.", ())
    environment: EnvironmentSpec | None = setting("The world or game that the entities act in.", None)
    web: SmallWeb | None = setting("What `browse` and `search` read, in place of the real web.", None)
    events: tuple[ScheduledCommand, ...] = setting("What the operator does, and when.", ())
    expect: tuple[Expectation, ...] = setting("Assertions on each finished session.", ())

    written: dict[str, Any] = field(factory=dict, repr=False, metadata={"hidden": True})  # the data that was read
    document: Document | None = field(default=None, repr=False, eq=False, metadata={"hidden": True})
    template: Template | None = field(default=None, repr=False, eq=False, metadata={"hidden": True})

    @property
    def session_names(self) -> list[str]:
        return [self.name] if self.copies == 1 else [f"{self.name}-{n}" for n in range(1, self.copies + 1)]

    @property
    def states_compute(self) -> bool:
        session = self.written.get("session")
        return isinstance(session, dict) and not is_null(session.get("compute"))

    @property
    def is_topped_up(self) -> bool:
        """Whether, in virtual time, the operator covers what the session's compute cannot.

        With no other end, the default compute is left to end the session.
        """
        return not self.states_compute and not self.until.forever

    @property
    def speakers(self) -> set[str]:
        """The folded names of the people who speak in its `events`."""
        return {names.fold(command.say.from_) for command in self.events if command.say}

    def enables(self, what: Changes) -> bool:
        """Whether the session enables an action that changes that."""
        return can_change(self.session.enable, what)

    def models(self) -> Iterator[tuple[str, int, ModelSpec]]:
        """Each model that it names, with the key and the index under which it stands."""
        yield from (("entities", index, each.model) for index, each in enumerate(self.entities) if each.model)
        yield from (("residents", index, each.model) for index, each in enumerate(self.residents) if each.model)

    @property
    def counts_only_turns(self) -> bool:
        """Whether a resident may go on for ever while `until` counts only what entities do."""
        unbounded = self.until.time_ms is None and not self.until.forever
        return unbounded and any(each.repeat or not each.is_scripted for each in self.residents)

    def locate(self, error: InvalidValue) -> str:
        """The complaint, with its file and line if the scenario came from a file."""
        return self.document.locate(error) if self.document else str(error)
