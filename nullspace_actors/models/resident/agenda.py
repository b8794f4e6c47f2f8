"""What a model-driven resident keeps between decisions. The controller saves it under the lease."""

from collections.abc import Sequence

from attrs import asdict, evolve, frozen

from nullspace_actors.residency.state import InboxMessage
from nullspace_actors.residency.values import Json
from nullspace_actors.residents.runtime import Context

KEPT_STEPS = 6
KEPT_MESSAGES = 4
KEPT_MESSAGE_CHARS = 1_000


@frozen
class Agenda:
    plan: str = ""
    """The model's own words."""
    steps: Sequence[Json] = ()
    """Its latest steps and waits, in brief."""
    heard: Sequence[Json] = ()
    """What was said to it since it last waited. A save empties the inbox, and a request may take several steps."""
    rejection: str = ""
    rejections: int = 0
    """In a row."""

    @classmethod
    def of(cls, context: Context) -> "Agenda":
        agenda = cls(**context.agenda)
        new = [(each.id, each.sender, each.text[:KEPT_MESSAGE_CHARS]) for each in context.messages[-KEPT_MESSAGES:]]
        return evolve(agenda, heard=[*agenda.heard, *new][-KEPT_MESSAGES:])

    @property
    def messages(self) -> list[InboxMessage]:
        return [InboxMessage(*each) for each in self.heard]

    def after(self, plan: str | None, step: Json, *, waits: bool = False) -> Json:
        steps = [*self.steps, step][-KEPT_STEPS:]
        return Agenda(self.plan if plan is None else plan, steps, () if waits else self.heard).saved()

    def saved(self) -> Json:
        return asdict(self, filter=lambda _, value: bool(value))
