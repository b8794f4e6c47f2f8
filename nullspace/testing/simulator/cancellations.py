"""Follows each `Cancelled` that trio raises in the user's code, to see that it reaches the scope that caused it.

A cancelled scope raises anew at every checkpoint, so how the code ends says little: it may have swallowed one
`Cancelled`, carried on, and let the next one through. What tells is whether the *first* can still be found, among
the causes and members of the exception that leaves the scope. Trio has no public hook for either end of that, so
this module reads a task's next outcome and wraps the closing of a scope.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import outcome
import trio
from attrs import define
from trio._core._run import CancelStatus
from trio.lowlevel import Task

from nullspace.testing.simulator.replacing import replaced
from nullspace.testing.simulator.user_code import describe_line, stack_of_error, was_caught_by_user
from nullspace_actors.failures import leaves


@define(eq=False)
class _Raised:
    """A `Cancelled` on its way out."""

    errors: list[BaseException]  # the first, and any that a library, such as an exit stack, put in its place
    task: Task
    destination: CancelStatus  # the scope that will absorb it, or the edge of the user's code if that comes first
    carrier: BaseException  # the latest of them, or the last group that took it in

    def is_among(self, history: list[BaseException]) -> bool:
        return any(error in history for error in self.errors)


class CancellationWatch(trio.abc.Instrument):
    def __init__(self, on_swallowed: Callable[[str], None], on_cancelled_from_outside: Callable[[Task], None]) -> None:
        self.entries_and_exits = 0
        self._on_swallowed, self._on_cancelled_from_outside = on_swallowed, on_cancelled_from_outside
        self._edges: dict[CancelStatus, Task] = {}
        self._cancelled_s: dict[CancelStatus, float] = {}
        self._raised: list[_Raised] = []

    @property
    def is_watching(self) -> bool:
        return bool(self._edges)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Marks the code inside as the user's, along with the tasks in any nursery that it opens."""
        with trio.CancelScope():
            task = trio.lowlevel.current_task()
            edge = task._cancel_status
            self._edges[edge] = task
            self.entries_and_exits += 1
            try:
                yield
            finally:
                del self._edges[edge]
                self._cancelled_s.pop(edge, None)
                self.entries_and_exits += 1

    def watches(self, task: Task) -> bool:
        return not self._edges.keys().isdisjoint(_scopes_around(task._cancel_status))

    def still_running_after(self, seconds: float) -> list[Task]:
        """The tasks whose watched code was cancelled this long ago. Call it before each jump of the clock."""
        now = trio.current_time()
        return [
            task
            for edge, task in self._edges.items()
            if edge.effectively_cancelled and now - self._cancelled_s.setdefault(edge, now) > seconds
        ]

    def has_own_deadline(self, task: Task) -> bool:
        """Whether a sleep or a time-out will end its wait. Those outside the watched code do not count."""
        for status in _scopes_around(task._cancel_status):
            if status in self._edges:
                break
            if status._scope.deadline < math.inf:
                return True
        return False

    @contextmanager
    def installed(self) -> Iterator[None]:
        close = trio.CancelScope._close

        def watched_close(scope: trio.CancelScope, error: BaseException | None) -> BaseException | None:
            if self._raised and scope._cancel_status is not None:
                self._check_close(scope._cancel_status, error)
            return close(scope, error)

        with replaced(trio.CancelScope, _close=watched_close):
            yield

    def before_task_step(self, task: Task) -> None:
        sent = task._next_send
        if not (self._edges and isinstance(sent, outcome.Error) and isinstance(sent.error, trio.Cancelled)):
            return
        if (destination := self._destination(task._cancel_status)) is None:
            return
        if destination in self._edges:
            self._on_cancelled_from_outside(task)
        earlier = next((each for each in self._raised if each.task is task and each.destination is destination), None)
        if earlier is None:
            self._raised.append(_Raised([sent.error], task, destination, sent.error))
        elif not was_caught_by_user(earlier.carrier):
            earlier.errors.append(sent.error)
            earlier.carrier = sent.error

    def _destination(self, innermost: CancelStatus | None) -> CancelStatus | None:
        """Where a `Cancelled` that is raised in this scope must get to. None if that is not in watched code."""
        destination = None
        for status in _scopes_around(innermost):
            if status in self._edges:
                return destination or status
            if not status.parent_cancellation_is_visible_to_us:
                destination = destination or status
        return None

    def _check_close(self, status: CancelStatus, error: BaseException | None) -> None:
        members = leaves(error) if error else []
        history = _history(error)
        if status._scope.shield:
            # If a shielded clean-up has failed or timed out, its error may rightly take the cancellation's place.
            self._raised = [each for each in self._raised if not each.is_among(history) or each.destination is status]
        for raised in list(self._raised):
            if isinstance(error, BaseExceptionGroup) and raised.carrier in history:
                raised.carrier = error
            if raised.destination is not status:
                continue
            self._raised.remove(raised)
            if not all(isinstance(member, trio.Cancelled) for member in members):
                continue  # another error took its place, and is not lost
            # Python does not link the `GeneratorExit` of `aclose` to the error that led to it.
            if not raised.is_among(history) and not any(isinstance(each, GeneratorExit) for each in history):
                self._on_swallowed(_describe(raised))
            elif status.parent_cancellation_is_visible_to_us and (further := self._destination(status.parent)):
                raised.destination = further
                self._raised.append(raised)


def _scopes_around(status: CancelStatus | None) -> Iterator[CancelStatus]:
    while status is not None:
        yield status
        status = status.parent


def _history(error: BaseException | None) -> list[BaseException]:
    """The error, and all that led to it or that it holds."""
    found = [error] if error else []
    for each in found:
        members = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        found += [other for other in (each.__context__, each.__cause__, *members) if other and other not in found]
    return found


def _describe(raised: _Raised) -> str:
    """A traceback grows as far as the frame that catches the error, so its outermost frame is the culprit."""
    caught_in, raised_in = stack_of_error(raised.carrier)[:1], stack_of_error(raised.errors[-1])
    places = [f"caught around {describe_line(caught_in)}"]
    if raised_in and raised_in[-1:] != caught_in:
        places.append(f"raised at {describe_line(raised_in)}")
    return "\n    ".join(["trio.Cancelled was caught and not raised again", *places])
