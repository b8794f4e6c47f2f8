"""One run of a trial under a seed and a list of faults."""

import logging
import math
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext

import trio
from trio.lowlevel import Task

from nullspace.testing.checker.invariants import Violation
from nullspace.testing.checker.store import check_store
from nullspace.testing.simulator import preloading  # noqa: F401
from nullspace.testing.simulator.cancellations import CancellationWatch
from nullspace.testing.simulator.deadlocks import DeadlockWatch
from nullspace.testing.simulator.disk import SimulatedDriver
from nullspace.testing.simulator.faults import KINDS, MOMENTS, TASK_KINDS, Fault
from nullspace.testing.simulator.isolation import isolated
from nullspace.testing.simulator.processes import SHUTDOWN_S, Machine, Process
from nullspace.testing.simulator.randomness import seeded_randomness
from nullspace.testing.simulator.replacing import replaced
from nullspace.testing.simulator.scheduler import Scheduler
from nullspace.testing.simulator.sites import Sites
from nullspace.testing.simulator.user_code import describe_waits, stack_of
from nullspace.testing.simulator.world import World, describe_error
from nullspace_actors.errors import BadInput
from nullspace_actors.failures import first_leaf

Trial = Callable[[], Awaitable[object]]
"""Builds its fakes afresh, runs a task, a scenario or a resident, and asserts whatever it likes."""

FIRST_DATE = 1_800_000_000.0
_LONGEST_RUN_S = 400 * 86_400
_running: list["Simulation"] = []  # at most one, since trio has one scheduler hook for the whole process


