"""The spending of the calls that a user's own code makes inside one turn, answer or callback of a resident.

Each is a `MeteredCall`. What they cost stays held until the one event that charges them all. One that the code itself
abandons in flight costs its worst case, since the provider may bill it and the session's caps must hold.
"""

import math
from collections.abc import Awaitable, Callable
from typing import NoReturn

import trio

from nullspace_actors.minds.model_access import CallFailed
from nullspace_actors.minds.protocol import Call, NoAnswer, Reply
from nullspace_actors.rules.gate import GateRefusal, Hold
from nullspace_actors.sessions.metered_call import MeteredCall
from nullspace_actors.sessions.spend_gate import SpendGate
from nullspace_actors.state.session import COMPUTE

OVER = "the turn or step is over, or was stopped, so it can make no more calls"
_LOOK_AGAIN_S = 0.1  # another member's inner calls end without telling us


class InnerCalls:
    def __init__(
        self,
        gate: SpendGate,
        spender: str,
        account: str | None,
        record_start: Callable[[], Awaitable[None]],
        time_out: trio.CancelScope | None = None,
    ) -> None:
        """With no `account`, the operator pays. The deadline of `time_out` is put off for as long as calls take."""
        self.input_tokens = self.output_tokens = 0
        self.refusal: GateRefusal | None = None
        """The first cause for which a call went unanswered, or else the first from outside the session."""
        self.is_over = False
        self._gate, self._session_pays, self._record_start = gate, account is not None, record_start
        self._spent = Hold(spender, account or COMPUTE, 0, topped_up=gate.tops_up and account == COMPUTE)
        self._open: dict[MeteredCall, trio.CancelScope] = {}
        self._held: set[MeteredCall] = set()  # those of them that have passed the gate
        self._at_the_gate = trio.StrictFIFOLock()
        self._gate_refusal: GateRefusal | None = None
        self._one_ended = trio.Event()
        self._time_out, self._time_left_s = time_out, math.inf

    @property
    def charge(self) -> int:
        return self._spent.amount

    def top_up(self, charge: int) -> int:
        """The part of a charge that includes these calls which the operator covers."""
        return max(0, charge - self._gate.state.balances[COMPUTE]) if self._spent.topped_up else 0

    async def make(self, call: Call | GateRefusal) -> Reply:
        """Holds, sends and settles one call. Raises `CallFailed`."""
        try:
            if self._time_out and self._time_out.cancel_called:
                self.end()
            if not self.is_over:
                with trio.CancelScope() as scope:
                    return await self._make(call, scope)
        except NoAnswer as failure:
            self.refuse(failure.refusal)
        raise CallFailed(OVER)

    def refuse(self, refusal: GateRefusal) -> NoReturn:
        if self.refusal is None or (refusal.outside and not self.refusal.outside):
            self.refusal = refusal
        raise CallFailed(refusal.detail) from None

    def count(self, charge: int, input_tokens: int, output_tokens: int) -> None:
        self._spent.amount += charge
        self._gate.holds[self._spent] = None
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens

    def end(self) -> None:
        """The code has ended, and abandons the calls that are still open."""
        if not self.is_over:
            self.count(sum(metered.hold.amount for metered in self._held if metered.in_flight), 0, 0)
        self.cancel()

    def cancel(self) -> None:
        """No call leaves after this, from whichever task or thread. One in flight is the operator's loss."""
        if self._open and self._time_out and not self.is_over:
            self._time_out.deadline = trio.current_time() + self._time_left_s
        self.is_over = True
        for metered, scope in self._open.items():
            scope.cancel()
            metered.settle(answered=False)

    def settle(self) -> None:
        """Frees the holds, just before `charge` is recorded or dropped."""
        self.cancel()
        self._gate.release(self._spent)

    async def _make(self, call: Call | GateRefusal, scope: trio.CancelScope) -> Reply:
        if isinstance(call, GateRefusal):
            raise NoAnswer(call)
        metered = MeteredCall(self._gate, self._spent.spender, self._spent.account, call, inner=True)
        if self._time_out and not self._open:
            self._time_left_s, self._time_out.deadline = self._time_out.deadline - trio.current_time(), math.inf
        self._open[metered] = scope
        try:
            await (self._hold(metered) if self._session_pays else metered.hold_ahead())
            reply = await metered.send(self._record_start)
            if metered in self._held and not self.is_over:
                self.count(metered.charge, reply.input_tokens, reply.output_tokens)
            return reply
        finally:
            if metered.was_cut_off and metered in self._held and not self.is_over:
                self.count(metered.hold.amount, 0, 0)
            self._held.discard(metered)
            metered.settle(answered=False)
            del self._open[metered]
            self._one_ended.set()
            self._one_ended = trio.Event()
            if self._time_out and not self._open and not self.is_over:
                self._time_out.deadline = trio.current_time() + self._time_left_s

    async def _hold(self, metered: MeteredCall) -> None:
        """Admits calls in the order in which they came, and refuses one only when those before it have ended.

        Those after it are refused too. Which of them fit thus does not depend on which replies are quick.
        """
        async with self._at_the_gate:
            while (held := self._gate_refusal or await self._try_hold(metered)) is not True:
                if isinstance(held, GateRefusal) and not self._held:
                    self._gate_refusal = held
                    raise NoAnswer(held)
                with trio.move_on_after(_LOOK_AGAIN_S):
                    await self._one_ended.wait()
            self._held.add(metered)

    async def _try_hold(self, metered: MeteredCall) -> GateRefusal | bool:
        """False if other inner calls are in the way. They end in real time, whereas a turn might wait for ever."""
        gate = self._gate
        while True:
            await trio.lowlevel.checkpoint_if_cancelled()
            if (held := gate.lasting_refusal(metered.hold) or metered.try_hold()) or not gate.fits_now(metered.hold):
                return held
            if refusal := await gate.wait_for_cap(metered.cap_hold):
                return refusal
