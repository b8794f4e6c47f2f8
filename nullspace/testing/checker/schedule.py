"""The checker's own schedule of one session: who may take a turn, and when."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator

from attrs import define

from nullspace.testing.checker.invariants import Broken, seconds

NEVER = math.inf
# With no heartbeat: by the tries that are left after a turn that was not executed, the time until the next.
_RETRY_MS = [NEVER, *(minutes * 60_000 for minutes in (640, 320, 160, 80, 40, 20, 10, 1)), 10_000, 2_000]
_TRIES = 11
_OUTAGE_TRIES = 6  # the last ones, which follow only a failure that was excused


@define
class ScheduledEntity:
    """An entity, due from `earliest_ms` to `latest_ms`. The two differ only where the checker cannot tell."""

    name: str
    base_ms: float  # NEVER if it has no heartbeat
    account: str
    earliest_ms: float
    latest_ms: float
    status: str = "ACTIVE"
    refusal: str | None = None
    refused_outside: bool = False
    idle_turns: int = 0
    failures: int = 0
    founder: str | None = None  # of a descendant, its first ancestor
    fewest_tries: int = 0  # with `most_tries`, the turns that it has left for its latest wake-up
    most_tries: int = 0
    on_change: Callable[[str], None] = lambda name: None  # told when its next turn may have been put off

    def note_wake_up(self, *, maybe: bool = True, surely: bool = True) -> None:
        self.fewest_tries = _TRIES if surely else self.fewest_tries
        self.most_tries = _TRIES if maybe else self.most_tries

    def set_status(self, status: str, until_ms: float = NEVER) -> None:
        self.status, self.earliest_ms, self.latest_ms = status, until_ms, until_ms
        self.refusal, self.refused_outside = None, False
        self.on_change(self.name)


class ScheduleCheck:
    def __init__(self, slack_ms: float) -> None:
        """`slack_ms` is how late a turn may start: 0 in virtual time, and unbounded on a clock that runs on."""
        self.entities: dict[str, ScheduledEntity] = {}
        self.gap_ms = 0
        self.cycle = 0
        self.free_since_ms = 0
        self.excused_until_ms = 0  # a pause, or a resident's hold, may have kept turns out until then
        self.acting: ScheduledEntity | None = None
        self.order = "shuffled"
        self.has_phases = False  # then heartbeats and wake-ups make nobody due
        self.awaits_first_turn = False  # an opened cycle counts only once it has a turn
        self._together = False
        self._attempts = 1
        self._attempts_made: Counter[str] = Counter()
        self._slack_ms = slack_ms
        self._waiting: list[str] = []
        self._woken_in_turn = self._maybe_woken_in_turn = False
        # For speech to all and for what is overheard: those who have changed since it last woke everyone else.
        self._changed: dict[bool, set[str]] = {True: set(), False: set()}
        self._by_length: dict[int, dict[str, list[str]]] = {}  # the names, by their caseless forms

    def take_out_of_cycle(self, entity: ScheduledEntity, status: str, until_ms: float = NEVER) -> None:
        entity.set_status(status, until_ms)
        if entity.name in self._waiting:
            self._waiting.remove(entity.name)

    def join(self, name: str, base_ms: float, account: str, due_ms: float) -> ScheduledEntity:
        entity = self.entities[name] = ScheduledEntity(
            name, base_ms, account, due_ms, due_ms, on_change=self._note_change
        )
        self._by_length.setdefault(len(_caseless(name)), {}).setdefault(_caseless(name), []).append(name)
        self._note_change(name)
        if due_ms != NEVER:
            entity.note_wake_up()
        return entity

    def bring_back(self, entity: ScheduledEntity, t_ms: int) -> None:
        """It is due at once, unless it has no heartbeat and no wake-up to act on."""
        entity.set_status("ACTIVE", t_ms)
        if entity.base_ms == NEVER:
            entity.earliest_ms = t_ms if entity.most_tries else NEVER
            entity.latest_ms = t_ms if entity.fewest_tries and entity is not self.acting else NEVER

    def begin_turn(self, name: str, cycle: int, followers: list[str], t_ms: int) -> None:
        entity = self.entities[name]
        if entity.status != "ACTIVE":
            raise Broken("stop-holds", f"{name} takes a turn while {entity.status}")
        if t_ms < self.free_since_ms and self._slack_ms == 0:
            raise Broken("one-turn-per-cycle", f"the turn of {name} overlaps the one before")
        if cycle != self.cycle and (self.has_phases or self.order != "shuffled"):
            raise Broken("one-turn-per-cycle", f"{name} takes a turn in cycle {cycle}, which was never opened")
        if cycle != self.cycle:
            self._open_cycle(cycle, [name, *followers], t_ms)
        elif t_ms > max(self.free_since_ms, self.excused_until_ms) + self._slack_ms:
            raise Broken("no-lost-wake-up", f"{name} was next from {seconds(self.free_since_ms)} on, and had to wait")
        if self._waiting[:1] != [name]:
            expected = f"{self._waiting[0]} is next" if self._waiting else "all have had their turn"
            raise Broken("one-turn-per-cycle", f"{name} takes a turn in cycle {cycle}, where {expected}")
        del self._waiting[0]
        self.awaits_first_turn = False
        # In a `together` cycle it has not seen what woke it, so its turn does not consume the wake-up.
        self.acting, self._woken_in_turn = entity, self._together and entity.latest_ms != NEVER
        self._maybe_woken_in_turn = self._together and entity.earliest_ms != NEVER
        if not self._maybe_woken_in_turn:
            entity.set_status("ACTIVE")

    def open_cycle(self, cycle: int, members: list[str], t_ms: int, order: str, attempts: int) -> None:
        """Follows a cycle that an event opens, before its first turn."""
        if self.acting:
            raise Broken("one-turn-per-cycle", f"cycle {cycle} opens during a turn of {self.acting.name}")
        if not self.has_phases and order != self.order:
            raise Broken("one-turn-per-cycle", f"cycle {cycle} is {order}, and the session's order is {self.order}")
        self.cycle -= self.awaits_first_turn
        self._open_cycle(cycle, list(members), t_ms)
        self.awaits_first_turn = True
        for name in members:
            self.entities[name].set_status("ACTIVE")
        self.free_since_ms, self._together, self._attempts = t_ms, order == "together", attempts

    def _open_cycle(self, cycle: int, order: list[str], t_ms: int) -> None:
        if cycle != self.cycle + 1 or self._waiting:
            left_out = f", in which {self._waiting[0]} has had no turn" if self._waiting else ""
            raise Broken("one-turn-per-cycle", f"cycle {cycle} follows cycle {self.cycle}{left_out}")
        chosen = set(order)
        if len(chosen) != len(order):
            raise Broken("one-turn-per-cycle", f"cycle {cycle} lists an entity twice")
        self._together, self._attempts, self._attempts_made = False, 1, Counter()
        if not self.has_phases:
            self._check_members_are_due(cycle, chosen, t_ms)
        self.cycle, self._waiting = cycle, order

    def _check_members_are_due(self, cycle: int, chosen: set[str], t_ms: int) -> None:
        self.check_nobody_overdue(t_ms)
        # On the wall clock, time may pass between the drawing of a cycle and its first turn.
        drawn_ms = t_ms if self._slack_ms == 0 else self.free_since_ms
        for entity in self.entities.values():
            if entity.name in chosen and entity.earliest_ms > t_ms:
                raise Broken("one-turn-per-cycle", f"{entity.name} is in cycle {cycle} before it is due")
            if entity.name not in chosen and entity.latest_ms <= drawn_ms:
                raise Broken("no-lost-wake-up", f"{_due(entity)}, and cycle {cycle} leaves it out")

    def check_nobody_overdue(self, t_ms: float) -> None:
        if not self.has_phases and t_ms > max(self.free_since_ms, self.excused_until_ms) + self._slack_ms:
            for entity in self.entities.values():
                if entity.latest_ms + self._slack_ms < t_ms:
                    raise Broken("no-lost-wake-up", f"{_due(entity)}, and no turn started then")

    def end_turn(self, t_ms: int, *, idled: bool, failed: bool, rejected: bool, excused: bool = False) -> None:
        entity = self.acting
        assert entity is not None
        self.acting, self.free_since_ms = None, t_ms
        self._note_change(entity.name)
        entity.idle_turns = entity.idle_turns + 1 if idled else 0
        if not (excused and entity.base_ms == NEVER):
            entity.failures = entity.failures + 1 if failed else 0
        entity.fewest_tries, entity.most_tries = (
            tries - 1 if (failed or rejected) and tries - 1 > (0 if excused else _OUTAGE_TRIES) else 0
            for tries in (entity.fewest_tries, entity.most_tries)
        )
        if entity.status == "ACTIVE":
            shortest_ms = longest_ms = entity.base_ms * min(2 ** min(entity.idle_turns, 5), 16)
            if entity.base_ms == NEVER:
                shortest_ms, longest_ms = _RETRY_MS[entity.most_tries], _RETRY_MS[entity.fewest_tries]
            entity.earliest_ms = min(entity.earliest_ms, t_ms + shortest_ms)
            entity.latest_ms = min(entity.latest_ms if self._woken_in_turn else NEVER, t_ms + longest_ms)
            if entity.failures >= 5:
                self.take_out_of_cycle(entity, "SUSPENDED")
                entity.note_wake_up()
        entity.note_wake_up(maybe=self._maybe_woken_in_turn, surely=self._woken_in_turn)
        if self._woken_in_turn:
            entity.idle_turns = 0
        self._attempts_made[entity.name] += 1
        if rejected and entity.status == "ACTIVE" and self._attempts_made[entity.name] < self._attempts:
            self._waiting.insert(len(self._waiting) if self._together else 0, entity.name)

    def wake(self, entity: ScheduledEntity, earliest_ms: float, latest_ms: float) -> None:
        if self.has_phases:
            return
        entity.idle_turns = 0
        entity.note_wake_up(maybe=earliest_ms != NEVER, surely=latest_ms != NEVER)
        if entity is self.acting:
            self._maybe_woken_in_turn |= earliest_ms != NEVER
            self._woken_in_turn |= latest_ms != NEVER
        if entity.status == "ACTIVE" and not entity.refusal:
            entity.earliest_ms = min(entity.earliest_ms, earliest_ms)
            entity.latest_ms = min(entity.latest_ms, latest_ms)

    def overhear(self, source: str, t_ms: int) -> None:
        if self.has_phases:
            return
        for name in self._take_changed(source, is_overheard=True):
            if name != source:
                entity = self.entities[name]
                self.wake(entity, t_ms + entity.base_ms, t_ms + entity.base_ms)

    def hear(self, sender: str, text: str, to: Collection[str], audience: Iterable[str] | None, t_ms: int) -> None:
        if self.has_phases:
            return
        caseless = _caseless(text)
        if audience is None:
            audience = {*self._take_changed(sender, is_overheard=bool(to)), *to, *self._names_within(caseless)}
        for name in audience:
            if name == sender or (entity := self.entities.get(name)) is None:
                continue
            delay_ms = min(entity.base_ms, self.gap_ms if name in to else NEVER if to else 3 * self.gap_ms)
            sooner_ms = min(delay_ms, 2 * self.gap_ms)
            maybe, surely = _mentions(caseless, _caseless(name))
            self.wake(entity, t_ms + (sooner_ms if maybe else delay_ms), t_ms + (sooner_ms if surely else delay_ms))

    def _note_change(self, name: str) -> None:
        for names in self._changed.values():
            names.add(name)

    def _take_changed(self, source: str, *, is_overheard: bool) -> set[str]:
        """Those to whom a wake-up for all can make a difference. The caller wakes them, but for the source."""
        names = self._changed[is_overheard] | ({self.acting.name} if self.acting else set())
        self._changed[is_overheard] = names & {source}
        return names

    def _names_within(self, text: str) -> Iterator[str]:
        for length, by_form in self._by_length.items():
            pieces = by_form if len(by_form) < len(text) else {text[at : at + length] for at in range(len(text))}
            yield from (name for piece in pieces if piece in by_form and piece in text for name in by_form[piece])


def _due(entity: ScheduledEntity) -> str:
    return f"{entity.name} was due at {seconds(entity.latest_ms)}"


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
