"""What can go wrong, and when. A fault is written `kind[:amount]@moment[:occurrence]`, as in `pause:45@intent:2`."""

import re
from collections.abc import Collection, Iterable, Mapping
from random import Random

from attrs import frozen

from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote

MOMENTS = {
    "point": "a task has run up to its next wait",
    "commit": "a transaction is about to run",
    "think": "a mind has been asked for its action",
    "model_call": "a model has been asked, and has not answered",
    "decide": "a resident has been asked for its decision",
    "step": "a resident's step has begun",
    "intent": "a publication's intent is durable, and nothing has been sent",
    "send": "a publication is on its way to the receiver",
    "receipt": "the receiver has the publication, and the sender does not know it yet",
    "look_up": "a receiver has been asked whether it has a publication",
}
_CALLBACKS = ("think", "model_call", "decide", "step")


@frozen
class Kind:
    meaning: str
    moments: tuple[str, ...] = ()  # none means any, a test's own included
    amounts: tuple[int, ...] = (0,)  # the first is the default, and random plans draw from all
    keeps_history: bool = True  # whether a session in virtual time must end just as it would have without it


KINDS = {
    "cancel": Kind("the process is told to shut down"),
    "crash": Kind("the process is killed, and the next starts {} s later", amounts=(0, 0, 5, 100)),
    "stop": Kind("the operator's stop, from another process", amounts=(0, 0, 1, 2, 3), keeps_history=False),
    "pause": Kind("the process freezes for {} s while another stands by", amounts=(75, 2, 29, 33, 45)),
    "rival": Kind("a second process competes for the work"),
    "jump": Kind("the system's date jumps by {} s", amounts=(90, 20, 600, -20, -90)),
    "busy": Kind("the store is locked", ("commit",)),
    "full": Kind("the disk is full, and the transaction rolls back", ("commit",)),
    "unsure": Kind("the commit succeeds and reports failure", ("commit",)),
    "slow": Kind("the transaction waits {} s for the disk", ("commit",), (5, 1, 35, 70)),
    "hang": Kind("it hangs for {} s", (*_CALLBACKS, "look_up"), (400, 5, 31), False),
    "deaf": Kind("it takes {} s and ignores cancellation", _CALLBACKS, (45, 1, 90, 400), False),
    "error": Kind("it raises an error", (*_CALLBACKS, "look_up"), keeps_history=False),
    "garbage": Kind("it answers nonsense", ("think", "model_call", "decide"), tuple(range(8)), False),
    "lose": Kind("it is lost, and the sender gets an error", ("send", "receipt"), keeps_history=False),
    "late": Kind("it is {} s late, and cannot be recalled", ("send", "receipt"), (45, 5, 90), False),
    "double": Kind("it is delivered twice", ("send",), keeps_history=False),
}
_WRITTEN = re.compile(r"(\w+)(?::(-?\d{1,6}))?@(\w+)(?::([1-9]\d{0,8}))?")


@frozen
class Fault:
    kind: str
    moment: str = "point"
    occurrence: int = 1
    amount: int = 0

    @classmethod
    def parse(cls, text: str) -> "Fault":
        if not (match := _WRITTEN.fullmatch(text)):
            raise BadInput(f"{quote(text)} is not a fault; write one like crash@point:12 or pause:45@intent")
        name, amount, moment, occurrence = match.groups()
        if name not in KINDS:
            raise BadInput(f"unknown fault {quote(name)}; {suggest(name, KINDS)}")
        kind = KINDS[name]
        if kind.moments and moment not in kind.moments:
            raise BadInput(f"{name} cannot strike at {moment}, only at {', '.join(kind.moments)}")
        if amount and int(amount) < 0 and name != "jump":
            raise BadInput(f"the amount in {quote(text)} cannot be negative")
        return cls(name, moment, int(occurrence or 1), int(amount) if amount else kind.amounts[0])

    @property
    def meaning(self) -> str:
        return KINDS[self.kind].meaning.format(self.amount)

    def __str__(self) -> str:
        amount = "" if self.amount == KINDS[self.kind].amounts[0] else f":{self.amount}"
        return f"{self.kind}{amount}@{self.moment}:{self.occurrence}"


def parse_faults(written: str | Iterable[str | Fault]) -> tuple[Fault, ...]:
    """Text may hold several, with commas or spaces between them. `none` holds none."""
    items = written.replace(",", " ").split() if isinstance(written, str) else written
    return tuple(item if isinstance(item, Fault) else Fault.parse(item) for item in items if item != "none")


def random_faults(seed: int, reached: Mapping[str, int], without: Collection[str] = ()) -> tuple[Fault, ...]:
    """One to five faults, placed among the moments that a run without faults has `reached`.

    Each seed draws from a few kinds only, and often puts a fault close behind another. Both find more than an even
    spread does, because recovery from one fault is where the next does harm.
    """
    random = Random(f"faults {seed}")
    reached = {**reached, "look_up": 1} if reached.get("send") else reached
    places = {name: [m for m in kind.moments or sorted(reached) if m in reached] for name, kind in KINDS.items()}
    kinds = random.choices([name for name in KINDS if places[name]], k=3) + random.sample(
        ["crash", "cancel", "stop"], 1
    )
    faults: list[Fault] = []
    for name in random.choices(kinds, k=random.randint(1, 5)):
        moment = "point" if "point" in places[name] and random.random() < 0.5 else random.choice(places[name])
        occurrence = random.randint(1, reached[moment])
        if faults and faults[-1].moment == moment and random.random() < 0.5:
            occurrence = faults[-1].occurrence + random.randint(1, 30 if moment == "point" else 2)
        faults.append(Fault(name, moment, occurrence, random.choice(KINDS[name].amounts)))
    return tuple(fault for fault in faults if fault.kind not in without)
