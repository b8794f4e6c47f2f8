"""Notices a session in virtual time that can give no result by going on, so that it halts and says why."""

from nullspace_actors.history.orders import WHOLE_SESSION, orders_of
from nullspace_actors.history.turns import REJECTIONS_TO_HALT
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.state.reasons import NO_VALID_REPLY

MOST_TURNS_AT_ONE_INSTANT = 1_000_000

_ALL_SUSPENDED = GateRefusal(
    "suspended",
    "every entity is suspended after five failed turns; revive each with `nullspace session resume SESSION ENTITY`",
)
_PAUSED = GateRefusal("not_active", "the operator paused it; undo that with `nullspace session resume SESSION`")
_TIME_STANDS_STILL = GateRefusal(
    "no_time_passes",
    f"{MOST_TURNS_AT_ONE_INSTANT:,} turns took no time, so they might never end; set session.wake_gap or until.turns",
)


class Watchdog:
    def __init__(self, session: LiveSession) -> None:
        self._session = session
        self._on_models = {each.name for each in session.scenario.entities if each.model}
        until = session.scenario.until
        self._only_time_ends_it = session.gate.tops_up and not until.is_counted
        self._instant_ms, self._turns_before = session.state.now_ms, session.state.turns
        self._count_rejections_at = 0  # the first turn by which there could be enough, since counting visits everyone

    def cause_to_halt(self) -> GateRefusal | None:
        """Asked before each turn."""
        state = self._session.state
        if state.switch == "PAUSED" and orders_of(state).switches.get(WHOLE_SESSION):
            return _PAUSED  # virtual time would pass at once to the end
        if state.now_ms != self._instant_ms:
            self._instant_ms, self._turns_before = state.now_ms, state.turns
        elif self._only_time_ends_it and state.turns - self._turns_before >= MOST_TURNS_AT_ONE_INSTANT:
            return _TIME_STANDS_STILL
        return (self._only_rejections() or self._all_suspended()) if self._on_models else None

    def _only_rejections(self) -> GateRefusal | None:
        state = self._session.state
        if state.turns < self._count_rejections_at:
            return None
        latest = state.entities.get(state.last_rejected or "")
        if latest is None or latest.last is None or latest.rejected_turns[-1:] != (state.turns,):
            return None
        on_models = [each for each in state.entities.values() if state.founder_of(each) in self._on_models]
        last_valid = max(each.executed_turn for each in on_models)
        rejected = [number for each in on_models for number in each.rejected_turns if number > last_valid]
        self._count_rejections_at = state.turns + REJECTIONS_TO_HALT - len(rejected)
        if len(rejected) < REJECTIONS_TO_HALT or state.turns not in rejected:
            return None
        detail = f"the last {REJECTIONS_TO_HALT} model turns were all rejected; the last: {latest.last.reason}"
        return GateRefusal(NO_VALID_REPLY, detail)

    def _all_suspended(self) -> GateRefusal | None:
        session = self._session
        if session.scenario.residents or not session.no_turn_can_come():
            return None
        return _ALL_SUSPENDED if all(each.status == "SUSPENDED" for each in session.state.entities.values()) else None
