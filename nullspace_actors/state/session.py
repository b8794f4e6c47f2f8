"""What a session's log folds into. Only events change it, and its size does not grow with the session's age."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar, Literal, Protocol, TypeVar

from attrs import Factory, define, evolve, field, frozen

from nullspace_actors import names
from nullspace_actors.clocks import END_OF_TIME
from nullspace_actors.state.cycles import CycleStart, OpenCycle, Order, Phase
from nullspace_actors.state.due_index import DueIndex
from nullspace_actors.state.hearing import Hearing
from nullspace_actors.state.rows import ArtifactEntry, Message, TurnStatus, WebResult
from nullspace_actors.state.serialization import converter, stored_as
from nullspace_actors.units import Credits
from nullspace_actors.validation import setting


class StatePart(Protocol):
    """What a feature keeps in a session's state: an attrs class whose fields all have defaults."""

    stored_as: ClassVar[str]


Part = TypeVar("Part", bound=StatePart)
Switch = Literal["ACTIVE", "PAUSED", "STOPPED"]
EntityStatus = Literal["ACTIVE", "DORMANT", "SUSPENDED", "PAUSED", "STOPPED", "LEFT"]
SessionStatus = Literal["ACTIVE", "DORMANT", "PAUSED", "STOPPED"]

COMPUTE = "compute"
TREASURY = "treasury"


@frozen(kw_only=True)
class Caps:
    """The limits on what a session is charged. None is no limit."""

    entity: Credits | None = setting("The most that any one entity or resident may be charged, in all.", None)
    session: Credits | None = setting("The most that the session may be charged, in all.", None)
    hour: Credits | None = setting("The most that the session may be charged in any 60 minutes.", None)


@frozen
class LastTurn:
    """How an entity's last turn went. A failed turn leaves this as it was."""

    status: TurnStatus
    action: str | None
    reason: str | None = None


@define
class EntityState:
    """One entity's part of a session's state. An action may read it, and must not change it."""

    name: str
    directive: str
    heartbeat_ms: int | None  # None if it acts only when it is woken
    account: str
    due_ms: int
    status: EntityStatus = "ACTIVE"
    reason: str | None = None
    refused_outside: bool = stored_as("barred_outside", False)
    waits: int = 0
    tries_left: int = 0  # without a heartbeat: the most turns that it may still get for its latest wake-up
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

    @property
    def available_ms(self) -> int:
        """From when it can take part in a phase. A refusal by the gate may last only until some time."""
        return 0 if self.reason is None else self.due_ms


@define
class OpenTurn:
    entity: str
    cycle: int
    started_ms: int
    seen: int
    followers: tuple[str, ...] = ()
    kept_wake_ms: int = END_OF_TIME
    answer: dict[str, Any] | None = None  # as in `TurnStarted`
    hold: int = 0
    observed_seq: int | None = None  # the length of the log that it observed, if its mind can be asked again

    @property
    def can_go_on(self) -> bool:
        """Whether another process can finish it, so that an interruption does not fail it."""
        return self.answer is not None or self.observed_seq is not None


