"""What a running session needs from the store and from the worker's spending cap."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, Protocol, TypeVar

from attrs import Factory, define

from nullspace_actors.models.call_records import CallOutcome, CallRecord
from nullspace_actors.rules.gate import GateRefusal, Hold
from nullspace_actors.state.rows import LiveMessage
from nullspace_actors.state.session import SessionState

Result = TypeVar("Result")
Job = Callable[[Any], object]
"""Work for the store to do inside a commit. It is given the store's connection."""
CallWatcher = Callable[[Any, str, CallRecord], Callable[[CallOutcome], None]]
"""Is given the `LiveSession`, the caller and the call as an attempt begins. What it returns is given the outcome."""


class Journal(Protocol):
    """The session's end of the store. What is added is held back until `release`, then commits as a whole."""

    session_id: int
    had_calls: bool
    """Whether the store held calls of this session when it was restored."""

    def append(self, state: SessionState, body: bytes) -> None: ...

    def announce(self, messages: Iterable[LiveMessage]) -> None:
        """Adds what the appended events said to the feed of all sessions."""

    def attach(self, job: Job) -> None: ...

    def replace(self, old: Job, new: Job) -> bool:
        """Puts a job in the place of the last one attached, if that is still held back. Says whether it did."""

    def fence(self) -> None:
        """What is held back must not commit if a stop from another process has reached the store first."""

    def release(self, state: SessionState) -> None: ...

    def release_jobs(self) -> None:
        """Release the attached jobs alone, and go on holding back the events."""

    def commit_job(self, job: Job) -> None:
        """Start committing the job and those attached before it. It is kept even if the journal is sealed."""

    def seal(self) -> None:
        """Drop what is held back, and all that is added later."""

    @property
    def crowded(self) -> bool:
        """Whether the sessions have run too far ahead of the disk."""

    async def durable(self) -> None:
        """Wait until all that was released is on disk."""

    async def read(self, after_seq: int, most: int) -> list[bytes]: ...

    async def query(self, job: Callable[[Any], Result]) -> Result:
        """Reads what is committed. If the store fails, nothing more is, or its failure would pass for a turn's."""


@define
class CallCount:
    """The calls that have left this worker, over all its sessions."""

    in_flight: int = 0
    answered: int = 0
    watchers: list[CallWatcher] = Factory(list)


class SpendingCap(Protocol):
    """The switch for paid execution, and the cap across all sessions."""

    calls: CallCount
    has_paid_before: bool
    """Whether an earlier command on this store was given a cap."""

    @property
    def paid_refusal(self) -> GateRefusal | None:
        """Why no paid call may be made now, if none may."""

    def try_hold(self, hold: Hold) -> GateRefusal | bool:
        """True once the hold is placed. False if `wait_for` has to come first."""

    async def wait_for(self, hold: Hold, frozen: Collection[Hold] = ()) -> GateRefusal | None:
        """Waits until there is room for the hold. The `frozen` holds cannot settle meanwhile."""

    def mark_sent(self, hold: Hold) -> None:
        """From the next commit on, the hold counts as spent if this process dies."""

    def settle(self, hold: Hold, billed: int) -> None: ...
