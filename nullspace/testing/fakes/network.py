"""`wire`: the place in the user's code where a message crosses the network, and faults can strike it."""

import inspect
import math
import re
from collections.abc import Callable
from typing import Any

import outcome
import trio

from nullspace.testing.simulator.faults import KINDS, MOMENTS, Fault
from nullspace.testing.simulator.processes import Process
from nullspace.testing.simulator.simulation import current, current_process

_LONGEST_DELAY_S = 86_400


class Lost(ConnectionError):
    """A fault lost a message on a wire."""

    def __init__(self, name: str) -> None:
        super().__init__(f"a simulated fault lost the message on the wire {name}")
        self.is_reply = name.endswith(".reply")


async def wire(
    name: str, deliver: Callable[..., Any] | None = None, *arguments: Any, at_least_once: bool = False
) -> Any:
    """Marks where a request or a reply crosses the network. A fault loses it, as a `ConnectionError`, or delays it.

    With `deliver`, it is a whole round trip, and returns `deliver(*arguments)`, which may be async. That stands for
    the other side, so it runs on if the caller is cancelled. The request can then also arrive after the caller has
    given up and, if `at_least_once`, twice. Outside a simulation, `wire` does nothing but call `deliver`.
    """
    if (process := current_process()) is None:
        return await _call(deliver, arguments) if deliver else None
    name = re.sub(r"[^\w./-]", "_", f"wire.{name}" if name in MOMENTS or not name else name)
    if deliver is None:
        return await _cross(name, process)
    tried = ("lose", "hang", "late", "double") if at_least_once else ("lose", "hang", "late")
    fault = await _meet_fault(name, process, tried, possible=("lose", "hang", "late", "double"))
    reply = await _deliver(name, process, fault, deliver, arguments)
    await _cross(f"{name}.reply", process)
    return reply.unwrap()


async def _call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    result = function(*arguments)
    return await result if inspect.isawaitable(result) else result


async def _cross(name: str, process: Process) -> None:
    """Takes a message across with the caller waiting for it, so that `late` is no different from `hang`."""
    if fault := await _meet_fault(name, process, ("lose", "hang"), possible=("lose", "hang", "late")):
        await trio.sleep(fault.amount)


async def _meet_fault(name: str, process: Process, tried: tuple[str, ...], possible: tuple[str, ...]) -> Fault | None:
    """Acts out a loss or a hang, and returns any other fault. A search tries the kinds in `tried` by itself."""
    await trio.lowlevel.checkpoint_if_cancelled()
    fault = current().strike_wire(name, process, {kind: _amount(kind) for kind in tried}, possible)
    await trio.lowlevel.checkpoint()
    if fault and fault.kind == "lose":
        raise Lost(name)
    if fault and fault.kind == "hang":
        await trio.sleep(fault.amount)
        is_awaited = process.is_ending and current().cancellations.watches(trio.lowlevel.current_task())
        if is_awaited and trio.current_effective_deadline() == math.inf:
            # A shutdown waits for this shielded task. Only the network can end that, and a real one may never do so.
            await trio.sleep_forever()
        return None
    return fault


def _amount(kind: str) -> int:
    """A delay lasts until just after the caller's nearest time-out."""
    left_s = trio.current_effective_deadline() - trio.current_time()
    if kind in ("hang", "late") and 0 <= left_s < _LONGEST_DELAY_S:
        return math.ceil(left_s) + 1
    return KINDS[kind].amounts[0]


async def _deliver(
    name: str, process: Process, fault: Fault | None, deliver: Callable[..., Any], arguments: tuple[Any, ...]
) -> outcome.Outcome[Any]:
    simulation, delivered = current(), trio.Event()
    replies: list[outcome.Outcome[Any]] = []

    async def arrive() -> None:
        for _ in range(2 if fault and fault.kind == "double" else 1):
            simulation.timeline.note("network", f"delivers {name}")
            try:
                replies.append(outcome.Value(await _call(deliver, arguments)))
            except AssertionError:
                raise  # the test's own, which counts even if nobody waits for the reply
            except Exception as error:
                replies.append(outcome.Error(error))
        delivered.set()

    process.deliveries.append(delivered)
    simulation.start_outside(arrive, fault.amount if fault and fault.kind == "late" else 0)
    await delivered.wait()
    return replies[-1]