@define
class SessionState:
    """A session as its events so far have left it. An action may read it, and must not change it."""

    name: str = ""
    alias: str | None = None  # a fork's own name; it keeps its parent's in `name`, and so its randomness
    paired_as: str | None = None  # the name that it shares with the cells that it is paired with
    seed: int = 0
    wake_gap_ms: int = 0
    window: int = 0
    caps: Caps = Caps()
    order: Order = "shuffled"  # of the cycles that heartbeats bring about
    phases: tuple[Phase, ...] = ()

    seq: int = 0
    digest: str = ""
    now_ms: int = 0
    switch: Switch = "ACTIVE"
    halt: tuple[str, str] | None = None  # why the run cannot go on: a reason, and a sentence for the operator
    ended: str | None = None
    phrase_said: str | None = None  # the scenario's `until.said`, once an entity has said it
    scheduled_done: int = stored_as("cues", 0)  # how many of the scenario's `events`

    cycle: int = 0
    queue: list[str] = Factory(list)  # who is still to take a turn in this cycle
    open_cycle: OpenCycle | None = None  # if an event opened it, and not its first turn
    round: int | None = None  # with `phase`, that of the latest cycle
    phase: str | None = None
    cycle_seq: int | None = None  # how long the log was when the latest cycle began
    phase_cycles: int = 0  # how many that phase has had in this round
    next_cycle_ms: int = 0  # with phases, when the next cycle is due
    turn: OpenTurn | None = None
    turns: int = 0
    left: int = 0  # how many entities have left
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
    game_copies: dict[str, Any] = field(factory=dict, init=False, eq=False)  # for methods that only read
    format_1: bool = field(default=False, init=False, eq=False)  # it was unfinished when its store was migrated
    rows: list[Any] | None = field(default=None, init=False, eq=False)  # a reader sets a list here, to collect them

    # These are not stored. They keep the cost of a turn from growing with the number of entities.
    may_have_dormant: bool = field(default=True, init=False, eq=False, repr=False)
    not_woken: dict[bool, set[str]] = field(factory=dict, init=False, eq=False, repr=False)  # see `rules.wakeups`
    due_index: DueIndex | None = field(default=None, init=False, eq=False, repr=False)  # see `rules.schedule`
    soonest_timer: tuple[object, int] | None = field(default=None, init=False, eq=False, repr=False)  # the same
    _directory: names.Directory = field(default=names.Directory({}), init=False, eq=False, repr=False)
    _as_cycle_began: Any = field(default=None, init=False, eq=False, repr=False)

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
            return self.directory.names
        return self.directory.names_without(self.hearing.unknown_to(name))

    def founder_of(self, entity: EntityState) -> str:
        """Its first ancestor, or itself if the session started with it."""
        return entity.name if entity.parent is None else self.ancestry(entity.name)[-1]

    def ancestry(self, name: str) -> list[str]:
        """The entity, its parent and so on, back to one that the session started with."""
        line = [name]
        while parent := self.entities[line[-1]].parent:
            line.append(parent)
        return line

    @property
    def random_name(self) -> str:
        """With the seed, the source of all its randomness."""
        return self.paired_as or self.name

    @property
    def directory(self) -> names.Directory:
        """Everyone who can be addressed."""
        if len(self._directory.names) != len(self.known):
            self._directory = names.Directory(self.known)
        return self._directory

    def members_of(self, phase: Phase) -> Iterator[EntityState]:
        """Those in a phase, in listed order. A descendant is in the phases of its first ancestor."""
        if phase.who is None:
            yield from self.entities.values()
            return
        yield from (self.entities[name] for name in phase.who)
        listed = set(phase.who)
        yield from (each for each in self.entities.values() if each.parent and self.founder_of(each) in listed)

    def phases_ahead(self) -> list[tuple[int, Phase]]:
        """Each phase that has a cycle to come, with the round of that cycle, soonest first."""
        place = next((index for index, phase in enumerate(self.phases) if phase.name == self.phase), -1)
        ahead = []
        for index, phase in enumerate(self.phases):
            is_done = index < place or (index == place and self.phase_cycles >= phase.cycles)
            if (number := phase.first_round_from((self.round or 1) + is_done)) is not None:
                ahead.append((number, phase))
        return sorted(ahead, key=lambda pair: pair[0])

    def next_phase(self, now_ms: int) -> tuple[int, Phase] | None:
        """The round and phase of a cycle that opened at that time. A phase in which nobody can act is passed over."""
        for number, phase in self.phases_ahead():
            if any(member.available_ms <= now_ms for member in self.members_of(phase)):
                return number, phase
        return None

    @property
    def environment_sets_phases(self) -> bool:
        """Whether its phases are the environment's own, and so may change as the game goes."""
        return "sets_phases" in self.environment

    @property
    def is_together(self) -> bool:
        """Whether the open cycle, or else the next to open, is one whose members all observe its start."""
        if self.open_cycle:
            return self.open_cycle.start is not None
        if not self.phases:
            return self.order == "together"
        upcoming = self.next_phase(max(self.now_ms, self.next_cycle_ms))
        return upcoming is not None and upcoming[1].rules.order == "together"

    @property
    def cycle_start(self) -> CycleStart | None:
        """What the members of the open cycle observe, if its order is `together`."""
        return self.open_cycle.start if self.open_cycle else None

    def as_observed(self) -> "SessionState":
        """The state that entities observe now, only to be read. Their balances and inboxes are in `cycle_start`."""
        if (start := self.cycle_start) is None:
            return self
        if self._as_cycle_began is None or self._as_cycle_began.seq != start.seq:
            self._as_cycle_began = evolve(
                self,
                seq=start.seq,
                now_ms=start.t_ms,
                known=dict(islice(self.known.items(), start.name_count)),
                entities=dict(islice(self.entities.items(), start.entity_count)),
                message_count=start.message_count,
                messages=start.messages,
                hearing=start.hearing,
                artifacts=start.artifacts,
                environment=start.environment,
                balances={TREASURY: start.treasury},
            )
        began: SessionState = self._as_cycle_began
        return began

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
