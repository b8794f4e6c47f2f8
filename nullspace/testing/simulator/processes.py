"""Simulated processes, and the machine that starts another whenever one ends with its work undone.

A killed process is frozen, not cancelled, so none of its `finally` blocks runs. It is unwound only after the trial
and its assertions are over, and by then its store refuses it.
"""

import math
from collections.abc import Awaitable, Callable

import trio

from nullspace.testing.simulator.faults import Fault
from nullspace.testing.simulator.scheduler import Scheduler, TaskGroup
from nullspace.testing.simulator.user_code import describe_waits
from nullspace.testing.simulator.world import World
from nullspace_actors.errors import CannotContinue
from nullspace_actors.failures import first_leaf
from stores import Store
from stores.leases import SessionHeld
from stores.store import Driver, serve_store

SHUTDOWN_S = 3_600
"""How long a shutdown may take. It is far longer than any fault, so only a lost cancellation counts as a leak."""
_ROUNDING_S = 1e-6  # so that a clean-up which takes exactly its grace is in time
_STANDBY_S = (10, 10, 12, 10, 300)
"""A refused process's waits. It retries until a silent holder's lease must have expired, and seldom from then on."""


class Process(TaskGroup):
    """A worker, or the code of one call of `run_task`."""

    def __init__(self, number: int, *, is_task: bool = False) -> None:
        super().__init__()
        self.name = f"task {number}" if is_task else f"process {number}"
        self.is_task = is_task
        self.deliveries: list[trio.Event] = []  # each is set when a request that it put on a wire has been served
        self.scope = trio.CancelScope()
        self.over = trio.Event()
        self.killed = self.finished = self.is_ending = self.was_refused = False
        self.writers: list[int] = []
        self.restart_s = 0.0
        self.ending_from_s = self.ended_s = math.inf
        self.grace_s: float = SHUTDOWN_S  # how long it may take to end, once it is cancelled

    @property
    def is_alive(self) -> bool:
        return not self.over.is_set()


