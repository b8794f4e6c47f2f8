"""One run of a trial under a seed and a list of faults."""

import logging
import math
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence

import trio

from nullspace.testing.checker.store import check_store
from nullspace.testing.simulator.disk import SimulatedDriver
from nullspace.testing.simulator.faults import MOMENTS, Fault
from nullspace.testing.simulator.isolation import isolated
from nullspace.testing.simulator.processes import Machine, Process
from nullspace.testing.simulator.scheduler import Scheduler
from nullspace.testing.simulator.world import World, describe_error
from nullspace_actors.errors import BadInput

Trial = Callable[[], Awaitable[object]]
"""Builds its fakes afresh, runs a scenario or a resident, and asserts whatever it likes."""

FIRST_DATE = 1_800_000_000.0
_LONGEST_RUN_S = 400 * 86_400
_running: list["Simulation"] = []  # at most one, since trio has one scheduler hook for the whole process


class Simulation(World):
    def __init__(self, seed: int, faults: Sequence[Fault], most_points: int) -> None:
        super().__init__(seed)
        self.scheduler = Scheduler(seed, self._after_step)
        self.machine = Machine(self, lambda process: SimulatedDriver(self, process, self.strike, self.on_commit))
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
        self._most_points = most_points
        self._date_offset_s = FIRST_DATE

    def date(self) -> float:
        return self._date_offset_s + self.clock.current_time()

    def attach_harness(self, on_commit: Callable[[Process | None], None], on_stop: Callable[[int], None]) -> None:
        if self.machine.processes:
            raise BadInput("a trial runs one scenario or one resident; put the second in a trial of its own")
        self.on_commit, self.on_stop = on_commit, on_stop

    def check_store(self, wall_slack_ms: float = math.inf) -> None:
        for violation in check_store(self.db, wall_slack_ms=wall_slack_ms).violations:
            self.fail(violation.invariant, violation.detail)

    @property
    def excusable_delay_ms(self) -> int:
        """How late the faults so far may have made work on the wall clock. Each may cost a lease and a poll."""
        return 1000 * (1 + sum(abs(fault.amount) + 60 for fault in self.struck))

    def strike(self, moment: str, process: Process) -> Fault | None:
        """Counts the moment, and injects the faults planned for it. Returns any that the caller must act out."""
        if self._is_over or process.killed:
            return None
        self.reached[moment] += 1
        left = None
        for fault in self._planned.get((moment, self.reached[moment]), ()):
            self.struck.append(fault)
            self.faults_end_s = max(self.faults_end_s, self.clock.current_time()) + abs(fault.amount)
            self.timeline.note(process.name, f"FAULT {fault}: {fault.meaning}")
            if fault.kind == "stop":
                self.on_stop(fault.amount)
            elif fault.kind == "command":
                self.on_command(fault)
            elif fault.kind == "jump":
                self._date_offset_s += fault.amount
            elif not self.machine.inflict(fault, process):
                left = fault
        return left

    def run(self, trial: Trial) -> "Simulation":
        if trio.lowlevel.in_trio_run() or _running:
            raise BadInput("a simulation runs trio itself, so start it from a plain `def` test")
        _running.append(self)
        try:
            with isolated(self._on_log_record, self._on_outside_call):
                self.scheduler.run(lambda: self._main(trial), self.clock)
        finally:
            _running.clear()
        if self._error:
            raise self._error
        return self

    async def _main(self, trial: Trial) -> None:
        async with trio.open_nursery() as self.nursery:
            try:
                with self._scope, trio.move_on_after(_LONGEST_RUN_S) as watchdog:
                    await trial()
                if watchdog.cancelled_caught:
                    self.fail("work-finishes", "every task waits, and nothing will ever wake one")
            except Exception as error:
                self.fail_with(error)
            finally:
                self._end()
                self.timeline.close()
                self.step_s = 0
                self._most_points = 3_000 + 10 * sum(len(each.tasks) for each in self.machine.processes)
                self.nursery.cancel_scope.cancel()
                await self.machine.unwind_all()

    def _after_step(self, process: Process) -> None:
        if self.step_s:
            self.clock.jump(self.step_s)
        try:
            self.strike("point", process)
        except Exception as error:  # trio would only log it, and then stop calling here
            self.fail_with(error)
        self._most_points -= 1
        if self._most_points == 0:
            self.ran_out = not self._is_over
            self.machine.give_up()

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


def current() -> Simulation:
    if not _running:
        raise BadInput("this runs only inside a trial: use `simulate`, `sweep`, `fuzz` or `@under_faults`")
    return _running[0]


async def moment(name: str) -> Fault | None:
    """Marks a place where a fault can strike by name. Outside a simulation, it only lets other tasks run."""
    process = _running[0].machine.current() if _running else None
    if process and name not in MOMENTS:
        _running[0].timeline.note(process.name, f"reaches {name}")
    fault = _running[0].strike(name, process) if process else None
    await trio.lowlevel.cancel_shielded_checkpoint()
    return fault
