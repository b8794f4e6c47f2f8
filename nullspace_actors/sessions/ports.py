"""What a running session needs from the store and from the worker's spending cap."""

from collections.abc import Callable, Collection
from typing import Any, Protocol

from nullspace_actors.rules.gate import GateRefusal, Hold
from nullspace_actors.state.session import SessionState

Job = Callable[[Any], object]
"""Work for the store to do inside a commit. It is given the store's connection."""


class Journal(Protocol):
    """The session's end of the store. What is added is held back until `release`, then commits as a whole."""

    session_id: int

    def append(self, state: SessionState, body: bytes) -> None: ...

    def attach(self, job: Job) -> None: ...

    def fence(self) -> None:
        """What is held back must not commit if a stop from another process has reached the store first."""

    def release(self, state: SessionState) -> None: ...

    def seal(self) -> None:
        """Drop what is held back, and all that is added later."""

    @property
    def crowded(self) -> bool:
        """Whether the sessions have run too far ahead of the disk."""

    async def durable(self) -> None:
        """Wait until all that was released is on disk."""

    async def read(self, after_seq: int, most: int) -> list[bytes]: ...


class SpendingCap(Protocol):
    """The switch for paid execution, and the cap across all sessions."""

    @property
    def allows_paid(self) -> bool: ...

    def try_hold(self, hold: Hold) -> GateRefusal | bool:
        """True once the hold is placed. False if `wait_for` has to come first."""

    async def wait_for(self, hold: Hold, frozen: Collection[Hold] = ()) -> GateRefusal | None:
        """The `frozen` holds cannot settle for as long as this waits."""

    def settle(self, hold: Hold, billed: int) -> None: ...