class Machine:
    def __init__(self, world: World, connect: Callable[[Process], Driver]) -> None:
        self.processes: list[Process] = []
        self._world, self._connect = world, connect
        self._scheduler: Scheduler[Process] = world.scheduler
        self._start_rival: Callable[[], None] = lambda: None
        self._clearing = False

    def current(self) -> Process | None:
        return self._scheduler.current_group()

    def start_task(self, main: Callable[[Process], Awaitable[object]]) -> Process:
        """Starts a process that has no store, and that nothing starts again."""
        self.processes.append(process := Process(len(self.processes) + 1, is_task=True))

        async def run() -> None:
            try:
                await main(process)
            except BaseException as error:
                if not isinstance(first_leaf(error), trio.Cancelled):
                    raise
                self._world.fail_with(error)
            finally:
                process.over.set()

        self._scheduler.start_in(process, self._world.nursery, run)
        return process

    async def keep_running(self, main: Callable[[Store], Awaitable[object]]) -> None:
        """Runs `main` in one process after another, until it returns in one."""
        async with trio.open_nursery() as nursery:
            self._start_rival = lambda: self._scheduler.start_in(None, nursery, lambda: self._restart_until_done(main))
            self._start_rival()
        self._start_rival = lambda: None

    async def _restart_until_done(self, main: Callable[[Store], Awaitable[object]]) -> None:
        refusals = 0
        while not (process := await self._run_process(main)).finished:
            refusals = refusals + 1 if process.was_refused else 0
            await trio.sleep(_STANDBY_S[:refusals][-1] if refusals else process.restart_s)

    async def _run_process(self, main: Callable[[Store], Awaitable[object]]) -> Process:
        self.processes.append(process := Process(len(self.processes) + 1))
        self._scheduler.start_in(process, self._world.nursery, lambda: self._process_main(process, main))
        await process.over.wait()
        if process.tasks and not process.killed:
            self._world.fail("no-task-leak", f"{process.name} has ended, and left {_tasks_of(process)}")
        return process

    async def _process_main(self, process: Process, main: Callable[[Store], Awaitable[object]]) -> None:
        try:
            with process.scope:
                async with serve_store(self._connect(process)) as store:
                    await main(store)
                process.finished = not process.scope.cancel_called
            self._world.timeline.note(process.name, "has finished" if process.finished else "has shut down")
        except SessionHeld:
            process.was_refused = True
        except CannotContinue as error:
            self._world.timeline.note(process.name, f"exits: {error}")
            process.restart_s = 1
        except Exception as error:
            self._world.fail_with(error)
        finally:
            self._mark_dead(process)

    def _mark_dead(self, process: Process) -> None:
        if not self._clearing:
            self._world.db.mark_dead(process.writers)
        process.ended_s = min(process.ended_s, trio.current_time())
        process.over.set()

    def inflict(self, fault: Fault, process: Process) -> bool:
        """Carries out a fault that strikes a whole process. Returns False for any other kind."""
        match fault.kind:
            case "cancel":
                self.cancel(process)
            case "crash":
                process.killed, process.restart_s = True, fault.amount
                self._scheduler.freeze(process)
                self._mark_dead(process)
            case "pause":
                self._scheduler.freeze(process)
                self._world.start_outside(lambda: self._wake(process), fault.amount)
                self._start_rival()
            case "rival":
                self._start_rival()
            case _:
                return False
        return True

    def cancel(self, process: Process) -> None:
        process.scope.cancel()
        self.expect_shutdown(process)

    def _wake(self, process: Process) -> None:
        if not process.killed:
            self._world.timeline.note(process.name, "wakes from its pause")
            self._scheduler.thaw(process)

    def expect_shutdown(self, process: Process | None = None) -> None:
        if (ending := process or self.current()) is not None:
            ending.is_ending = True
            ending.ending_from_s = min(ending.ending_from_s, trio.current_time())
            self._world.start_outside(lambda: self._await_shutdown(ending))

    def seconds_in_shutdown(self) -> float:
        """How long processes have so far taken to end. The user's clean-up decides that, and work waits for it."""
        now_s = self._world.clock.current_time()
        return sum(max(min(each.ended_s, now_s) - each.ending_from_s, 0) for each in self.processes)

    async def _await_shutdown(self, process: Process) -> None:
        with trio.move_on_after(process.grace_s + _ROUNDING_S):
            await process.over.wait()
            return
        self._report_stuck(process)

    def _report_stuck(self, process: Process) -> None:
        self._world.fail("no-task-leak", f"{process.name} was cancelled, and still has {_tasks_of(process)}")

    async def check_no_task_is_left(self) -> None:
        """Once the trial's nurseries have closed, only a system task can be left. It gets time to end by itself."""
        for process in self.processes:
            if process.is_task and process.tasks and not process.killed:
                await trio.sleep(process.grace_s)
                if process.tasks:
                    self._world.fail("no-task-leak", f"{process.name} has ended, and left {_tasks_of(process)}")

    def give_up(self) -> None:
        """Fails the run, which has used up its scheduling points."""
        if self._clearing:
            return self._scheduler.abandon()
        for process in self.processes:
            if process.is_ending and process.is_alive:
                self._report_stuck(process)
        waits = describe_waits(self._scheduler.tasks)
        self._world.fail("work-finishes", f"the code keeps running, and the work does not end{waits}")

    async def unwind_all(self) -> None:
        self._clearing = True
        for process in self.processes:
            process.killed = True
            self._scheduler.thaw(process)
        with trio.CancelScope(shield=True):
            for pause_s in (0, 1, SHUTDOWN_S):
                if self._has_tasks():
                    await trio.sleep(pause_s)
            if self._has_tasks():
                self._scheduler.abandon()

    def _has_tasks(self) -> bool:
        return bool(self._world.nursery.child_tasks) or any(process.tasks for process in self.processes)


def _tasks_of(process: Process) -> str:
    """Gives the user's lines at which its tasks wait, or else names the newest, for which the older ones wait."""
    if waits := describe_waits(process.tasks):
        return f"work that does not end{waits}"
    return f"{len(process.tasks)} tasks, among them {', '.join(task.name for task in list(process.tasks)[-2:])}"
