"""One spending cap over tasks that cannot see the store.

Each task gets a share, held in the store before the task starts. What it did not spend comes back with its
results. A lost task's share counts as spent in full, since nobody saw its bills.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from attrs import define

from nullspace_actors.rules.gate import Hold
from stores import budget, leases
from supervisors.worker import Worker

_GROWTH = 4


@define
class Share:
    limit: budget.SpendingLimit
    is_all_that_is_left: bool = False
    spent: int | None = None  # set once the task has reported


class Shares:
    def __init__(self, worker: Worker, slots: int) -> None:
        self._worker, self._slots = worker, slots
        self._least = 1
        self.exhausted = False

    @asynccontextmanager
    async def hold(self) -> AsyncIterator[Share]:
        if self._worker.budget.limit.cap is None:
            yield Share(budget.SpendingLimit())
            return
        hold, left = await self._place()
        share = Share(budget.SpendingLimit(hold.amount, hold.paid), hold.amount == left)
        try:
            self._worker.budget.mark_sent(hold)
            await self._record_money()
            yield share
        finally:
            self._worker.budget.settle(hold, hold.amount if share.spent is None else share.spent)

    def was_too_small(self, share: Share) -> None:
        """The share paid for no turn at all."""
        self.exhausted = self.exhausted or share.is_all_that_is_left
        self._least = max(self._least, (share.limit.cap or 1) * _GROWTH)

    async def _place(self) -> tuple[Hold, int]:
        """Shares are small, so that a lost worker takes little of the cap with it."""
        whole = self._worker.budget
        while True:
            await self._record_money()
            left = max(0, (whole.limit.cap or 0) - await self._worker.store.transact(budget.spent))
            amount = min(left, max(self._least, left // (8 * self._slots)))
            hold = Hold("sweep", "sweep", amount, whole.allows_paid)
            if await whole.wait_for(hold) is None and whole.try_hold(hold) is True:
                return hold, left

    async def _record_money(self) -> None:
        writer = self._worker.writer
        now, money = writer.wall_time(), writer.money()
        await writer.store.transact(lambda db: leases.renew(db, writer.id, now, *money))
