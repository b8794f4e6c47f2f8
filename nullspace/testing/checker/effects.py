"""What each effect does to the books and to the roster."""

from collections.abc import Callable, Sequence
from typing import Any

from nullspace.testing.checker.books import Books
from nullspace.testing.checker.invariants import Broken
from nullspace.testing.checker.residency import ResidencyCheck
from nullspace.testing.checker.roster import Member, Roster

Record = dict[str, Any]


class Room:
    def __init__(self, slack_ms: float, scripted: Sequence[bool]) -> None:
        """`scripted` says which residents follow a script, in the scenario's order."""
        self._scripted = scripted
        self.books = Books()
        self.roster = Roster(slack_ms)
        self.residents: dict[str, ResidencyCheck] = {}
        self.remote: set[str] = set()
        self.now_ms = 0
        self._messages = 0

    def take_effects(self, event: Record, actor: str) -> None:
        for effect in event.get("effects", ()):
            rule_for(effect, EFFECTS)(self, effect, actor)

    def pay(self, source: str, target: str, amount: int) -> None:
        self.books.move(source, target, amount)
        if amount:
            self.bring_back(lambda member: member.status == "DORMANT" and member.account == target)

    def bring_back(self, chosen: Callable[[Member], bool]) -> None:
        for member in filter(chosen, self.roster.members.values()):
            member.bring_back(self.now_ms)

    def said(self, effect: Record, actor: str) -> None:
        self.roster.hear(actor, effect["text"], effect.get("to", ()), effect.get("audience"), self.now_ms)
        self._messages += 1
        for name in effect.get("to", ()):
            if name in self.residents and name != actor and name in effect.get("audience", [name]):
                self.residents[name].follow("addressed", {"id": self._messages}, self.now_ms)

    def _wrote(self, effect: Record, actor: str) -> None:
        self.roster.overhear(actor, self.now_ms)

    def _environment(self, effect: Record, actor: str) -> None:
        due_ms = self.now_ms + self.roster.gap_ms
        for name in effect.get("woken", ()):
            self.roster.wake(self.roster.members[name], due_ms, due_ms)

    def _paid(self, effect: Record, actor: str) -> None:
        if effect["from"] == "operator" != actor:
            raise Broken("ledger-balances", f"{actor} mints {effect['amount']} credits")
        self.pay(effect["from"], effect["to"], effect["amount"])

    def _bought(self, effect: Record, actor: str) -> None:
        self.pay("treasury", self.roster.members[actor].account, effect["amount"])

    def _account_opened(self, effect: Record, actor: str) -> None:
        self.roster.members[effect["name"]].account = f"entity:{effect['name']}"

    def _joined(self, effect: Record, actor: str) -> None:
        name, due_ms = effect["name"], self.now_ms + effect.get("first_turn", 0)
        account = f"entity:{name}" if effect.get("own_account") else "compute"
        self.roster.members[name] = Member(name, effect["heartbeat"], account, due_ms, due_ms)

    def _spawned(self, effect: Record, actor: str) -> None:
        parent, name, due_ms = self.roster.members[actor], effect["name"], self.now_ms + self.roster.gap_ms
        self.roster.members[name] = Member(name, parent.base_ms, f"entity:{name}", due_ms, due_ms)
        self.pay(parent.account, f"entity:{name}", effect["compute"])

    def _moved_in(self, effect: Record, actor: str) -> None:
        name, scripted = effect["name"], self._scripted[len(self.residents)]
        resident = self.residents[name] = ResidencyCheck(name, in_session=True, scripted=scripted)
        resident.follow("started", {}, self.now_ms)
        if effect.get("remote"):
            self.remote.add(name)


def rule_for(record: Record, rules: dict[str, Callable[..., None]]) -> Callable[..., None]:
    if record["k"] not in rules:
        raise Broken("nothing-lost", f"this version knows no record of the kind {record['k']!r}")
    return rules[record["k"]]


def no_rule_applies(*_: object) -> None:
    """For records that move no money and wake nobody."""


EFFECTS: dict[str, Callable[..., None]] = {
    "said": Room.said,
    "wrote": Room._wrote,
    "environment": Room._environment,
    "paid": Room._paid,
    "bought": Room._bought,
    "account_opened": Room._account_opened,
    "joined": Room._joined,
    "spawned": Room._spawned,
    "moved_in": Room._moved_in,
}
EFFECTS |= dict.fromkeys(("read", "moved", "fetched", "spawning_enabled"), no_rule_applies)
