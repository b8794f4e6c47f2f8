"""The one routine by which a session spends: hold, record the start, send, store the reply, settle.

Turns, residents' decisions and users' own agents all go through it. A replay only puts another `send` in the `Call`.

There are two holds. The session's lasts for the turn, and shapes the history. The one under the operator's spending
cap lasts for one attempt, so that every attempt that may have been billed is counted, and never shapes the history.
"""

from collections.abc import Awaitable, Callable, Collection

import attrs
import trio

from nullspace_actors.minds.protocol import Call, NoAnswer, Reply, TurnFailed
from nullspace_actors.rules.gate import GateRefusal, Hold
from nullspace_actors.sessions.spend_gate import SpendGate
from nullspace_actors.state.session import COMPUTE


class MeteredCall:
    """The spending of one turn or decision. With no `call`, as for a script, it costs `turn_cost` alone."""

    __slots__ = (
        "_gate",
        "_is_open",
        "_turn_cost",
        "_under_cap",
        "call",
        "cap_hold",
        "charge",
        "hold",
        "in_flight",
        "retries",
        "was_cut_off",
    )

    def __init__(self, gate: SpendGate, spender: str, account: str, call: Call | None, *, inner: bool = False) -> None:
        """An `inner` call is one of any number inside a turn, which pays `turn_cost` once."""
        self._gate, self.call = gate, call
        self._turn_cost = turn_cost = 0 if inner else gate.turn_cost
        self.in_flight = self.was_cut_off = self._is_open = self._under_cap = False
        self.retries = True
        self.charge = turn_cost
        """What the session pays if the turn is answered. It is never more than was held."""
        topped_up = gate.tops_up and account == COMPUTE
        if call is None:
            self.hold = self.cap_hold = Hold(spender, account, turn_cost, False, topped_up)
            return
        worst_case = turn_cost + call.worst_case
        self.hold = Hold(
            spender, account, turn_cost if gate.operator_pays_tokens else worst_case, False, topped_up, inner
        )
        self.cap_hold = Hold(spender, account, self._cap_amount(call), call.paid, inner=inner)

    def _cap_amount(self, call: Call) -> int:
        return self._turn_cost + call.attempt_worst_case() if call.outward else 0

    def try_hold(self) -> GateRefusal | bool:
        """Sets the worst case aside. False means that other holds are in the way for now."""
        placed = self._gate.try_hold(self.hold, self.cap_hold)
        self._is_open = self._under_cap = placed is True
        return placed

    def hold_again(self, amount: int | None = None) -> None:
        """Restores the session's hold for work that had passed the gate, with this amount, when the process ended."""
        if amount is not None:
            self.hold = attrs.evolve(self.hold, amount=amount)
        self._gate.holds[self.hold], self._is_open = None, True

    async def hold_ahead(self) -> None:
        """Holds for a call that is made ahead of its turn, which the session's own gate will meet later."""
        self._is_open = True
        await self.hold_under_cap()

    async def hold_under_cap(self) -> None:
        """Places a new hold under the spending cap alone. Raises `NoAnswer` if that is refused."""
        amount = self._cap_amount(self.call) if self.call else self.cap_hold.amount
        self.cap_hold = attrs.evolve(self.cap_hold, amount=amount)
        while self._is_open and not self._under_cap:
            if (placed := self._gate.cap.try_hold(self.cap_hold)) is True:
                self._under_cap = True
                self._gate.note_cap_hold(self.hold, self.cap_hold)
            elif refusal := placed or await self._gate.wait_for_cap(self.cap_hold):
                raise NoAnswer(refusal)

    async def send(self, record_start: Callable[[], Awaitable[None]]) -> Reply:
        """Makes the call, and asks again for as long as a failure says so. `record_start` waits for the disk."""
        while True:
            try:
                return await self._attempt(record_start)
            except NoAnswer as failure:
                if failure.retry_after_s is None or not self.retries:
                    raise
                await trio.sleep(failure.retry_after_s)
            await self.hold_under_cap()

    async def _attempt(self, record_start: Callable[[], Awaitable[None]]) -> Reply:
        call = self.call
        assert call is not None
        async with call.attempt():
            if call.outward:
                self._gate.cap.mark_sent(self.cap_hold)
                await record_start()
            await trio.lowlevel.checkpoint_if_cancelled()
            if not self._is_open:  # a resident's stop frees its hold before the cancellation reaches this task
                raise TurnFailed("cancelled before the call was sent", billed=0)
            self.in_flight, billed = True, call.attempt_worst_case()  # unless the call says otherwise
            self._gate.cap.calls.in_flight += call.outward
            try:
                answer = await call.send()
                self._gate.cap.calls.answered += call.outward
                reply = answer if isinstance(answer, Reply) else Reply(answer)
                billed = self._turn_cost + reply.cost
            except TurnFailed as failure:
                billed = billed if failure.billed is None else failure.billed
                raise
            except trio.Cancelled:
                self.was_cut_off = True
                raise
            finally:
                self.in_flight = False
                self._gate.cap.calls.in_flight -= call.outward
                self._settle_cap(billed if call.outward else 0)
        self.charge = min(billed, self.hold.amount)
        return reply

    @property
    def top_up(self) -> int:
        """The part of the charge that the account cannot pay, and the operator covers."""
        return max(0, self.charge - self._gate.state.balances[COMPUTE]) if self.hold.topped_up else 0

    def holds_for_policy(self) -> Collection[Hold]:
        """The holds that an action must leave room for. A topped-up worst case would refuse what a cheap model may."""
        hold = self.hold
        if not hold.topped_up or hold.amount == self.charge:
            return self._gate.holds
        return [Hold(hold.spender, hold.account, self.charge) if each is hold else each for each in self._gate.holds]

    def settle(self, *, answered: bool) -> None:
        """Frees the holds. With no answer the session pays nothing, and a call in flight is the operator's loss."""
        if self._is_open:
            self._is_open = False
            # With `turn_cost`, since its reply may yet be stored, and the turn that then uses it counts nothing.
            unanswered = self._cap_amount(self.call) if self.call and self.in_flight else 0
            self._settle_cap(self._turn_cost if answered else unanswered)
            self._gate.release(self.hold)

    def _settle_cap(self, billed: int) -> None:
        if self._under_cap:
            self._under_cap = False
            self._gate.note_cap_hold(self.hold, None)
            self._gate.cap.settle(self.cap_hold, billed)
