"""What a session's log folds into. Only events change it, and its size does not grow with the session's age."""

from typing import Any, ClassVar, Literal, Protocol, TypeVar

from attrs import Factory, define, field, frozen

from nullspace_actors import names
from nullspace_actors.clocks import END_OF_TIME
from nullspace_actors.state.hearing import Hearing
from nullspace_actors.state.rows import Message, TurnStatus, WebResult
from nullspace_actors.state.serialization import converter, stored_as
from nullspace_actors.units import Credits
from nullspace_actors.validation import setting


class StatePart(Protocol):
    """What a feature keeps in a session's state: an attrs class whose fields all have defaults."""

    stored_as: ClassVar[str]


Part = TypeVar("Part", bound=StatePart)
Switch = Literal["ACTIVE", "PAUSED", "STOPPED"]
EntityStatus = Literal["ACTIVE", "DORMANT", "SUSPENDED", "PAUSED", "STOPPED"]
SessionStatus = Literal["ACTIVE", "DORMANT", "PAUSED", "STOPPED"]

COMPUTE = "compute"
TREASURY = "treasury"


@frozen(kw_only=True)
class Caps:
    entity: Credits | None = setting("The most that any one entity or resident may be charged, in all.", None)
    session: Credits | None = setting("The most that the session may be charged, in all.", None)
    hour: Credits | None = setting("The most that the session may be charged in any 60 minutes.", None)


@frozen
class ArtifactEntry:
    """An artifact's latest version. The content stays in the log, in event number `seq`."""

    path: str
    version: int
    author: str
    chars: int
    seq: int


@frozen
class LastTurn:
    """How an entity's last turn went. A failed turn leaves this as it was."""

    status: TurnStatus
    action: str | None
    reason: str | None = None


@define
class EntityState:
    name: str
    directive: str
    heartbeat_ms: int
    account: str
    due_ms: int
    status: EntityStatus = "ACTIVE"
    reason: str | None = None
    refused_outside: bool = stored_as("barred_outside", False)
    waits: int = 0
    failures: int = 0
    turns: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seen: int = 0  # the last message that it has taken in
    inbox: list[Message] = Factory(list)  # for it in particular, so that a busy room cannot push them out
    notes: tuple[str, ...] = ()
    last: LastTurn | None = None
    reading: ArtifactEntry | None = None
    web: WebResult | None = None
    mind_state: str | None = None
    parent: str | None = None
    executed_turn: int = 0  # the session's number for its last executed turn
    rejected_turns: tuple[int, ...] = ()  # the numbers of its latest rejected turns since then
    lives_on_gift: bool = False  # its own account lasts only until it is spent


@define
class OpenTurn:
    entity: str
    cycle: int
    started_ms: int
    seen: int
    followers: tuple[str, ...] = ()
    kept_wake_ms: int = END_OF_TIME


@define
class SessionState:
    name: str = ""
    alias: str | None = None  # a fork's own name; it keeps its parent's in `name`, and so its randomness
    seed: int = 0
    wake_gap_ms: int = 0
    window: int = 0
    caps: Caps = Caps()

    seq: int = 0
    digest: str = ""
    now_ms: int = 0
    switch: Switch = "ACTIVE"
    halt: tuple[str, str] | None = None  # why the run cannot go on: a reason, and a sentence for the operator
    ended: str | None = None
    scheduled_done: int = stored_as("cues", 0)  # how many of the scenario's `events`

    cycle: int = 0
    queue: list[str] = Factory(list)  # who is still to take a turn in this cycle
    turn: OpenTurn | None = None
    turns: int = 0
    last_rejected: str | None = None  # whose turn was the last to be rejected
    entities: dict[str, EntityState] = Factory(dict)
    known: dict[str, str] = Factory(dict)  # everyone who can be addressed, by folded name
    people: list[str] = Factory(list)  # those who have spoken from outside

    message_count: int = 0
    messages: tuple[Message, ...] = ()
    hearing: Hearing = Factory(Hearing)
    artifacts: dict[str, ArtifactEntry] = Factory(dict)  # replaced on each write, so observations can share it

    balances: dict[str, int] = Factory(dict)
    last_payer: str = COMPUTE
    spent: int = 0
    spent_by: dict[str, int] = Factory(dict)
    spent_this_hour: list[tuple[int, int]] = Factory(list)  # (when it leaves the hour, amount), under an hourly cap

    environment: dict[str, Any] = Factory(dict)  # the document of `environments.referee`; replaced on each change
    parts: dict[str, Any] = Factory(dict)
    rows: list[Any] | None = field(default=None, init=False, eq=False)  # a reader sets a list here, to collect them

    def part(self, kind: type[Part]) -> Part:
        """That feature's part of the state, made on first use."""
        found = self.parts.get(kind.stored_as, {})
        if not isinstance(found, kind):
            found = self.parts[kind.stored_as] = converter.structure(found, kind)
        return found

    def report(self, row: object) -> None:
        if self.rows is not None:
            self.rows.append(row)

    def find(self, name: str) -> str | None:
        """A known name in its own spelling."""
        return self.known.get(names.fold(name))

    def names_known_to(self, name: str) -> tuple[str, ...]:
        """Everyone whom this entity or resident can address, itself included."""
        if not self.hearing.known_only_to:
            return tuple(self.known.values())
        return tuple(other for other in self.known.values() if self.hearing.knows(name, other))

    def ancestry(self, name: str) -> list[str]:
        """The entity, its parent and so on, back to one that the session started with."""
        line = [name]
        while parent := self.entities[line[-1]].parent:
            line.append(parent)
        return line

    @property
    def status(self) -> SessionStatus:
        if self.switch != "ACTIVE":
            return self.switch
        statuses = {entity.status for entity in self.entities.values()}
        return "DORMANT" if "DORMANT" in statuses and "ACTIVE" not in statuses else "ACTIVE"

    @property
    def reason(self) -> str | None:
        """Why the gate keeps turns from starting, if it does."""
        if self.switch != "ACTIVE":
            return "not_active"
        if self.halt:
            return self.halt[0]
        barred = [e.reason for e in self.entities.values() if e.reason and e.status in ("ACTIVE", "DORMANT")]
        return min(barred, key=lambda reason: reason == "out_of_compute", default=None)
