"""Who may take a turn, and when: cycles, heartbeats and wake-ups."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable

from attrs import define

from nullspace.testing.checker.invariants import Broken, seconds

NEVER = math.inf


@define
class Member:
    """It is due somewhere from `earliest_ms` to `latest_ms`. They differ only where the checker cannot tell."""

    name: str
    base_ms: int
    account: str
    earliest_ms: float
    latest_ms: float
    status: str = "ACTIVE"
    barred: str | None = None
    refused_outside: bool = False
    idle_turns: int = 0
    failures: int = 0

    def set_aside(self, status: str, until_ms: float = NEVER) -> None:
        self.status, self.earliest_ms, self.latest_ms = status, until_ms, until_ms
        self.barred, self.refused_outside = None, False

    def bring_back(self, t_ms: int) -> None:
        self.set_aside("ACTIVE", t_ms)


class Roster:
    def __init__(self, slack_ms: float) -> None:
        """`slack_ms` is how late a turn may start: 0 in virtual time, and unbounded on a clock that runs on."""
        self.members: dict[str, Member] = {}
        self.gap_ms = 0
        self.cycle = 0
        self.free_since_ms = 0
        self.excused_until_ms = 0  # a pause, or a resident's hold, may have kept turns out until then
        self.acting: Member | None = None
        self._slack_ms = slack_ms
        self._waiting: list[str] = []
        self._woken_in_turn = False

    def set_aside(self, member: Member, status: str, until_ms: float = NEVER) -> None:
        member.set_aside(status, until_ms)
        if member.name in self._waiting:
            self._waiting.remove(member.name)

    def begin_turn(self, name: str, cycle: int, followers: list[str], t_ms: int) -> None:
        member = self.members[name]
        if member.status != "ACTIVE":
            raise Broken("stop-holds", f"{name} takes a turn while {member.status}")
        if t_ms < self.free_since_ms and self._slack_ms == 0:
            raise Broken("one-turn-per-cycle", f"the turn of {name} overlaps the one before")
        if cycle != self.cycle:
            self._open_cycle(cycle, [name, *followers], t_ms)
        elif t_ms > max(self.free_since_ms, self.excused_until_ms) + self._slack_ms:
            raise Broken("no-lost-wake-up", f"{name} was next from {seconds(self.free_since_ms)} on, and had to wait")
        if self._waiting[:1] != [name]:
            expected = f"{self._waiting[0]} is next" if self._waiting else "all have had their turn"
            raise Broken("one-turn-per-cycle", f"{name} takes a turn in cycle {cycle}, where {expected}")
        del self._waiting[0]
        member.set_aside("ACTIVE")
        self.acting, self._woken_in_turn = member, False

    def _open_cycle(self, cycle: int, order: list[str], t_ms: int) -> None:
        if cycle != self.cycle + 1 or self._waiting:
            left_out = f", in which {self._waiting[0]} has had no turn" if self._waiting else ""
            raise Broken("one-turn-per-cycle", f"cycle {cycle} follows cycle {self.cycle}{left_out}")
        chosen = set(order)
        if len(chosen) != len(order):
            raise Broken("one-turn-per-cycle", f"cycle {cycle} lists an entity twice")
        self.check_nobody_overdue(t_ms)
        # On the wall clock, time may pass between the drawing of a cycle and its first turn.
        drawn_ms = t_ms if self._slack_ms == 0 else self.free_since_ms
        for member in self.members.values():
            if member.name in chosen and member.earliest_ms > t_ms:
                raise Broken("one-turn-per-cycle", f"{member.name} is in cycle {cycle} before it is due")
            if member.name not in chosen and member.latest_ms <= drawn_ms:
                raise Broken("no-lost-wake-up", f"{_due(member)}, and cycle {cycle} leaves it out")
        self.cycle, self._waiting = cycle, order

    def check_nobody_overdue(self, t_ms: float) -> None:
        if t_ms > max(self.free_since_ms, self.excused_until_ms) + self._slack_ms:
            for member in self.members.values():
                if member.latest_ms + self._slack_ms < t_ms:
                    raise Broken("no-lost-wake-up", f"{_due(member)}, and no turn started then")

    def end_turn(self, t_ms: int, *, idled: bool, failed: bool) -> None:
        member = self.acting
        assert member is not None
        self.acting, self.free_since_ms = None, t_ms
        member.idle_turns = member.idle_turns + 1 if idled else 0
        member.failures = member.failures + 1 if failed else 0
        if member.status == "ACTIVE":
            heartbeat_ms = t_ms + member.base_ms * min(2 ** min(member.idle_turns, 5), 16)
            member.earliest_ms = min(member.earliest_ms, heartbeat_ms)
            member.latest_ms = min(member.latest_ms if self._woken_in_turn else NEVER, heartbeat_ms)
            if member.failures >= 5:
                self.set_aside(member, "SUSPENDED")
        if self._woken_in_turn:
            member.idle_turns = 0

    def wake(self, member: Member, earliest_ms: float, latest_ms: float) -> None:
        member.idle_turns = 0
        self._woken_in_turn |= member is self.acting
        if member.status == "ACTIVE" and not member.barred:
            member.earliest_ms = min(member.earliest_ms, earliest_ms)
            member.latest_ms = min(member.latest_ms, latest_ms)

    def overhear(self, source: str, t_ms: int) -> None:
        for member in self.members.values():
            if member.name != source:
                self.wake(member, t_ms + member.base_ms, t_ms + member.base_ms)

    def hear(self, sender: str, text: str, to: Collection[str], audience: Iterable[str] | None, t_ms: int) -> None:
        caseless = _caseless(text)
        for name in self.members if audience is None else audience:
            if name == sender or (member := self.members.get(name)) is None:
                continue
            delay_ms = min(member.base_ms, self.gap_ms if name in to else NEVER if to else 3 * self.gap_ms)
            sooner_ms = min(delay_ms, 2 * self.gap_ms)
            maybe, surely = _mentions(caseless, _caseless(name))
            self.wake(member, t_ms + (sooner_ms if maybe else delay_ms), t_ms + (sooner_ms if surely else delay_ms))


def _due(member: Member) -> str:
    return f"{member.name} was due at {seconds(member.latest_ms)}"


def _caseless(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFKD", text).casefold().replace("\u2019", "'")


def _mentions(text: str, name: str) -> tuple[bool, bool]:
    """Whether it may be a mention, and whether it must be. Word boundaries are certain only in ASCII."""
    if name not in text:
        return False, False
    if not text.isascii():
        return True, False
    whole = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None
    return whole, whole
