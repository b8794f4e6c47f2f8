"""Finds a deadlock in a mind or a runtime, which the worker's own time-out would end and so hide."""

from collections.abc import Callable, Collection

import trio
from trio.lowlevel import Task

from nullspace.testing.simulator.cancellations import CancellationWatch
from nullspace.testing.simulator.user_code import describe_waits, waits_for_another_task, waits_in_user_code

_LEAST_WAIT_S = 1


class DeadlockWatch:
    """A task is *stuck* if it waits for another task while nothing of the user's can move by itself.

    A later callback may yet release it, so it is reported only if it still waits when the worker gives up on it.
    """

    def __init__(self, on_deadlock: Callable[[str, float], None]) -> None:
        """`on_deadlock` gets the lines at which tasks wait, and since when."""
        self._on_deadlock = on_deadlock
        self._stuck: dict[Task, tuple[str, float]] = {}

    def on_idle(self, tasks: Collection[Task], watch: CancellationWatch) -> None:
        """Called when no task can run, just before the clock jumps."""
        waiting = []
        for task in reversed(list(tasks)):  # the newest is the likeliest to be merely asleep
            is_watched, is_users = watch.watches(task), waits_in_user_code(task)
            if (is_watched and not is_users) or (is_users and watch.has_own_deadline(task)):
                return
            if is_watched:
                waiting.append(task)
        for task in filter(waits_for_another_task, waiting):
            if task not in self._stuck:
                self._stuck[task] = (describe_waits(reversed(waiting)), trio.current_time())

    def on_given_up(self, task: Task) -> None:
        if task in self._stuck:
            waits, since_s = self._stuck[task]
            if trio.current_time() - since_s >= _LEAST_WAIT_S:
                self._on_deadlock(waits, since_s)

    def on_step(self, task: Task) -> None:
        self._stuck.pop(task, None)
