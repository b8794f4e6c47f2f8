"""A resident's decisions pass the same gate as turns, and are held and charged in the same ledger."""

import math
from collections.abc import Mapping
from typing import NoReturn

import trio

from nullspace_actors.history.residents import DecisionCharged
from nullspace_actors.minds.protocol import Call, NoAnswer, TurnFailed
from nullspace_actors.residency.decisions import Decision, Done
from nullspace_actors.residency.results import Blocked, Refused, Yielded
from nullspace_actors.residency.values import Json
from nullspace_actors.residents.runtime import CallingRuntime, Context, Runtime
from nullspace_actors.rules import gate
from nullspace_actors.rules.gate import GateRefusal, Hold
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.metered_call import MeteredCall
from nullspace_actors.sessions.resident_state import flush_fenced
from nullspace_actors.state.residents import residents_of
from nullspace_actors.state.session import COMPUTE

MAX_FREE_DECISIONS_AT_ONCE = 10_000
_BEHIND_OTHERS = Yielded("waiting_for_holds")


class ResidentBudget:
    """The controller's budget and its runtime in one, because a model's call is planned before it is held."""

    def __init__(self, session: LiveSession, name: str, runtime: Runtime | CallingRuntime) -> None:
        self._session = session
        self._name = name
        self._runtime = runtime
        self._member = residents_of(session.state)[name]
        self._wanted = self._meter(None).hold
        self._metered: MeteredCall | None = None

    def reason_to_pause(self) -> Yielded | None:
        """Why no decision can start now, through no fault of the resident's. It is asked again after each event."""
        session = self._session
        if session.halted or session.why_over():
            return Yielded("session_over")
        if session.state.switch != "ACTIVE":
            return Yielded("not_active")
        asked = (session.state, session.clock.now_ms(), self._wanted)
        behind_others = session.gate.holds and gate.check(*asked, session.gate.holds) and not gate.check(*asked)
        return _BEHIND_OTHERS if behind_others else None

    async def hold(self, context: Context) -> None:
        session = self._session
        if session.journal.crowded:
            await session.journal.durable()
        self._pause_if_due()
        metered = self._meter(await self._plan(context))
        self._wanted = metered.hold
        if self._is_free(metered) and self._is_spinning():
            cause = f"{MAX_FREE_DECISIONS_AT_ONCE:,} decisions took no time and cost nothing, so they might never end"
            raise Refused(Blocked("no_time_passes", cause))
        while True:
            self._pause_if_due()
            if (held := metered.try_hold()) is True:
                break
            if refusal := held or await self._wait_for_the_worker(metered.cap_hold):
                refuse_run(self._session, refusal)
        self._metered = metered

    def hold_again(self) -> None:
        """Restores the hold of a decision that was under way when the process ended."""
        self._metered = self._meter(None)
        self._metered.hold_again()

    async def count_restored_hold(self) -> None:
        """Counts a restored hold against the spending cap too, which may mean a wait for the store."""
        try:
            if self._metered:
                await self._metered.hold_under_cap()
        except NoAnswer as failure:
            self._session.halt(failure.refusal)

    def charge(self, input_tokens: int = 0, output_tokens: int = 0) -> None:
        if metered := self._metered:
            self._metered = None
            metered.settle(answered=True)
            if metered.charge or input_tokens or output_tokens:
                amounts = metered.charge, input_tokens, output_tokens, metered.top_up
                charged = DecisionCharged(self._session.clock.now_ms(), self._name, *amounts)
                may_revive = charged.top_up > 0 and self._session.state.may_have_dormant
                self._session.record(charged, affects_turns=may_revive)

    def release(self) -> None:
        if metered := self._metered:
            self._metered = None
            metered.settle(answered=False)

    async def decide(self, context: Context) -> Decision | Mapping[str, Json]:
        runtime = self._runtime
        if not isinstance(runtime, CallingRuntime):
            return await runtime.decide(context)
        await trio.lowlevel.checkpoint_if_cancelled()
        metered = self._metered
        assert metered is not None
        try:
            if metered.call is None:
                metered = await self._plan_again(context)
            reply = await metered.send(lambda: flush_fenced(self._session))
        except NoAnswer as failure:
            if self._session.clock.virtual:
                refuse_run(self._session, failure.refusal)
            if isinstance(refusal := runtime.plan(context), GateRefusal):
                refuse_run(self._session, refusal)
            raise
        if self._metered is metered:  # before it is read, since an answer that cannot be used is paid for all the same
            self.charge(reply.input_tokens, reply.output_tokens)
        return runtime.interpret(context, reply)

    async def execute_step(self, context: Context, step: Json) -> Done | Mapping[str, Json]:
        return await self._runtime.execute_step(context, step)

    def _meter(self, call: Call | None) -> MeteredCall:
        return MeteredCall(self._session.gate, self._name, COMPUTE, call)

    def _is_free(self, metered: MeteredCall) -> bool:
        """Whether no balance or spending cap would ever end a series of such decisions."""
        return not metered.hold.amount or (metered.hold.topped_up and not metered.cap_hold.paid)

    async def _plan_again(self, context: Context) -> MeteredCall:
        """Plans and holds the call of a decision that was under way when the process ended."""
        call = await self._plan(context)
        if self._metered is None:  # a stop has freed the hold, and its cancellation is on the way
            raise TurnFailed("cancelled before the call was sent", billed=0)
        self.release()
        self._metered = metered = self._meter(call)
        metered.hold_again()
        await metered.hold_under_cap()
        return metered

    def _pause_if_due(self) -> None:
        if pause := self.reason_to_pause():
            raise Refused(pause)

    def _is_spinning(self) -> bool:
        member = self._member
        return member.decided_ms == self._session.clock.now_ms() and member.decisions_then >= MAX_FREE_DECISIONS_AT_ONCE

    async def _plan(self, context: Context) -> Call | None:
        if not isinstance(self._runtime, CallingRuntime):
            return None
        await self._runtime.recall(context)
        plan = self._runtime.plan(context)
        return refuse_run(self._session, plan) if isinstance(plan, GateRefusal) else plan

    async def _wait_for_the_worker(self, hold: Hold) -> GateRefusal | None:
        """Waits for room under the spending cap. On the wall clock, it yields well before the lease expires."""
        session = self._session
        lease_left_ms = (self._member.residency.lease_until_ms or 0) - session.clock.now_ms()
        with trio.move_on_after(math.inf if session.clock.virtual else max(lease_left_ms, 0) / 2000):
            return await session.gate.wait_for_cap(hold)
        raise Refused(_BEHIND_OTHERS)


def refuse_run(session: LiveSession, refusal: GateRefusal) -> NoReturn:
    """Ends a resident's run for the gate's or a provider's refusal, and halts the session if that calls for it."""
    if session.must_halt_for(refusal):
        session.halt(refusal)
        raise Refused(Yielded("session_over"))
    raise Refused(Blocked(refusal.reason, refusal.detail))
