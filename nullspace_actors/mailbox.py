"""An actor's bounded mailbox.

A trio memory channel would do, but it yields to the scheduler on both sides of each message. A turn token makes
two trips, so this mailbox, which hands a message straight to the parked owner, halves the task switches of a turn.
"""

from typing import Generic, TypeVar

import outcome
import trio
from trio.lowlevel import Abort, Task, current_task, reschedule, wait_task_rescheduled

Message = TypeVar("Message")


class Mailbox(Generic[Message]):
    """A bounded queue to which any task may post, and from which only the owner receives."""

    __slots__ = ("_capacity", "_has_received", "_messages", "_owner")

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._messages: list[Message] = []
        self._owner: Task | None = None
        self._has_received = False

    def post(self, message: Message) -> None:
        """Raises `trio.WouldBlock` if the mailbox is full."""
        if len(self._messages) >= self._capacity:
            raise trio.WouldBlock
        self._messages.append(message)
        if self._owner is not None:
            reschedule(self._owner)
            self._owner = None

    def offer(self, message: Message) -> None:
        """Hands the message to the owner if it is waiting, and otherwise drops it. It takes no room."""
        if self._owner is not None:
            reschedule(self._owner, outcome.Value((message,)))
            self._owner = None

    async def receive(self) -> Message:
        """Lets other tasks run first, except before the message that its owner was started for."""
        if self._messages:
            await (trio.lowlevel.checkpoint() if self._has_received else trio.lowlevel.checkpoint_if_cancelled())
        else:
            self._owner = current_task()
            offered: tuple[Message] | None = await wait_task_rescheduled(self._stop_waiting)
            if offered:
                return offered[0]
        self._has_received = True
        return self._messages.pop(0)

    def _stop_waiting(self, _raise_cancel: object) -> Abort:
        self._owner = None
        return Abort.SUCCEEDED