class Simulation(World):
    def __init__(
        self,
        seed: int,
        faults: Sequence[Fault],
        most_points: int,
        *,
        notes_sites: bool = False,
        guesses: Sequence[bool] = (),
    ) -> None:
        """`guesses` are the answers that `guess` gives, in order."""
        super().__init__(seed)
        self.scheduler = Scheduler(seed, self._after_step, self._on_idle)
        self.machine = Machine(self, lambda process: SimulatedDriver(self, process, self.strike, self._on_write))
        self._deadlocks = DeadlockWatch(self._on_deadlock)
        self.cancellations = CancellationWatch(self._on_swallowed, self._deadlocks.on_given_up)
        self.sites = Sites(self.cancellations, self.struck)
        self.runs_tasks = False  # and no worker
        self.steps = 0  # of all tasks, the test's own included
        self.guesses_made = 0
        self.reached: Counter[str] = Counter()
        self.faults_end_s = 0.0
        self.harmless: set[Fault] = set()  # a provider's faults, which must not change a history
        self.features: set[str] = set()  # what the run has used of the runtime
        self.ran_out = False  # of scheduling points
        self.histories: dict[str, list[bytes]] | None = None  # by session, if they should equal a baseline run's
        self.unfinished: str | None = None  # work that is left over, which a baseline run may leave too

        self.step_s = 0.0  # the time that a task takes to reach its next wait
        self.on_stop: Callable[[int], None] = lambda target: None
        self.on_command: Callable[[Fault], None] = lambda fault: None
        self.on_commit: Callable[[Process | None], None] = lambda process: None
        self._planned: dict[tuple[str, int], list[Fault]] = {}
        for fault in faults:
            self._planned.setdefault((fault.moment, fault.occurrence), []).append(fault)
        self._most_points = self._most_other_steps = most_points
        self._wants_sites, self._guesses, self._fault_count = notes_sites, guesses, len(faults)
        self._patches = ExitStack()
        self._date_offset_s = FIRST_DATE

    @property
    def _notes_sites(self) -> bool:
        """Only those after the last fault are new. An earlier run has passed the rest."""
        return self._wants_sites and len(self.struck) == self._fault_count

    def date(self) -> float:
        return self._date_offset_s + self.clock.current_time()

    def attach_harness(self, on_commit: Callable[[Process | None], None], on_stop: Callable[[int], None]) -> None:
        if self.machine.processes:
            raise BadInput("a trial runs one scenario, one resident or tasks; put the second in a trial of its own")
        self.on_commit, self.on_stop = on_commit, on_stop

    def start_task(self, main: Callable[[Process], Awaitable[object]]) -> Process:
        if not self.runs_tasks:
            self.attach_harness(self.on_commit, self.on_stop)
            self.runs_tasks = True
            self._count_every_checkpoint()
        return self.machine.start_task(main)

    def _count_every_checkpoint(self) -> None:
        """Makes a point of the check with which a lock or a channel begins. It can raise, though it does not wait."""
        check = trio.lowlevel.checkpoint_if_cancelled

        async def counted_check() -> None:
            if process := self.machine.current():
                self._task_point(trio.lowlevel.current_task(), process, is_its_own=True)
            await check()

        self._patches.enter_context(replaced(trio.lowlevel, checkpoint_if_cancelled=counted_check))

    def guess(self) -> bool:
        """Answers a question that the simulator cannot. A run has failed only if it does so with every answer."""
        self.guesses_made += 1
        return self._guesses[self.guesses_made - 1] if self.guesses_made <= len(self._guesses) else True

    def check_store(self, wall_slack_ms: float = math.inf) -> None:
        for violation in check_store(self.db, wall_slack_ms=wall_slack_ms).violations:
            self.fail(violation.invariant, violation.detail)

    @property
    def excusable_delay_ms(self) -> int:
        """How late the faults so far may have made work on the wall clock. Each may cost a lease and a poll."""
        faults_s = sum(abs(fault.amount) + 60 for fault in self.struck)
        return 1000 * (1 + faults_s + int(self.machine.seconds_in_shutdown()))

    def strike(self, moment: str, process: Process, wire_kinds: Collection[str] = ()) -> Fault | None:
        """Counts the moment, and injects the faults planned for it. Returns any that the caller must act out."""
        if self._is_over or process.killed:
            return None
        self.reached[moment] += 1
        if self._notes_sites and moment != "point":
            self.sites.at_moment(moment, self.reached[moment])
        left = None
        for fault in self._planned.get((moment, self.reached[moment]), ()):
            if fault.kind not in wire_kinds and not _can_strike(fault, process):
                continue
            self.struck.append(fault)
            self.faults_end_s = max(self.faults_end_s, self.clock.current_time()) + abs(fault.amount)
            if moment == "point" and not process.is_task:
                self._note_callbacks(process)
            self.timeline.note(process.name, f"FAULT {fault}: {fault.meaning}")
            if fault.kind == "stop":
                self.on_stop(fault.amount)
            elif fault.kind in ("command", "delete"):
                self.on_command(fault)
            elif fault.kind == "jump":
                self._date_offset_s += fault.amount
            elif not self.machine.inflict(fault, process):
                left = fault
        return left

    def _note_callbacks(self, process: Process) -> None:
        """Adds to the timeline the line at which each of the user's callbacks waits."""
        for task in process.tasks:
            if self.cancellations.watches(task) and (stack := stack_of(task)):
                self.timeline.note_line(process.name, stack)

    def strike_wire(
        self, name: str, process: Process, tried: Mapping[str, int], possible: Collection[str]
    ) -> Fault | None:
        """Like `strike`, for a wire. `tried` has the kinds that a search should try there, with their amounts."""
        faults = [Fault(kind, name, self.reached[name] + 1, amount) for kind, amount in tried.items()]
        sender = trio.lowlevel.current_task()
        self.sites.at_wire(faults, (name, process.is_ending, stack_of(sender)), sender)
        self.timeline.note(process.name, f"reaches the wire {name}")
        return self.strike(name, process, possible)

    def run(self, trial: Trial) -> "Simulation":
        if trio.lowlevel.in_trio_run() or _running:
            raise BadInput("a simulation runs trio itself, so start it from a plain `def` test")
        _running.append(self)
        try:
            with (
                isolated(self._on_log_record, self._on_outside_call),
                seeded_randomness(self.seed),
                self.cancellations.installed(),
                self._patches,
            ):
                self.scheduler.run(lambda: self._main(trial), self.clock, self.cancellations)
        except (trio.TrioInternalError, ExceptionGroup) as error:
            cause = first_leaf(error.__cause__ or error)
            self.violation = self.violation or Violation("no-crash", f"trio broke down with {describe_error(cause)}")
        finally:
            _running.clear()
        if self._error:
            raise self._error
        return self

    async def _main(self, trial: Trial) -> None:
        async def run_trial() -> None:
            await trial()
            await self.machine.check_no_task_is_left()
            self._end()

        async with trio.open_nursery() as self.nursery:
            try:
                # In a task of its own, so that the run can end even if the trial cannot be cancelled.
                self.start_outside(run_trial)
                with self._scope:
                    await trio.sleep(_LONGEST_RUN_S)
                    waits = describe_waits(reversed(self.scheduler.tasks))
                    self.fail("no-deadlock", f"every task waits, and nothing will ever wake one{waits}")
            finally:
                self._end()
                self.timeline.close()
                self.step_s = 0
                self._most_points = self._most_other_steps = 3_000 + 10 * len(self.scheduler.tasks)
                self.nursery.cancel_scope.cancel()
                await self.machine.unwind_all()

    def _after_step(self, task: Task, process: Process | None) -> None:
        self._deadlocks.on_step(task)
        try:
            if self.runs_tasks:
                # While a task waits, the others change what a cancellation would find, so their steps count too.
                for each in self.machine.processes:
                    self._task_point(task, each, is_its_own=each is process)
            elif process:
                self._worker_point(task, process)
        except Exception as error:  # trio would only log it, and then stop calling here
            self.fail_with(error)
        self.steps += 1
        if process:
            self._most_points -= 1
        else:
            self._most_other_steps -= 1
        if (self._most_points if process else self._most_other_steps) == 0:
            self.ran_out = not self._is_over
            self.machine.give_up()

    def _worker_point(self, task: Task, process: Process) -> None:
        if self.step_s:
            self.clock.jump(self.step_s)
        if self._notes_sites and not (self._is_over or process.killed):
            self.sites.at_worker_point(self.reached["point"] + 1, task)
        self.strike("point", process)

    def _task_point(self, task: Task, process: Process, *, is_its_own: bool) -> None:
        if self._is_over or not process.is_alive:
            return
        stack = stack_of(task) if is_its_own else ()
        if stack:
            self.timeline.note_line(process.name, stack)
        if not process.is_ending:
            self.sites.at_task_point(self.reached["point"] + 1, stack, task if is_its_own else None)
        self.strike("point", process)

    def _on_write(self, process: Process) -> None:
        self.sites.has_changed = True
        self.on_commit(process)

    def _on_idle(self) -> None:
        if self.runs_tasks or not self.cancellations.is_watching:
            return
        self._deadlocks.on_idle(self.scheduler.tasks, self.cancellations)
        for task in self.cancellations.still_running_after(SHUTDOWN_S):
            if (process := self.scheduler.group_of(task)) and not process.killed:
                self.fail("no-task-leak", f"a callback was cancelled, and never ends{describe_waits(process.tasks)}")

    def _on_deadlock(self, waits: str, since_s: float) -> None:
        # A frozen process may hold a lock of the test's fakes, which a real one could not.
        was_frozen = any(fault.kind in ("crash", "pause") for fault in self.struck)
        if not was_frozen and self.faults_end_s <= since_s:
            self.fail("no-deadlock", f"a callback waited until it was cancelled, and nothing could wake it{waits}")

    def _on_swallowed(self, detail: str) -> None:
        self.fail("cancel-propagates", detail)

    def _on_outside_call(self, refusal: Exception) -> None:
        if trio.lowlevel.in_trio_task() and not self._is_over:
            self._error = BadInput(str(refusal))
            self._end()

    def _on_log_record(self, record: logging.LogRecord) -> None:
        process, error = self.machine.current(), record.exc_info[1] if record.exc_info else None
        if process and not process.killed:
            text = record.getMessage() + (f": {describe_error(error)}" if error else "")
            self.timeline.note(process.name, text)
            if record.levelno >= logging.ERROR:
                self.fail("no-crash", text)


def _can_strike(fault: Fault, process: Process) -> bool:
    if moments := KINDS[fault.kind].moments:
        return fault.moment in moments
    return fault.kind in TASK_KINDS or not process.is_task


def current() -> Simulation:
    if not _running:
        raise BadInput("this runs only inside a trial: use `simulate`, `sweep`, `fuzz` or `@under_faults`")
    return _running[0]


def current_process() -> Process | None:
    """The simulated process that calls this, if any does."""
    return _running[0].machine.current() if _running else None


def user_code() -> AbstractContextManager[None]:
    """Wraps a call of the user's code, so that a swallowed cancellation or a deadlock in it is reported."""
    return _running[0].cancellations.watching() if current_process() else nullcontext()


async def moment(name: str) -> Fault | None:
    """Marks a place where a fault can strike by name. Outside a simulation, it only lets other tasks run."""
    process = current_process()
    if process and name not in MOMENTS:
        _running[0].timeline.note(process.name, f"reaches {name}")
    fault = _running[0].strike(name, process) if process else None
    await trio.lowlevel.cancel_shielded_checkpoint()
    return fault
