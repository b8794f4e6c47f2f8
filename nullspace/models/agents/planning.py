"""Plans an agent's calls. One whose reply is on record, from before an interruption or in a replay, is not made."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import trio
from attrs import evolve

from nullspace.models.call_log import CallLog, answered_from
from nullspace.models.live_call import LiveCall
from nullspace.models.pool import ProviderPool
from nullspace.models.recording import Recording, is_death, recorded_session_of
from nullspace.models.replay import reason_refused
from nullspace_actors.minds.model_access import CallFailed
from nullspace_actors.minds.protocol import Call, NoAnswer, Reply
from nullspace_actors.models.call_records import (
    CallRecord,
    decode_request,
    encode_request,
    first_difference,
    inner_callers,
    request_for,
)
from nullspace_actors.models.exchange import ForwardedRequest
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.randomness import derive
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.state.reasons import FailureReason
from nullspace_actors.tables.calls import Purpose
from stores.calls import records

PLACES = 5_000
"""The places for the calls of one turn or callback. A step has its decision's number, and so takes the next 5,000."""
_LEFT_OVER_S = 0.5  # a replay's replies come at once, so a task that the turn leaves behind may get further


class AgentPlanner:
    """Plans the calls of one caller, a turn or decision at a time.

    Calls that are made at once come in any order, so a stored one is found by its request and not by its place.
    """

    def __init__(
        self, session: LiveSession, caller: str, pool: ProviderPool, recording: Recording | None, purpose: Purpose
    ) -> None:
        self.session, self.pool, self.is_replay = session, pool, recording is not None
        self._caller, self._recording, self._purpose = caller, recording, purpose
        self._may_have_calls = session.journal.had_calls or purpose != "mind"
        self._logs: dict[int, CallLog] = {}
        self._number: int | None = None
        self._stored: dict[int, CallRecord] = {}  # by place, those that have not been asked for again yet
        self._one_taken = trio.lowlevel.ParkingLot()
        self._first_place = self._next_place = 0
        self._times_asked: Counter[str] = Counter()

    async def load(self, number: int, first_place: int) -> None:
        """Reads the stored calls of this turn, decision or step, unless it has begun already."""
        if (number, first_place) == (self._number, self._first_place):
            return
        found: dict[int, list[CallRecord]] = {}
        if self._recording:
            reader = self._recording.reader
            found = records.inner_calls(reader.db, reader.sessions(self.session.state.name)[0].id, self._caller, number)
        elif self._may_have_calls:
            key = self.session.journal.session_id, self._caller, number
            found = await self.session.journal.query(lambda db: records.inner_calls(db, *key))
        if (number, first_place) != (self._number, self._first_place):  # or else another call has got here first
            self._number, self._first_place, self._may_have_calls = number, first_place, False
            places = range(first_place, first_place + PLACES)
            self._stored = {place: _best(attempts) for place, attempts in found.items() if place in places}
            self._next_place, self._times_asked = max(self._stored, default=first_place - 1) + 1, Counter()

    def plan(
        self,
        spec: ModelSpec,
        prompt: Prompt,
        forwarded: ForwardedRequest | None,
        on_answer: Callable[[CallRecord], None],
    ) -> Call | GateRefusal:
        """`on_answer` has been given the record by the time that the call's `send` returns."""
        asked = encode_request(spec, prompt)
        key = _content(asked, is_forwarded=forwarded is not None)
        self._times_asked[key] += 1
        same = self._places_of(key, is_forwarded=forwarded is not None)
        if answered := [place for place in same if self._stored[place].is_answered]:
            return self._answer_again(answered[0], on_answer)
        if self._recording:
            return self._refuse_again(same[0]) if same else self._differs(prompt)
        session, now_ms = self.session, self.session.clock.now_ms()
        assert self._number is not None
        if refusal := self.pool.refusal_before_the_gate(spec.model, now_ms, forwarded):
            return refusal
        state, repeat = session.state, self._first_place + self._times_asked[key]
        seed = derive(state.seed, state.random_name, "model", self._caller, self._number, repeat)
        request = evolve(request_for(spec, prompt, seed % 2**31), forwarded=forwarded)
        worst_case = self.pool.worst_case(spec.model, request)
        record = CallRecord(self._number, now_ms, asked, worst_case, model=str(spec.model), purpose=self._purpose)
        log = self._log(self._next_place)
        self._next_place += 1
        log.planned(record)
        return LiveCall(self.pool, log, spec, request, record, prompt, on_answer, is_inner=True).as_call()

    def _places_of(self, key: str, *, is_forwarded: bool) -> list[int]:
        return [place for place, call in self._stored.items() if _content(call.asked, is_forwarded=is_forwarded) == key]

    async def await_its_place(self, spec: ModelSpec, prompt: Prompt, *, is_forwarded: bool) -> None:
        """In a replay, has calls meet the gate in the order in which they did then, so that the same ones fit.

        One that was not made then waits too, since its turn may be about to end.
        """
        if self._recording:
            key = _content(encode_request(spec, prompt), is_forwarded=is_forwarded)
            with trio.move_on_after(_LEFT_OVER_S):
                while not (same := self._places_of(key, is_forwarded=is_forwarded)) or same[0] != min(self._stored):
                    await self._one_taken.park()

    def _take(self, place: int) -> CallRecord:
        self._one_taken.unpark_all()
        return self._stored.pop(place)

    def _log(self, place: int) -> CallLog:
        if place not in self._logs:
            self._logs[place] = CallLog(self.session, f"{inner_callers(self._caller)}{place:04}")
        return self._logs[place]

    def _answer_again(self, place: int, on_answer: Callable[[CallRecord], None]) -> Call:
        call = self._take(place)
        assert call.outcome is not None
        if self._recording:  # so that the new store can be replayed too
            self._log(place).planned(evolve(call, outcome=None))
            self._log(place).answered(call.number, call.outcome)
        on_answer(call)
        return answered_from(call)

    def _refuse_again(self, place: int) -> Call:
        """A call that got no reply then. It meets the gate with the same worst case, and gets no reply now."""
        call = self._take(place)
        self._log(place).planned(evolve(call, outcome=None))
        refusal = GateRefusal("replay_ended", f"the recording has no reply to {self._what()}", outside=True)
        unanswered = self._unanswered(refusal, call.worst_case, self.session.scenario.session.turn_timeout_ms / 1000)
        if call.outcome and call.outcome.failure == FailureReason.INTERRUPTED:
            return unanswered

        @asynccontextmanager
        async def never_leave() -> AsyncIterator[None]:  # it was not in flight then, and so cost the session nothing
            await unanswered.send()
            yield

        return evolve(unanswered, attempt=never_leave)

    def _unanswered(self, refusal: GateRefusal, worst_case: int, patience_s: float) -> Call:
        """A call that halts the replay, unless the agent abandons it in time, as it may have done then."""
        recorded = recorded_session_of(self.session)
        expected = recorded.next_event if recorded else None

        async def send() -> Reply:
            if expected and is_death(expected):  # the replay is about to be restored, as the recorded process was
                raise CallFailed(refusal.detail)
            await trio.sleep(patience_s if expected else 0)
            raise NoAnswer(refusal)

        return Call(send, worst_case, bool(expected and reason_refused(expected) == "paid_disabled"), outward=False)

    def _differs(self, prompt: Prompt) -> Call:
        how = "no such call was made then"
        if self._stored:
            then = decode_request(next(iter(self._stored.values())).asked)[1]
            how = first_difference(f"{then.system}\n{then.user}", f"{prompt.system}\n{prompt.user}")
            how = "its model or options have changed" if then == evolve(prompt, asks_reasoning=False) else how
        refusal = GateRefusal("replay_differs", f"{self._what()} differs from the recording: {how}", outside=True)
        return self._unanswered(refusal, 0, patience_s=0)

    def _what(self) -> str:
        name = self._caller.partition("\n")[0]
        kind = "try" if self._purpose != "mind" else "turn" if name in self.session.state.entities else "decision"
        return f"a call of {name} in {kind} {self._number}"


def _best(attempts: list[CallRecord]) -> CallRecord:
    return next((each for each in reversed(attempts) if each.is_answered), attempts[-1])


def _content(asked: str, *, is_forwarded: bool) -> str:
    """An SDK's request names its model itself. Its provider is told from an address, which a replay need not have."""
    return asked.partition("\n")[2] if is_forwarded else asked
