"""Notes where in a run a fault is worth trying, so that a search need not try every one everywhere.

Most of a worker's scheduling points are alike: since the one before, nothing was committed, none of the user's code
ran and no moment passed. A fault at such a point leaves the same state behind as at that earlier one.
"""

from collections.abc import Hashable, Iterable

from attrs import frozen
from trio.lowlevel import Task

from nullspace.testing.simulator.cancellations import CancellationWatch
from nullspace.testing.simulator.faults import KINDS, Fault
from nullspace.testing.simulator.user_code import Stack, stack_of, waits_in_user_code

_CHANGE_NOTHING = ("commit", "think", "decide", "step")
"""Most transactions only read, and the other three come before the user's code has run."""
_TRIED_AT_FIRST = {
    "think": ("error",),
    "model_call": ("error", "deaf"),
    "step": ("deaf",),
    "send": ("lose", "late", "double"),
    "receipt": ("lose", "late"),
    "look_up": ("hang", "error"),
}


@frozen
class Site:
    faults: tuple[Fault, ...]
    place: Hashable
    """Where in the user's code it is. Two runs that pass the same place give the same value."""
    struck_before: int
    task: Task | None = None
    """The task that uses the wire, or whose own step led to the point."""
    is_wire: bool = False


class Sites:
    def __init__(self, watch: CancellationWatch, struck: list[Fault]) -> None:
        self.found: list[Site] = []
        self.has_changed = True
        self._watch, self._struck = watch, struck
        self._entries_and_exits = 0
        self._stacks: dict[Task, Stack] = {}

    def at_worker_point(self, occurrence: int, task: Task) -> None:
        stack = stack_of(task) if self._watch.is_watching and self._watch.watches(task) else ()
        user_code_ran = stack != self._stacks.get(task, ()) or (bool(stack) and waits_in_user_code(task))
        if self.has_changed or user_code_ran or self._entries_and_exits != self._watch.entries_and_exits:
            # With no callback to cancel, a shutdown is to the user's code what a crash is.
            kinds = ("cancel", "stop", "crash") if self._watch.is_watching else ("stop", "crash")
            self._add(kinds, "point", occurrence, stack, task)
        self._stacks[task], self._entries_and_exits = stack, self._watch.entries_and_exits
        self.has_changed = False

    def at_task_point(self, occurrence: int, stack: Stack, task: Task | None) -> None:
        self._add(["cancel"], "point", occurrence, stack, task)

    def at_moment(self, moment: str, occurrence: int) -> None:
        if moment not in _CHANGE_NOTHING:
            self.has_changed = True
        if occurrence == 1 and moment in _TRIED_AT_FIRST:
            self._add(_TRIED_AT_FIRST[moment], moment, occurrence, moment)

    def at_wire(self, faults: Iterable[Fault], place: Hashable, sender: Task) -> None:
        self.found.append(Site(tuple(faults), place, len(self._struck), sender, is_wire=True))

    def _add(
        self, kinds: Iterable[str], moment: str, occurrence: int, place: Hashable, task: Task | None = None
    ) -> None:
        faults = tuple(Fault(kind, moment, occurrence, KINDS[kind].amounts[0]) for kind in kinds)
        self.found.append(Site(faults, place, len(self._struck), task))
