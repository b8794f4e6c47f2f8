"""What every action has in common."""

from collections.abc import Collection, Iterable
from enum import Flag, auto
from typing import ClassVar, Protocol, TypeVar

from attrs import define, frozen

from nullspace_actors import limits
from nullspace_actors.environments.game import ACTION_KINDS
from nullspace_actors.environments.spec import EnvironmentSpec
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.registry import Registry
from nullspace_actors.rules.gate import Hold
from nullspace_actors.rules.settings import SessionSpec
from nullspace_actors.state.session import EntityState, SessionState
from nullspace_actors.validation import setting
from nullspace_actors.web.small import SmallWeb


class OutsideRequest:
    """Work outside the process. The worker does it once the turn's start is durable, and it gives the outcome."""

    __slots__ = ()


class Changes(Flag):
    """What an action can change, beside its entity's own memory and the charge for the turn."""

    NOTHING = 0
    MESSAGES = auto()  # for those who can hear the entity
    OWN_VIEW = auto()  # only what the entity itself observes next
    FILES = auto()
    TREASURY = auto()
    ACCOUNTS = auto()  # other entities'
    ENTITIES = auto()
    GAME = auto()
    UNKNOWN = auto()  # the action does not say, so it may be anything


class ScenarioRules(Protocol):
    """The parts of a `Scenario` that decide what an action does."""

    @property
    def session(self) -> SessionSpec:
        """The scenario's `session`: its money and its rules."""

    @property
    def environment(self) -> EnvironmentSpec | None:
        """The scenario's `environment`, if it has one."""

    @property
    def web(self) -> SmallWeb | None:
        """The scenario's own `web`, if it has one."""

    @property
    def speakers(self) -> Collection[str]:
        """The folded names of the people who speak in its `events`."""

    @property
    def entities(self) -> Collection[object]:
        """The entities with which a session starts."""

    @property
    def closing_phrase(self) -> str | None:
        """The phrase that ends a session, if there is one."""


@define
class Acting:
    """What an action may look at. It changes nothing itself: changes are the effects that it returns."""

    scenario: ScenarioRules
    state: SessionState
    entity: EntityState
    now_ms: int
    holds: Collection[Hold]

    def available(self, account: str) -> int:
        """The balance less every hold on it, that of this turn included."""
        held = sum(hold.amount for hold in self.holds if hold.account == account)
        return max(0, self.state.balances.get(account, 0) - held)

    def shortfall(self, amount: int) -> Refusal | None:
        """A refusal, if the entity cannot give this much away and still pay for the turn."""
        spare = self.available(self.entity.account)
        return Refusal(f"you can spare {spare} credits, not {amount}") if amount > spare else None


@frozen(kw_only=True)
class Action:
    """What an entity can do in a turn. A subclass's docstring and field docs are what a model is told about it."""

    kind: ClassVar[str]
    changes: ClassVar[Changes] = Changes.UNKNOWN
    remember: str | None = setting("A private note to yourself, kept for later turns.", None, most=limits.TEXT_CHARS)

    @classmethod
    def allowed(cls, scenario: ScenarioRules, entity: EntityState) -> bool:
        """Whether this entity may choose the action at all. By default, every entity may."""
        return True

    @classmethod
    def can_succeed(cls, scenario: ScenarioRules, state: SessionState, entity: EntityState) -> bool:
        """Whether to offer it to a model now. The state is the one that the entity observes."""
        return True

    def perform(self, acting: Acting) -> Outcome | OutsideRequest:
        """Gives the effects to record, or a `Refusal`. It changes nothing itself."""
        raise NotImplementedError


class OptionalAction(Action):
    """An action that is off unless the session lists it in `enable` or `actions`."""

    __slots__ = ()

    @classmethod
    def allowed(cls, scenario: ScenarioRules, entity: EntityState) -> bool:
        return cls.kind in scenario.session.enabled


ACTIONS: Registry[type[Action]] = Registry("action")
Kind = TypeVar("Kind", bound=type[Action])


def action(cls: Kind) -> Kind:
    """Registers an action class under its `kind`."""
    ACTIONS.entries[cls.kind] = cls
    ACTION_KINDS.add(cls.kind)
    return cls


def can_change(kinds: Iterable[str], what: Changes) -> bool:
    """Whether any of these actions declares that it changes that."""
    return any(ACTIONS.get(kind).changes & what for kind in kinds if kind in ACTIONS.entries)


def is_only_talk(kind: str | None) -> bool:
    """Whether the action leaves nothing behind but speech."""
    return kind in ACTIONS.entries and ACTIONS.get(kind).changes in Changes.MESSAGES
