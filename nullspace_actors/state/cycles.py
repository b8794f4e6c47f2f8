"""Phases, and the cycles that an event opens with their members, order and actions."""

from bisect import bisect_left
from typing import Any, Literal

from attrs import Factory, define, frozen

from nullspace_actors.state.hearing import Hearing
from nullspace_actors.state.rows import ArtifactEntry, Message

Order = Literal["shuffled", "listed", "together"]


@frozen
class CycleRules:
    """How the turns of one cycle are taken."""

    order: Order = "shuffled"
    actions: tuple[str, ...] | None = None
    prompt: str | None = None
    attempts: int = 1
    every_ms: int = 0  # from its end to the start of the next cycle

    def allows(self, kind: str) -> bool:
        return self.actions is None or kind in self.actions


@frozen
class Phase:
    """One of a scenario's `phases`, with its groups and defaults resolved."""

    name: str
    rules: CycleRules
    who: tuple[str, ...] | None = None  # None is everyone
    cycles: int = 1
    rounds: tuple[int, ...] | None = None  # in rising order; None is all

    def cycles_in(self, rounds: int) -> int:
        """How many cycles it has in a session's first so many rounds."""
        return self.cycles * (rounds if self.rounds is None else bisect_left(self.rounds, rounds + 1))

    def first_round_from(self, earliest: int) -> int | None:
        """The first round in which it happens, from that one on."""
        if self.rounds is None:
            return earliest
        place = bisect_left(self.rounds, earliest)
        return self.rounds[place] if place < len(self.rounds) else None


@frozen
class CycleStart:
    """All that others' turns can change of an observation, as it stood when a `together` cycle began."""

    t_ms: int
    seq: int
    name_count: int  # names and entities are only ever added, so a count is enough
    entity_count: int
    message_count: int
    messages: tuple[Message, ...]
    hearing: Hearing
    artifacts: dict[str, ArtifactEntry]
    environment: dict[str, Any]
    treasury: int
    balances: dict[str, int]  # of the account that each member pays from, by member
    inboxes: dict[str, tuple[Message, ...]]


@frozen
class Progress:
    """How far a session's cycles had come."""

    turns: int
    round: int | None
    phase: str | None
    phase_cycles: int


@define
class OpenCycle:
    rules: CycleRules
    before: Progress  # to go back to, if the cycle closes without a turn
    start: CycleStart | None = None  # only if its order is `together`
    rejections: dict[str, int] = Factory(dict)  # by member
