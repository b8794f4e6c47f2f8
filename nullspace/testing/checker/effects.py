"""What each effect does to the ledger and the schedule. A record of the kind `x` is checked by the method `on_x`."""

from collections.abc import Callable, Sequence
from typing import Any

from nullspace.testing.checker.invariants import Broken
from nullspace.testing.checker.ledger import LedgerCheck
from nullspace.testing.checker.phases import PhaseCheck
from nullspace.testing.checker.residency import ResidencyCheck
from nullspace.testing.checker.schedule import NEVER, ScheduleCheck, ScheduledEntity

Record = dict[str, Any]
# These move no money and wake nobody.
EFFECTS_WITHOUT_RULES = {"read", "moved", "fetched", "spawning_enabled", "closing_phrase"}
EVENTS_WITHOUT_RULES = {"halted", "cued", "orders", "first_own_call", "forked", "reseeded", "redirected", "recast"}


class EffectCheck:
    def __init__(self, slack_ms: float, scripted: Sequence[bool]) -> None:
        """`scripted` says which residents follow a script, in the scenario's order."""
        self._scripted = scripted
        self.ledger = LedgerCheck()
        self.schedule = ScheduleCheck(slack_ms)
        self.phases = PhaseCheck(self.schedule, slack_ms)
        self.residents: dict[str, ResidencyCheck] = {}
        self.remote: set[str] = set()
        self.now_ms = 0
        self.has_had_dormant = False
        self._messages = 0

    def apply_rule(self, record: Record, without_rules: set[str], *arguments: str) -> None:
        if rule := getattr(self, f"on_{record['k']}", None):
            rule(record, *arguments)
        elif record["k"] not in without_rules:
            raise Broken("nothing-lost", f"this version knows no record of the kind {record['k']!r}")

    def take_effects(self, event: Record, actor: str) -> None:
        for effect in event.get("effects", ()):
            self.apply_rule(effect, EFFECTS_WITHOUT_RULES, actor)

    def pay(self, source: str, target: str, amount: int) -> None:
        self.ledger.move(source, target, amount)
        if amount and self.has_had_dormant:
            self.bring_back(lambda entity: entity.status == "DORMANT" and entity.account == target)

    def bring_back(self, chosen: Callable[[ScheduledEntity], bool]) -> None:
        for entity in filter(chosen, self.schedule.entities.values()):
            self.schedule.bring_back(entity, self.now_ms)
            self.phases.note_change_of_members(self.now_ms)

    def on_schedule(self, effect: Record, actor: str) -> None:
        self.phases.phases = effect.get("phases", [])
        self.schedule.order, self.schedule.has_phases = effect.get("order", "shuffled"), "phases" in effect

    def on_left(self, effect: Record, actor: str) -> None:
        self.schedule.entities[actor].set_status("LEFT")

    def on_said(self, effect: Record, actor: str) -> None:
        self.schedule.hear(actor, effect["text"], effect.get("to", ()), effect.get("audience"), self.now_ms)
        self._messages += 1
        for name in effect.get("to", ()):
            if name in self.residents and name != actor and name in effect.get("audience", [name]):
                self.residents[name].follow("addressed", {"id": self._messages}, self.now_ms)

    def on_wrote(self, effect: Record, actor: str) -> None:
        self.schedule.overhear(actor, self.now_ms)

    def on_environment(self, effect: Record, actor: str) -> None:
        due_ms = self.now_ms + self.schedule.gap_ms
        self._messages += len(effect.get("told", ()))
        for name in effect.get("removed", ()):
            self.schedule.take_out_of_cycle(self.schedule.entities[name], "LEFT")
        if "phases" in effect:
            self.phases.replace(effect["phases"], self.now_ms)
            self.schedule.has_phases = True
        for name in effect.get("woken", ()):
            self.schedule.wake(self.schedule.entities[name], due_ms, due_ms)

    def on_paid(self, effect: Record, actor: str) -> None:
        if effect["from"] == "operator" != actor:
            raise Broken("ledger-balances", f"{actor} mints {effect['amount']} credits")
        self.pay(effect["from"], effect["to"], effect["amount"])

    def on_bought(self, effect: Record, actor: str) -> None:
        self.pay("treasury", self.schedule.entities[actor].account, effect["amount"])

    def on_account_opened(self, effect: Record, actor: str) -> None:
        self.schedule.entities[effect["name"]].account = f"entity:{effect['name']}"

    def on_joined(self, effect: Record, actor: str) -> None:
        name, first_turn_ms = effect["name"], effect.get("first_turn", 0)
        due_ms = NEVER if first_turn_ms is None else self.now_ms + first_turn_ms
        account = f"entity:{name}" if effect.get("own_account") else "compute"
        self.schedule.join(name, effect["heartbeat"] or NEVER, account, due_ms)

    def on_spawned(self, effect: Record, actor: str) -> None:
        parent, name, due_ms = self.schedule.entities[actor], effect["name"], self.now_ms + self.schedule.gap_ms
        self.schedule.join(name, parent.base_ms, f"entity:{name}", due_ms).founder = parent.founder or actor
        self.pay(parent.account, f"entity:{name}", effect["compute"])

    def on_moved_in(self, effect: Record, actor: str) -> None:
        name, scripted = effect["name"], self._scripted[len(self.residents)]
        resident = self.residents[name] = ResidencyCheck(name, in_session=True, scripted=scripted)
        resident.follow("started", {}, self.now_ms)
        if effect.get("remote"):
            self.remote.add(name)
