"""The worker's share of the spending cap. Holds count against it, so concurrent turns cannot overshoot."""

from collections.abc import Callable, Collection

import trio

from nullspace_actors.rules.gate import GateRefusal, Hold
from nullspace_actors.sessions.ports import CallCount
from nullspace_actors.units import dollars
from stores import budget
from stores.budget import SpendingLimit
from stores.writer import Writer

_NOT_GIVEN = GateRefusal("paid_disabled", "paid execution is off; switch it on with --max-spend AMOUNT", outside=True)
_SWITCHED_OFF = GateRefusal("paid_disabled", "paid execution was switched off; use `nullspace paid on`", outside=True)
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.1, 2.0  # between asks: another process's holds settle without telling us


class WorkerBudget:
    """Implements `nullspace_actors.sessions.ports.SpendingCap`. With no cap only free turns run, uncounted."""

    def __init__(self, writer: Writer, cap: int | None, stored: SpendingLimit, spent_separately: int = 0) -> None:
        """`spent_separately` is the part of the cap that earlier commands used up under allowances of their own."""
        self.limit = SpendingLimit(cap, stored.paid)
        self.calls = CallCount()
        self.has_paid_before = stored.cap is not None
        self.on_change: Callable[[], None] = lambda: None
        self._writer = writer
        self._room = (cap or 0) - spent_separately
        self._holds: set[Hold] = set()
        self._sent: set[Hold] = set()
        self._granted = self._spent = self._held = self._at_risk = self._frozen = 0
        self._asking = trio.StrictFIFOLock()
        self._changed = trio.Event()
        writer.money = lambda: (self._spent, self._at_risk)

    @property
    def paid_refusal(self) -> GateRefusal | None:
        if self.limit.cap is None:
            return _NOT_GIVEN
        return None if self.limit.paid else _SWITCHED_OFF

    @property
    def spent(self) -> int:
        """What this worker has counted against its cap."""
        return self._spent

    @property
    def allows_paid(self) -> bool:
        return self.paid_refusal is None

    def try_hold(self, hold: Hold) -> GateRefusal | bool:
        if hold.paid and (refusal := self.paid_refusal):
            return refusal
        if self.limit.cap is None:
            return True
        if not self._covers(hold):
            return False
        self._holds.add(hold)
        self._held += hold.amount
        return True

    async def wait_for(self, hold: Hold, frozen: Collection[Hold] = ()) -> GateRefusal | None:
        amount = sum(each.amount for each in frozen if each in self._holds)
        self._frozen += amount
        if amount:  # the first in line may be waiting for these very holds
            self._changed.set()
        try:
            return await self._wait_in_line(hold)
        finally:
            self._frozen -= amount

    async def _wait_in_line(self, hold: Hold) -> GateRefusal | None:
        pause_s = _FIRST_PAUSE_S
        async with self._asking:
            while (cap := self.limit.cap) is not None and not self._covers(hold):
                changed = self._changed = trio.Event()
                if not await self._ask_for(hold.amount):
                    detail = (
                        f"the spending cap of {dollars(cap)} cannot cover a turn that may cost {dollars(hold.amount)}"
                    )
                    return GateRefusal("cap_reached", f"{detail}; raise it with --max-spend", outside=True)
                if not self._covers(hold):
                    with trio.move_on_after(pause_s):
                        await changed.wait()
                    pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
        return None

    def mark_sent(self, hold: Hold) -> None:
        if hold.paid and hold in self._holds:
            self._sent.add(hold)
            self._at_risk += hold.amount

    def settle(self, hold: Hold, billed: int) -> None:
        if hold in self._holds:
            self._holds.remove(hold)
            self._held -= hold.amount
            self._spent += billed
            if hold in self._sent:
                self._sent.remove(hold)
                self._at_risk -= hold.amount
            self._changed.set()

    def follow_switch(self, stored: SpendingLimit) -> None:
        """Takes up the operator's switch from the store. The cap stays this command's own."""
        if stored.paid != self.limit.paid:
            self.limit = SpendingLimit(self.limit.cap, stored.paid)
            self.on_change()

    async def return_idle_grant(self, every_s: float) -> None:
        """Gives back what a quiet worker was granted, so that another can spend it. It runs for ever."""
        while True:
            spent = self._spent
            await trio.sleep(every_s)
            async with self._asking:
                if spent == self._spent and self._granted > self._spent + self._held:
                    await self._ask_for(0)

    def _covers(self, hold: Hold) -> bool:
        return not hold.amount or self._spent + self._held + hold.amount <= self._granted

    async def _ask_for(self, wanted: int) -> bool:
        writer, now = self._writer, self._writer.wall_time()
        amounts = {"room": self._room, "used": self._spent, "held": self._held, "frozen": self._frozen}
        self._granted = 0  # the store may lower the grant, so none of it is spent meanwhile
        granted = await writer.store.transact(lambda db: budget.grant(db, writer.id, now, wanted=wanted, **amounts))
        self._granted = granted or 0
        return granted is not None
