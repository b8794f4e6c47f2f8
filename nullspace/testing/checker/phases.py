"""The checker's own reading of a session's phases: which cycle comes next, when, and with whom."""

from collections.abc import Mapping
from typing import Any

from nullspace.testing.checker.invariants import Broken, seconds
from nullspace.testing.checker.schedule import NEVER, ScheduleCheck, ScheduledEntity

Record = dict[str, Any]


class PhaseCheck:
    def __init__(self, schedule: ScheduleCheck, slack_ms: float) -> None:
        self.phases: list[Record] = []
        self._schedule, self._slack_ms = schedule, slack_ms
        self._round, self._place, self._cycles = 1, 0, 0  # the latest cycle's phase, and how many it has had
        self._every_ms = 0
        self._before = (self._round, self._place, self._cycles)
        self._name = self._name_before = ""
        self._nobody_until_ms = 0

    def note_change_of_members(self, t_ms: int) -> None:
        """An entity may have come back, so a session that waited for one may go on only now."""
        self._nobody_until_ms = t_ms

    def replace(self, phases: list[Record], t_ms: int) -> None:
        """The session keeps its place by the phase's name, and goes on from the first if that name is gone."""
        places = {phase["name"]: place for place, phase in enumerate(phases)}

        def moved(number: int, cycles: int, name: str) -> tuple[int, int, int]:
            return number, places.get(name, -1) if cycles else 0, cycles

        self._before = moved(self._before[0], self._before[2], self._name_before)
        self._round, self._place, self._cycles = moved(self._round, self._cycles, self._name)
        self.phases = phases
        self.note_change_of_members(t_ms)

    def open_cycle(self, event: Record) -> None:
        t_ms, members, name = event["t"], event["members"], f"cycle {event['cycle']}"
        self._forget_empty_cycle()
        if (expected := self._next(t_ms)) is None:
            raise Broken("one-turn-per-cycle", f"{name} opens when no phase has anyone to act")
        number, place, able = expected
        phase = self.phases[place]
        if (event.get("round"), event.get("phase"), event["rules"]) != (number, phase["name"], phase["rules"]):
            raise Broken("one-turn-per-cycle", f"{name} should be the phase {phase['name']} of round {number}")
        names = [entity.name for entity in able]
        if names != members if phase["rules"].get("order") == "listed" else sorted(names) != sorted(members):
            raise Broken("one-turn-per-cycle", f"{name} does not have the members of {phase['name']}, in its order")
        due_ms = self._schedule.free_since_ms + self._every_ms
        if t_ms < due_ms:
            raise Broken("one-turn-per-cycle", f"{name} opens before it is due, at {seconds(due_ms)}")
        able_ms = min(entity.latest_ms if entity.refusal else 0 for entity in able)
        if t_ms > max(due_ms, able_ms, self._nobody_until_ms, self._schedule.excused_until_ms) + self._slack_ms:
            raise Broken("no-lost-wake-up", f"{name} was due at {seconds(due_ms)}, and had to wait")
        self._before = (self._round, self._place, self._cycles)
        self._name, self._name_before = phase["name"], self._name
        self._cycles = self._cycles + 1 if (number, place) == (self._round, self._place) else 1
        self._round, self._place, self._every_ms = number, place, phase["rules"].get("every_ms", 0)

    def check_nothing_is_left(self) -> None:
        self._forget_empty_cycle()
        if expected := self._next(NEVER):
            raise Broken("no-lost-wake-up", f"the session ends before the phase {self.phases[expected[1]]['name']}")

    def _forget_empty_cycle(self) -> None:
        if self._schedule.awaits_first_turn:
            (self._round, self._place, self._cycles), self._every_ms = self._before, 0
            self._name = self._name_before

    def _next(self, t_ms: float) -> tuple[int, int, list[ScheduledEntity]] | None:
        """The round and place of the first phase to come in which someone can act, and those who can."""
        later = {number for phase in self.phases for number in phase.get("rounds", ()) if number > self._round}
        for number in sorted({self._round, self._round + 1, *later}):
            for place, phase in enumerate(self.phases):
                position, latest = (number, place), (self._round, self._place)
                is_past = position < latest or (position == latest and self._cycles >= phase.get("cycles", 1))
                if is_past or number not in phase.get("rounds", [number]):
                    continue
                if able := [each for each in _members(phase, self._schedule.entities) if _can_act(each, t_ms)]:
                    return number, place, able
        return None


def _members(phase: Record, entities: Mapping[str, ScheduledEntity]) -> list[ScheduledEntity]:
    if "who" not in phase:
        return list(entities.values())
    listed = set(phase["who"])
    return [entities[name] for name in phase["who"]] + [each for each in entities.values() if each.founder in listed]


def _can_act(entity: ScheduledEntity, t_ms: float) -> bool:
    return entity.status == "ACTIVE" and (not entity.refusal or NEVER != entity.latest_ms <= t_ms)
