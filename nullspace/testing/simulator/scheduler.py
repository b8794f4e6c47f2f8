"""Control over which trio task runs next. Only this module and `cancellations` reach into trio's private parts.

In its deterministic mode, which pytest-trio switches on for Hypothesis, trio sorts each batch of ready tasks and
passes it to `_r.shuffle`, then runs that same list. Standing in for `_r` gives both a seeded order and a way to
keep tasks from running at all, which is what a paused or killed process looks like.
"""

import ctypes
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from random import Random
from typing import Any, Generic, TypeVar

import trio
from trio._core import _run as trio_run
from trio.lowlevel import Task

from nullspace.testing.simulator.replacing import replaced


class TaskGroup:
    """A task, and all that it starts."""

    def __init__(self) -> None:
        self.tasks: dict[Task, None] = {}
        self.held: list[Task] | None = None


Group = TypeVar("Group", bound=TaskGroup)


class _Abandoned(BaseException):
    pass


class Scheduler(trio.abc.Instrument, Generic[Group]):
    def __init__(
        self,
        seed: int,
        on_step: Callable[[Task, Group | None], None] = lambda task, group: None,
        on_idle: Callable[[], None] = lambda: None,
    ) -> None:
        """`on_step` is called when a task has run up to its next wait or its end, and `on_idle` when none can run."""
        self.tasks: dict[Task, None] = {}
        self._random = Random(seed)
        self._on_step, self._on_idle = on_step, on_idle
        self._groups: dict[Task, Group] = {}
        self._batch: list[Task] = []
        self._next_group: list[Group | None] = []
        self._frozen = 0
        self._abandoning = False

    def shuffle(self, batch: list[Task]) -> None:
        if self._abandoning:
            raise _Abandoned
        self._batch = batch
        if not batch:
            self._on_idle()
        if self._frozen:
            self._hold_back()
        if len(batch) > 1:
            self._random.shuffle(batch)

    def start_in(self, group: Group | None, nursery: trio.Nursery, work: Callable[[], Awaitable[object]]) -> None:
        """Starts a task in this group. Any other task joins the group of the task that starts it."""
        self._next_group = [group]
        nursery.start_soon(work)

    def current_group(self) -> Group | None:
        return self._groups.get(trio.lowlevel.current_task()) if trio.lowlevel.in_trio_task() else None

    def group_of(self, task: Task) -> Group | None:
        return self._groups.get(task)

    def freeze(self, group: TaskGroup) -> None:
        """Keeps its tasks from taking another step, even to be cancelled."""
        if group.held is None:
            group.held = []
            self._frozen += 1
            self._hold_back()

    def thaw(self, group: TaskGroup) -> None:
        if group.held is not None:
            self._batch += group.held
            group.held = None
            self._frozen -= 1

    def abandon(self) -> None:
        """Ends the run with tasks that cannot be cancelled still in it."""
        self._abandoning = True

    def _hold_back(self) -> None:
        for task in list(self._batch):
            if (group := self._groups.get(task)) and group.held is not None:
                self._batch.remove(task)
                group.held.append(task)

    def task_spawned(self, task: Task) -> None:
        self.tasks[task] = None
        if group := self._next_group.pop() if self._next_group else self.current_group():
            self._groups[task] = group
            group.tasks[task] = None

    def task_exited(self, task: Task) -> None:
        del self.tasks[task]
        if group := self._groups.pop(task, None):
            del group.tasks[task]

    def after_task_step(self, task: Task) -> None:
        self._on_step(task, self._groups.get(task))

    def run(self, main: Callable[[], Awaitable[None]], clock: trio.abc.Clock, *others: trio.abc.Instrument) -> None:
        try:
            with self.in_charge():
                trio.run(
                    main, clock=clock, instruments=[self, *others], restrict_keyboard_interrupt_to_checkpoints=True
                )
        except trio.TrioInternalError as error:
            # Collecting a coroutine that swallows every exception would spin for ever, so these are never freed.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object((error, list(self.tasks))))
            if not isinstance(error.__cause__, _Abandoned):
                raise

    @contextmanager
    def in_charge(self) -> Iterator[None]:
        """Takes over trio's task order. Work for threads runs inline, since a mock clock would jump meanwhile."""
        with (
            replaced(trio_run, _ALLOW_DETERMINISTIC_SCHEDULING=True, _r=self),
            replaced(trio.to_thread, run_sync=_run_on_the_spot),
        ):
            yield


async def _run_on_the_spot(function: Callable[..., Any], *arguments: object, **_options: object) -> Any:
    await trio.lowlevel.checkpoint()
    return function(*arguments)
