"""What outlives every simulated process: the clock, the database, the timeline and the outcome of the run."""

import inspect
import sys
import traceback
from collections.abc import Callable
from random import Random
from typing import Any

import trio
import trio.testing

from nullspace.testing.checker.invariants import Broken, Violation
from nullspace.testing.simulator.faults import Fault
from nullspace.testing.simulator.scheduler import Scheduler
from nullspace.testing.simulator.timeline import Timeline
from nullspace.testing.simulator.user_code import describe_line, stack_of_error
from nullspace_actors.errors import BadInput
from nullspace_actors.failures import first_leaf
from stores.simulated import SimulatedDatabase


class World:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = Random(f"simulation {seed}")
        self.clock = trio.testing.MockClock(autojump_threshold=0)
        self.db = SimulatedDatabase()
        self.timeline = Timeline(self.clock)
        self.struck: list[Fault] = []
        self.violation: Violation | None = None
        self.nursery: trio.Nursery
        self.scheduler: Scheduler[Any]
        self._scope = trio.CancelScope()
        self._is_over = False
        self._error: BaseException | None = None

    def start_outside(self, work: Callable[[], object], after_s: float = 0) -> None:
        """Calls a plain or async function in a task that belongs to no process, and so outlives a crash."""

        async def run() -> None:
            try:
                await trio.sleep(after_s)
                if inspect.isawaitable(result := work()):
                    await result
            except BaseException as error:
                if not isinstance(first_leaf(error), (Exception, trio.Cancelled, *_assertion_errors())):
                    raise
                self.fail_with(error)

        self.scheduler.start_in(None, self.nursery, run)

    def fail(self, invariant: str, detail: str) -> None:
        """Ends the run with a violation. Once it is over, processes are being unwound and nothing more counts."""
        if not self._is_over:
            self.violation = Violation(invariant, detail)
            self._end()

    def _end(self) -> None:
        self._is_over = True
        self._scope.cancel()

    def fail_with(self, error: BaseException) -> None:
        error = first_leaf(error)
        if isinstance(error, Broken):
            self.fail(error.violation.invariant, error.violation.detail)
        elif isinstance(error, trio.Cancelled):
            place = describe_line(stack_of_error(error))
            self.fail("cancel-propagates", f"trio.Cancelled was raised in code that nobody cancelled\n    at {place}")
        elif isinstance(error, BadInput) and not self.struck:
            self._error = error
            self._end()
        else:
            self.fail("assertion" if isinstance(error, _assertion_errors()) else "no-crash", describe_error(error))


def _assertion_errors() -> tuple[type[BaseException], ...]:
    """`pytest.fail` and `pytest.raises` fail a test with an error that is no `Exception`."""
    pytest = sys.modules.get("pytest")
    return (AssertionError, pytest.fail.Exception) if pytest else (AssertionError,)


def describe_error(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)[-1:]
    first_line, _, rest = (str(error) or "".join(frame.line or "" for frame in frames)).partition("\n")
    place = "".join(f" ({frame.filename}:{frame.lineno})" for frame in frames)
    if (stack := stack_of_error(error)) and stack[-1][0].co_filename != frames[0].filename:
        place += f"\n    from {describe_line(stack)}"
    return f"{type(error).__name__}: {first_line}{place}\n{rest}".rstrip()
