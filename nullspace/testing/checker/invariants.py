"""What must always hold, by name."""

from collections.abc import Callable

from attrs import frozen

INVARIANTS = {
    "one-turn-per-cycle": "each entity that is due when a cycle starts takes one turn in it, and no other does",
    "no-lost-wake-up": "whoever is due, or has been woken, gets to act on time",
    "rejected-has-no-effect": "a rejected turn changes nothing but its payer's balance",
    "failed-is-free": "a failed turn has no effect, and pays only for calls that its own mind made",
    "hold-resolves-once": "each hold is settled or released once, for no more than was held",
    "ledger-balances": "credits are neither made nor lost, and no balance is negative",
    "caps-hold": "spending never passes a cap",
    "paid-once": "in virtual time, a model is never asked again for a reply that could be stored",
    "one-lease": "one run holds a resident's lease at a time, under a token that only rises",
    "no-stale-commit": "a run or a process that was stopped or replaced commits nothing",
    "uncertain-lease-kept": "an uncertain result keeps its lease until it expires",
    "intent-before-send": "nothing leaves the process before its record is durable",
    "at-most-one-effect": "a publication takes effect at most once, and the journal tells the truth about it",
    "stop-holds": "what is stopped, blocked or suspended acts again only at the operator's word",
    "nothing-lost": "all that was acknowledged is in the store, whole and in order",
    "deleted-is-gone": "a deleted session sends nothing, and none of its rows is left or written again",
    "no-task-leak": "a cancelled process ends, and leaves no task behind",
    "cancel-propagates": "a cancellation reaches the scope that caused it, and no other",
    "no-deadlock": "tasks do not wait for each other for ever",
    "no-crash": "no fault makes the code raise an error that it does not handle",
    "work-finishes": "once the faults end, the work gets done",
    "same-history": "task order and interruptions do not change a session's history",
    "assertion": "the test's own assertions hold",
}
"""What must always hold: by the name of each invariant, a sentence that states it."""


@frozen
class Violation:
    """An invariant that did not hold, by its name in `INVARIANTS`, and what happened instead."""

    invariant: str
    detail: str

    def at(self, place: str) -> "Violation":
        return Violation(self.invariant, f"{self.detail} ({place})")

    def __str__(self) -> str:
        return f"{self.invariant}: {self.detail}"


class Broken(Exception):
    """Raised at a history's first violation, since what follows would only repeat it."""

    def __init__(self, invariant: str, detail: str) -> None:
        super().__init__(f"{invariant}: {detail}")
        self.violation = Violation(invariant, detail)


def seconds(t_ms: float) -> str:
    return f"{t_ms / 1000:.3f}".rstrip("0").rstrip(".") + " s"


def first_violation(check: Callable[..., None], *arguments: object) -> Violation | None:
    """Runs the check of one history. A record that it cannot read is a violation too."""
    try:
        check(*arguments)
    except Broken as broken:
        return broken.violation
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        return Violation("nothing-lost", f"the record is damaged: {type(error).__name__}: {error}")
    return None
