"""What can go wrong, and when. A fault is written `kind[:amount]@moment[:occurrence]`, as in `pause:45@intent:2`."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from random import Random
from typing import Any

from attrs import frozen

from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote

_CALLBACKS = ("think", "model_call", "decide", "step")


@frozen
class FaultKind:
    meaning: str
    moments: tuple[str, ...] = ()  # none means any, a test's own included
    amounts: tuple[int, ...] = (0,)  # the first is the default, and random plans draw from all
    keeps_history: bool = True  # whether a session in virtual time must end just as it would have without it


KINDS = {
    "cancel": FaultKind("it is cancelled, as by a shutdown"),
    "crash": FaultKind("the process is killed, and the next starts {} s later", amounts=(0, 0, 5, 100)),
    "stop": FaultKind("the operator's stop, from another process", amounts=(0, 0, 1, 2, 3), keeps_history=False),
    "pause": FaultKind("the process freezes for {} s while another stands by", amounts=(75, 2, 29, 33, 45)),
    "rival": FaultKind("a second process competes for the work"),
    "jump": FaultKind("the system's date jumps by {} s", amounts=(90, 20, 600, -20, -90)),
    "busy": FaultKind("the store is locked", ("commit",)),
    "full": FaultKind("the disk is full, and the transaction rolls back", ("commit",)),
    "unsure": FaultKind("the commit succeeds and reports failure", ("commit",)),
    "slow": FaultKind("the transaction waits {} s for the disk", ("commit",), (5, 1, 35, 70)),
    "hang": FaultKind("it hangs for {} s", (*_CALLBACKS, "look_up"), (400, 5, 31), False),
    "deaf": FaultKind("it takes {} s and ignores cancellation", _CALLBACKS, (45, 1, 90, 400), False),
    "error": FaultKind("it raises an error", (*_CALLBACKS, "look_up"), keeps_history=False),
    "garbage": FaultKind("it answers nonsense", ("think", "model_call", "decide"), tuple(range(8)), False),
    "outage": FaultKind("the provider fails, and refuses every request for {} s", ("model_call",), (40, 1, 3), False),
    "cap": FaultKind("the spending cap is {} thousand credits, until it halts the run", ("budget",), (5, 0, 3, 8, 13)),
    "command": FaultKind("the operator gives another command", ("think", "model_call"), tuple(range(4)), False),
    "delete": FaultKind("the operator deletes a session, from another process", amounts=(0, 0, 1)),
    "lose": FaultKind("it is lost, and the sender gets an error", ("send", "receipt"), keeps_history=False),
    "late": FaultKind("it is {} s late, and cannot be recalled", ("send", "receipt"), (45, 5, 90), False),
    "double": FaultKind("it is delivered twice", ("send",), keeps_history=False),
}
MOMENTS = {"point", "intent", "obeyed", *(moment for kind in KINDS.values() for moment in kind.moments)}
"""Those that the simulator marks itself. docs/simulator.md says when each comes."""
EXTRA_KINDS = ("outage", "cap", "command", "delete")
"""Those that strike only a scenario, and only when asked for, since few tests' own assertions would survive them."""
WIRE_KINDS = ("lose", "hang", "late", "double")
"""Those that also strike at a `wire`."""
TASK_KINDS = ("cancel", "crash")
"""Those that can strike the code of `run_task` at any moment. A crash comes only if the test asks for it."""
_WRITTEN = re.compile(r"(\w+)(?::(-?\d{1,6}))?@([\w./-]+)(?::([1-9]\d{0,8}))?")


@frozen
class Fault:
    """One fault to inject: its kind, the moment at which it strikes, which occurrence of that, and how hard."""

    kind: str
    moment: str = "point"
    occurrence: int = 1
    amount: int = 0

    @classmethod
    def parse(cls, text: str) -> "Fault":
        """Reads a fault that is written like `crash@point:12` or `pause:45@intent`."""
        if not (match := _WRITTEN.fullmatch(text)):
            raise BadInput(f"{quote(text)} is not a fault; write one like crash@point:12 or pause:45@intent")
        name, amount, moment, occurrence = match.groups()
        require_kind(name)
        kind = KINDS[name]
        may_be_a_wire = name in WIRE_KINDS and moment not in MOMENTS
        if kind.moments and moment not in kind.moments and not may_be_a_wire:
            places = [*kind.moments, "a wire"] if name in WIRE_KINDS else kind.moments
            raise BadInput(f"{name} cannot strike at {moment}, only at {', '.join(places)}")
        if amount and int(amount) < 0 and name != "jump":
            raise BadInput(f"the amount in {quote(text)} cannot be negative")
        return cls(name, moment, int(occurrence or 1), int(amount) if amount else kind.amounts[0])

    @property
    def meaning(self) -> str:
        """What it does, in words."""
        return KINDS[self.kind].meaning.format(self.amount)

    def __str__(self) -> str:
        amount = "" if self.amount == KINDS[self.kind].amounts[0] else f":{self.amount}"
        return f"{self.kind}{amount}@{self.moment}:{self.occurrence}"


def require_kind(name: str) -> None:
    if name not in KINDS:
        raise BadInput(f"unknown fault {quote(name)}; {suggest(name, KINDS)}")


def listed(written: str | Iterable[Any]) -> list[Any]:
    """Splits text at commas and spaces. Anything else is a list already."""
    return written.replace(",", " ").split() if isinstance(written, str) else list(written)


def parse_faults(written: str | Iterable[str | Fault]) -> tuple[Fault, ...]:
    return tuple(item if isinstance(item, Fault) else Fault.parse(item) for item in listed(written) if item != "none")


def random_faults(
    seed: int, reached: Mapping[str, int], without: Collection[str] = (), also: Collection[str] = ()
) -> tuple[Fault, ...]:
    """One to five faults, placed among the moments that a run without faults has `reached`.

    Each seed draws from a few kinds only, and often puts a fault close behind another. Both find more than an even
    spread does, because recovery from one fault is where the next does harm.
    """
    random = Random(f"faults {seed}")
    reached = {**reached, "look_up": 1} if reached.get("send") else reached
    places = {name: [m for m in kind.moments or sorted(reached) if m in reached] for name, kind in KINDS.items()}
    possible = [name for name in KINDS if places[name] and (name in also or name not in EXTRA_KINDS)]
    kinds = random.choices(possible, k=3) + random.sample(["crash", "cancel", "stop"], 1)
    faults: list[Fault] = []
    for name in random.choices(kinds, k=random.randint(1, 5)):
        moment = "point" if "point" in places[name] and random.random() < 0.5 else random.choice(places[name])
        occurrence = random.randint(1, reached[moment])
        if faults and faults[-1].moment == moment and random.random() < 0.5:
            occurrence = faults[-1].occurrence + random.randint(1, 30 if moment == "point" else 2)
        faults.append(Fault(name, moment, occurrence, random.choice(KINDS[name].amounts)))
    return tuple(fault for fault in faults if fault.kind not in without)


def random_choice_of(seed: int, faults: Sequence[Fault]) -> tuple[Fault, ...]:
    """Up to three of the faults. Each kind is as likely as another, however many places it has."""
    random = Random(f"choice {seed}")
    kinds = sorted({fault.kind for fault in faults})
    chosen = random.choices(kinds, k=random.choice((0, 1, 1, 1, 2, 2, 3))) if kinds else []
    drawn = [random.choice([fault for fault in faults if fault.kind == kind]) for kind in chosen]
    return tuple({(fault.moment, fault.occurrence): fault for fault in drawn}.values())
