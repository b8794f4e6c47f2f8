"""What a scenario may say. These classes are the reader's rules, the editor's schema and the stored form."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal

from attrs import Factory, field, frozen

from nullspace_actors import limits, names
from nullspace_actors.actions.base import Changes, can_change
from nullspace_actors.environments.spec import EnvironmentSpec
from nullspace_actors.rules.settings import SessionSpec
from nullspace_actors.scenario.commands import Command
from nullspace_actors.scenario.document import Document
from nullspace_actors.scenario.expectations import Expectation
from nullspace_actors.scenario.minds import MindSpec
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.scenario.questions import QuestionSpec
from nullspace_actors.scenario.residents import ResidentSpec
from nullspace_actors.scenario.script import ScriptStep
from nullspace_actors.scenario.templates.template import Template
from nullspace_actors.scenario.until import Until
from nullspace_actors.state.cycles import Order
from nullspace_actors.units import Credits, Millis
from nullspace_actors.validation import InvalidValue, Raw, setting
from nullspace_actors.validation.fields import require_at_most_one
from nullspace_actors.validation.strict import is_null
from nullspace_actors.web.small import SmallWeb


@frozen(kw_only=True)
class EntitySpec:
    name: str = setting("Unique in the session, ignoring case.")
    directive: str = setting("Its private objective.", "", most=limits.TEXT_CHARS)
    group: tuple[str, ...] = setting("One name or a list, by which a phase can refer to it.", ())
    actions: tuple[str, ...] | None = setting("Exactly what it may choose, of the session's actions.", None, least=1)
    heartbeat_ms: Literal["never"] | Millis = setting(
        "The base interval between its turns. With `never`, it acts only when it is woken.", 30_000, least=1
    )
    first_turn_ms: Millis | None = setting("When its first turn is due. With a heartbeat, the default is 0.", None)
    compute: Credits | None = setting("Gives it an account of its own, with this much, to pay from.", None)
    script: tuple[ScriptStep, ...] | None = setting("One step a turn. A finished script waits.", None)
    repeat: bool = setting("Loops the script.", False)
    mind: MindSpec | None = setting("A rule-based mind, in place of a script.", None)
    model: ModelSpec | None = setting("A language model, as provider/name, in place of a script.", None)
    answers: dict[str, tuple[Raw, ...]] = setting(
        "Without a model: by question, its answer each time that it is asked. The last one repeats.", factory=dict
    )

    def __attrs_post_init__(self) -> None:
        require_at_most_one(self, "script", "mind", "model")

    @property
    def interval_ms(self) -> int | None:
        """Its heartbeat, or None if it acts only when it is woken."""
        return None if self.heartbeat_ms == "never" else self.heartbeat_ms

    @property
    def first_due_ms(self) -> int | None:
        """When its first turn is due, or None if that waits for a wake-up."""
        return self.first_turn_ms if self.interval_ms is None else self.first_turn_ms or 0


@frozen(kw_only=True)
class PhaseSpec:
    name: str | None = setting("Unique among the phases. The default is phase-1, phase-2 and so on.", None)
    who: tuple[str, ...] | None = setting("Names or groups. The default is everyone.", None, most=limits.ENTITIES)
    order: Order | None = setting("How they take their turns. The default is the session's order.", None)
    cycles: int = setting("The turns that each gets.", 1, least=1)
    actions: tuple[str, ...] | None = setting("Exactly what may be chosen, of the session's actions.", None, least=1)
    prompt: str | None = setting("An instruction shown to those in the phase.", None, most=limits.TEXT_CHARS)
    attempts: int = setting("A rejected turn is followed by another, up to this many in all.", 3, least=1, most=100)
    every_ms: Millis | None = setting("From the end of each cycle to the next. The default is the wake gap.", None)
    rounds: tuple[int, ...] | None = setting("The rounds in which it happens. The default is all.", None, least=1)


@frozen(kw_only=True)
class DescendantSpec:
    name: str = setting("The name under which it may be spawned.")
    script: tuple[ScriptStep, ...] = setting("One step a turn, from its birth.")
    repeat: bool = setting("Loops the script.", False)


@frozen(kw_only=True)
class ScheduledCommand(Command):
    at_ms: Millis = setting("When the operator does it. It comes before any turn of that instant.")


@frozen(kw_only=True)
class CaseSpec:
    shorthand: ClassVar[str] = "id"
    id: str = setting("The row's `id`, or else its number.", most=limits.NAME_CHARS)
    values: dict[str, Any] = setting("The row's other columns, which are filled in from `cases`.", factory=dict)


@frozen(kw_only=True)
class Scenario:
    """A checked scenario: who takes part, with what money, until when, and what is expected.

    `load_scenario` and `build_scenario` make one from the keys of a scenario file.
    """

    name: str = setting("The session's name. The default is the file's stem.", "scenario")
    description: str = setting("What the scenario is for. It has no effect on the run.", "")
    seed: int = setting("With the session's name, the source of all randomness.", 0)
    copies: int = setting("Above 1, runs sessions NAME-1, NAME-2 and so on.", 1, least=1, most=limits.COPIES)
    parameters: dict[str, Raw] = setting("Values, by name, that $name stands for and --set replaces.", factory=dict)
    grid: dict[str, Raw] = setting("For `sweep`: the values to try, for each parameter or key named.", factory=dict)
    cases: Raw = setting("A CSV or JSON file, or a list. Each row is a session, and each column a parameter.", None)
    case: CaseSpec | None = setting("The one case to run. The default is all of them.", None)
    paired_as: str | None = setting("A name that its randomness comes from, in place of its own.", None)
    until: Until = setting("When each session ends: at the first limit that it reaches.")
    session: SessionSpec = setting("Money and rules for the whole session.", SessionSpec())
    entities: tuple[EntitySpec, ...] = setting("Those who take turns.", (), most=limits.ENTITIES)
    residents: tuple[ResidentSpec, ...] = setting("Those whom no clock drives.", (), most=limits.ENTITIES)
    phases: tuple[PhaseSpec, ...] = setting("Who acts when, in place of heartbeats.", (), most=limits.PHASES)
    descendants: tuple[DescendantSpec, ...] = setting("Scripts for entities that may be spawned.", ())
    environment: EnvironmentSpec | None = setting("The world or game that the entities act in.", None)
    narrator: ModelSpec | None = setting("The model of an environment that has a narrator.", None)
    web: SmallWeb | None = setting("What `browse` and `search` read, in place of the real web.", None)
    events: tuple[ScheduledCommand, ...] = setting("What the operator does, and when.", ())
    questions: tuple[QuestionSpec, ...] = setting("What is asked, unheard by the session.", (), most=limits.QUESTIONS)
    expect: tuple[Expectation, ...] = setting("Assertions on each finished session.", ())

    written: dict[str, Any] = field(factory=dict, repr=False, metadata={"hidden": True})  # the data that was read
    document: Document | None = field(default=None, repr=False, eq=False, metadata={"hidden": True})
    template: Template | None = field(default=None, repr=False, eq=False, metadata={"hidden": True})
    entity_specs: dict[str, EntitySpec] = field(
        default=Factory(lambda self: {each.name: each for each in self.entities}, takes_self=True),
        init=False,
        repr=False,
        eq=False,
    )
    allowed_cache: dict[object, tuple[str, ...]] = field(factory=dict, init=False, repr=False, eq=False)

    @property
    def closing_phrase(self) -> str | None:
        return self.until.said

    @property
    def name_without_case(self) -> str:
        return self.name.partition("-case=")[0] if self.case else self.name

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

        With no other end, the default compute is left to end the session. A script may never say a closing phrase.
        """
        until = self.until
        has_end = until.time_ms is not None or until.is_counted or (until.said is not None and any(self.models()))
        return has_end and not self.states_compute

    @property
    def speakers(self) -> set[str]:
        """The folded names of the people who speak in its `events`."""
        return {names.fold(command.say.from_) for command in self.events if command.say}

    @property
    def needs_narrator(self) -> bool:
        """Whether its environment has one. Raises `BadInput` if the environment's code is not at hand."""
        return self.environment is not None and self.environment.in_session.referee.environment.narration is not None

    def enables(self, what: Changes) -> bool:
        """Whether the session enables an action that changes that."""
        return can_change(self.session.enabled, what)

    def models(self) -> Iterator[tuple[str, int, ModelSpec]]:
        """Each model that it names, with the key and the index under which it stands."""
        yield from (("entities", index, each.model) for index, each in enumerate(self.entities) if each.model)
        yield from (("residents", index, each.model) for index, each in enumerate(self.residents) if each.model)
        if self.narrator:
            yield "narrator", 0, self.narrator

    def models_and_judges(self) -> Iterator[tuple[str, int, ModelSpec]]:
        """Each model that a run of it may call. A judge's stands under `questions`."""
        yield from self.models()
        for index, question in enumerate(self.questions):
            yield from (("questions", index, judge) for judge in question.judges if isinstance(judge, ModelSpec))

    @property
    def counts_only_turns(self) -> bool:
        """Whether a resident may go on for ever while `until` counts only what entities do."""
        unbounded = self.until.time_ms is None and not self.until.forever
        return unbounded and any(each.repeat or not each.is_scripted for each in self.residents)

    def locate(self, error: InvalidValue) -> str:
        """The complaint, with its file and line if the scenario came from a file."""
        return self.document.locate(error) if self.document else str(error)
