"""One run of a trial under a seed and a list of faults."""

import logging
import traceback
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from random import Random

import trio
import trio.testing

from nullspace.testing.checker.invariants import Broken, Violation
from nullspace.testing.simulator.disk import new_database
from nullspace.testing.simulator.faults import MOMENTS, Fault
from nullspace.testing.simulator.isolation import isolated
from nullspace.testing.simulator.processes import Machine, Process
from nullspace.testing.simulator.scheduler import Scheduler
from nullspace.testing.simulator.timeline import Timeline
from nullspace_actors.errors import BadInput
from nullspace_actors.failures import first_leaf

Trial = Callable[[], Awaitable[object]]
"""Builds its fakes afresh, runs a scenario or a resident, and asserts whatever it likes."""

FIRST_DATE = 1_800_000_000.0
_LONGEST_RUN_S = 400 * 86_400
_running: list["Simulation"] = []  # at most one, since trio has one scheduler hook for the whole process


class Simulation:
    def __init__(self, seed: int, faults: Sequence[Fault], most_points: int) -> None:
        self.seed = seed
        self.random = Random(f"simulation {seed}")
        self.clock = trio.testing.MockClock(autojump_threshold=0)
        self.scheduler = Scheduler(seed, self._after_step)
        self.db = new_database()
        self.machine = Machine(self)
        self.timeline = Timeline(self.clock)
        self.reached: Counter[str] = Counter()
        self.struck: list[Fault] = []
        self.trouble_ends_s = 0.0
        self.violation: Violation | None = None
        self.ran_out = False  # of scheduling points
        self.histories: dict[str, list[bytes]] | None = None  # by session, if they should equal a quiet run's
        self.unfinished: str | None = None  # work that is left over, which a quiet run may leave too

        self.step_s = 0.0  # the time that a task takes to reach its next wait
        self.on_stop: Callable[[int], None] = lambda target: None
        self.on_commit: Callable[[Process | None], None] = lambda process: None
        self.nursery: trio.Nursery
        self._planned: dict[tuple[str, int], list[Fault]] = {}
        for fault in faults:
            self._planned.setdefault((fault.moment, fault.occurrence), []).append(fault)
        self._most_points = most_points
        self._date_offset_s = FIRST_DATE
        self._scope = trio.CancelScope()
        self._is_over = False
        self._error: BaseException | None = None

    def date(self) -> float:
        return self._date_offset_s + self.clock.current_time()

    def take_subject(self, on_commit: Callable[[Process | None], None], on_stop: Callable[[int], None]) -> None:
        if self.machine.processes:
            raise BadInput("a trial runs one scenario or one resident; put the second in a trial of its own")
        self.on_commit, self.on_stop = on_commit, on_stop

    def has_struck(self, kind: str) -> bool:
        return any(fault.kind == kind for fault in self.struck)

    @property
    def excusable_delay_ms(self) -> int:
        """How late the faults so far may have made work on the wall clock. Each may cost a lease and a poll."""
        return 1000 * (1 + sum(abs(fault.amount) + 60 for fault in self.struck))

    def fail(self, invariant: str, detail: str) -> None:
        """Ends the run. Nothing counts once it is over, for then the dead are being cleared away."""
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
        elif isinstance(error, BadInput) and not self.struck:
            self._error = error
            self._end()
        else:
            self.fail("assertion" if isinstance(error, AssertionError) else "no-crash", _describe(error))

    def strike(self, moment: str, process: Process) -> Fault | None:
        """Counts the moment. A fault that only the caller can act out is returned."""
        if self._is_over or process.killed:
            return None
        self.reached[moment] += 1
        left = None
        for fault in self._planned.get((moment, self.reached[moment]), ()):
            self.struck.append(fault)
            self.trouble_ends_s = max(self.trouble_ends_s, self.clock.current_time()) + abs(fault.amount)
            self.timeline.note(process.name, f"FAULT {fault}: {fault.meaning}")
            if fault.kind == "stop":
                self.on_stop(fault.amount)
            elif fault.kind == "jump":
                self._date_offset_s += fault.amount
            elif not self.machine.inflict(fault, process):
                left = fault
        return left

    def start_outside(self, work: Callable[[], Awaitable[object]], after_s: float = 0) -> None:
        """Starts a task that belongs to no process, and so outlives a crash."""

        async def run() -> None:
            try:
                await trio.sleep(after_s)
                await work()
            except Exception as error:
                self.fail_with(error)

        self.scheduler.start_in(None, self.nursery, run)

    def run(self, trial: Trial) -> "Simulation":
        if trio.lowlevel.in_trio_run() or _running:
            raise BadInput("a simulation runs trio itself, so start it from a plain `def` test")
        _running.append(self)
        try:
            with isolated(self._take_log, self._refuse_to_go_on):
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
                await self.machine.clear_away()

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

    def _refuse_to_go_on(self, refusal: Exception) -> None:
        if trio.lowlevel.in_trio_task() and not self._is_over:
            self._error = BadInput(str(refusal))
            self._end()

    def _take_log(self, record: logging.LogRecord) -> None:
        process, error = self.machine.current(), record.exc_info[1] if record.exc_info else None
        if process and not process.killed:
            text = record.getMessage() + (f": {_describe(error)}" if error else "")
            self.timeline.note(process.name, text)
            if record.levelno >= logging.ERROR:
                self.fail("no-crash", text)


def _describe(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)[-1:]
    first_line, _, rest = (str(error) or "".join(frame.line or "" for frame in frames)).partition("\n")
    place = "".join(f" ({frame.filename}:{frame.lineno})" for frame in frames)
    return f"{type(error).__name__}: {first_line}{place}\n{rest}".rstrip()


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
