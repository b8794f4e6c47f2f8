"""Any trio code, as a process that faults can cancel."""

from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar, TypeVarTuple

import attrs
import trio

from nullspace.testing.simulator.faults import WIRE_KINDS
from nullspace.testing.simulator.processes import SHUTDOWN_S, Process
from nullspace.testing.simulator.simulation import Simulation, current
from nullspace_actors.errors import BadInput
from nullspace_actors.failures import leaves

Value = TypeVar("Value")
Arguments = TypeVarTuple("Arguments")

_MISTAKES = (AssertionError, AttributeError, LookupError, NameError, TypeError, BadInput)
"""Errors that no failure of the network excuses."""


@attrs.frozen
class TaskResult(Generic[Value]):
    """How the code ended: it returned `value`, it was `cancelled`, or a fault on a wire made it raise `error`."""

    value: Value | None = None
    cancelled: bool = False
    error: Exception | None = None

    @property
    def returned(self) -> bool:
        """Whether the code ran to its end."""
        return not self.cancelled and self.error is None


async def run_task(
    function: Callable[[*Arguments], Awaitable[Value]], *arguments: *Arguments, grace: float = SHUTDOWN_S
) -> TaskResult[Value]:
    """Runs `function(*arguments)` under the trial's faults, and returns when it has ended, cancelled or not.

    An error is raised to the test, unless it follows a fault on a wire. A test may call this several times, in turn or
    at once, and a cancellation then strikes one call and spares the others. Once cancelled, the code must end within
    `grace` seconds.
    """
    if not callable(function):
        getattr(function, "close", lambda: None)()  # a coroutine, which would warn that it was never awaited
        raise BadInput(
            "give the function and its arguments, as in run_task(transfer, 5), and not run_task(transfer(5))"
        )
    if not grace >= 0:
        raise BadInput(f"grace is a number of seconds that is not negative, and not {grace!r}")
    simulation = current()
    result: TaskResult[Value] = TaskResult(cancelled=True)

    async def run(process: Process) -> None:
        nonlocal result
        try:
            with process.scope, simulation.cancellations.watching():
                result = TaskResult(await function(*arguments))
        except Exception as error:
            result = TaskResult(error=error)
        ending = f"raises {result.error!r}" if result.error else "was cancelled" if result.cancelled else "returns"
        simulation.timeline.note(process.name, ending)

    process = simulation.start_task(run)
    process.grace_s = grace
    await _wait_for(simulation, process)
    if result.error and not _is_excused(simulation, result.error):
        raise result.error
    return result


async def _wait_for(simulation: Simulation, process: Process) -> None:
    try:
        await process.over.wait()
    except trio.Cancelled:
        simulation.machine.cancel(process)
        with trio.CancelScope(shield=True):
            await process.over.wait()
        raise
    for delivered in process.deliveries:
        await delivered.wait()


def _is_excused(simulation: Simulation, error: Exception) -> bool:
    network_failed = any(fault.kind in WIRE_KINDS for fault in simulation.struck)
    return network_failed and not any(isinstance(leaf, _MISTAKES) for leaf in leaves(error))
