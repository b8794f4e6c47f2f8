"""The state adapter: the rules, applied atomically to wherever a residency is kept."""

import abc
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Concatenate, ParamSpec

import attrs
import trio

from nullspace_actors.clocks import END_OF_TIME, Clock, WallClock
from nullspace_actors.residency import commands, leases, publications
from nullspace_actors.residency.facts import Audited, Fact
from nullspace_actors.residency.results import Blocked, Refused, Result
from nullspace_actors.residency.rows import Row, row_for
from nullspace_actors.residency.state import CallbackKind, Lease, Publication, Residency
from nullspace_actors.residency.values import Json, to_text

Rule = Callable[[Residency, int], list[Fact]]
"""A function from a residency and the time, in milliseconds, to the facts that change it."""
P = ParamSpec("P")


class UnixClock(WallClock):
    """The system's date, which is the one time that separate processes share. Any thread may read it."""

    def __init__(self) -> None:
        """It has no origin to note, so it can be made outside trio."""

    def now_ms(self) -> int:
        return time.time_ns() // 1_000_000

    def deadline(self, t_ms: int | None) -> float:
        return trio.current_time() + ((END_OF_TIME if t_ms is None else t_ms) - self.now_ms()) / 1000


@attrs.frozen
class Change:
    """One application of a rule to a residency, as `ResidentState.transact` gives it."""

    now_ms: int
    before: Residency
    facts: list[Fact]
    after: Residency

    @classmethod
    def by(cls, rule: Rule, residency: Residency, now_ms: int) -> "Change":
        """Apply the rule. Store the `after` of the result."""
        facts = rule(residency, now_ms)
        after = residency
        for fact in facts:
            after = fact.apply(after, now_ms)
        return cls(now_ms, residency, facts, after)

    def rows(self, name: str) -> Iterator[Row]:
        residency = self.before
        for fact in self.facts:
            if row := row_for(name, residency, self.now_ms, fact):
                yield row
            residency = fact.apply(residency, self.now_ms)


class ResidentState(abc.ABC):
    """Where a residency is kept. A subclass implements `transact` and `find_receipt`, and inherits every rule."""

    poll_seconds: float | None = None
    """How often a host must look for changes, if other processes can make them."""

    def __init__(self, clock: Clock | None = None) -> None:
        self.clock: Clock = clock or UnixClock()
        self.listeners: list[Callable[[Residency], None]] = []

    @abc.abstractmethod
    async def transact(self, rule: Rule) -> Change:
        """Load the residency, read the time, and store `Change.by(rule, ...)`, all in one transaction."""

    @abc.abstractmethod
    async def find_receipt(self, key: str) -> str | None:
        """The receipt, as JSON text, of the publication that was sent under this key."""

    async def apply(
        self, rule: Callable[Concatenate[Residency, int, P], list[Fact]], *args: P.args, **kwargs: P.kwargs
    ) -> Change:
        change = await self.transact(lambda residency, now_ms: rule(residency, now_ms, *args, **kwargs))
        if change.facts:
            for listener in self.listeners:
                listener(change.after)
        return change

    async def inspect(self, rule: Rule) -> Change:
        """`transact` for a rule that gives no facts, and so needs no write lock."""
        return await self.transact(rule)

    def _shield(self) -> AbstractContextManager[object]:
        """Keeps a cancellation from coming between a write or a read and its result."""
        return trio.CancelScope(shield=True)

    async def load(self) -> Residency:
        """The resident's state as it is now."""
        return (await self.inspect(lambda residency, now_ms: [])).after

    # What a run does. Each raises `Refused` if the run may not.

    async def begin(self, owner: str, generation: int, lease_ms: int) -> Lease:
        """Start a run, and take the lease."""
        after = (await self.apply(leases.begin, owner, generation, lease_ms)).after
        if after.run is None:
            raise Refused(Blocked(after.reason, after.detail))
        return after.run.lease

    async def check(self, lease: Lease) -> None:
        """Raise `Refused` if the run no longer holds the lease."""
        await self.load_agenda(lease)

    async def renew(
        self, lease: Lease, lease_ms: int, callback: CallbackKind, read_through: int, step_json: str | None
    ) -> Residency:
        """Extend the lease, and record the callback that is about to start."""
        return (await self.apply(leases.renew, lease, lease_ms, callback, read_through, step_json)).after

    async def load_agenda(self, lease: Lease) -> Residency:
        """The agenda, with the previous result, the inbox and all else that is kept beside it."""
        return (await self.inspect(lambda residency, now_ms: leases.check(residency, now_ms, lease))).after

    async def save_agenda(self, lease: Lease, agenda_json: str | None, previous_json: str | None = None) -> None:
        """Save the agenda and the last step's result, both as JSON text."""
        await self.apply(leases.save, lease, agenda_json, previous_json)

    async def abort(self, lease: Lease) -> Residency:
        return (await self.apply(leases.abort, lease)).after

    async def end(self, lease: Lease, result: Result, *, keeps_callback: bool = False) -> Result:
        """Close the run, and return what it really ended with. This is never refused."""
        change = await self.apply(leases.end, lease, result, keeps_callback)
        return leases.verdict(change.before, change.now_ms, lease, result)

    async def intend(self, lease: Lease, key: str, receiver: str, payload_json: str) -> Publication:
        """The intent is durable by the time that the next `check` returns."""
        publication = (await self.apply(publications.intend, lease, key, receiver, payload_json)).after.unfinished
        assert publication is not None
        return publication

    async def audit(self, lease: Lease, what: str, detail: str) -> None:
        await self.apply(lambda residency, now_ms: [Audited(lease.generation, lease.token, what, detail)])

    # What an operator does. Those that return a number return the generation to run with.

    async def enrol(self, owner: str) -> int:
        """Bind and start a brand-new resident. Safe at every boot, because it never clears a stop or a block."""
        return (await self.apply(commands.enrol, owner)).after.generation

    async def bind(self, owner: str, *, replace: bool = False) -> int:
        """Give the resident its owner, and return the generation. Replacing an owner also stops the resident."""
        return (await self.apply(commands.bind, owner, replace)).after.generation

    async def start(self, owner: str | None = None) -> int:
        """Start the resident, which clears a stop or a block, and return the generation to run with."""
        return (await self.apply(commands.start, owner)).after.generation

    async def stop(self) -> int:
        """Stop the resident until the next `start`, and return the generation."""
        return (await self.apply(commands.stop)).after.generation

    async def resolve(self, key: str, *, sent: bool, receipt: Json = None) -> None:
        """Settle the unfinished publication by saying whether it went out."""
        await self.apply(commands.resolve, key, to_text(receipt, "the receipt") if sent else None)

    async def tell(self, text: str, *, sender: str = "operator") -> None:
        """Put a message in the resident's inbox, which ends a wait."""
        await self.apply(commands.tell, sender, text)
