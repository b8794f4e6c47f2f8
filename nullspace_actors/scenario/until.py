"""A scenario's `until`: when each of its sessions ends."""

from typing import ClassVar

from attrs import frozen

from nullspace_actors import limits
from nullspace_actors.actions.speak import is_blank
from nullspace_actors.rules import schedule
from nullspace_actors.state.reasons import EndReason
from nullspace_actors.state.session import SessionState
from nullspace_actors.units import Millis
from nullspace_actors.validation import InvalidValue, setting


@frozen(kw_only=True)
class Until:
    shorthand: ClassVar[str] = "time"
    time_ms: Millis | None = setting("No turn starts at or after this time.", None)
    cycles: int | None = setting("The number of cycles in each session.", None, least=0)
    turns: int | None = setting("The number of turns in each session.", None, least=0)
    rounds: int | None = setting("The number of passes through `phases` in each session.", None, least=0)
    said: str | None = setting("Ends after the turn in which an entity says this.", None, most=limits.TEXT_CHARS)
    forever: bool = setting("No limit: the session lasts as long as anything can happen in it.", False)

    def __attrs_post_init__(self) -> None:
        if self.forever == (self.is_counted or self.time_ms is not None or self.said is not None):
            raise InvalidValue("give at least one of time, cycles, turns, rounds and said, or else forever alone")
        if self.said is not None and is_blank(self.said):
            raise InvalidValue("the phrase is blank", "said")

    @property
    def is_counted(self) -> bool:
        """Whether a number of turns, cycles or rounds ends the session, even if no time passes."""
        return any(count is not None for count in (self.turns, self.cycles, self.rounds))

    def reached(self, state: SessionState, now_ms: int) -> EndReason | None:
        """The end that the entities' turns have brought about, if any. The time limit is not one of them."""
        if state.phrase_said is not None and state.phrase_said == self.said:
            return EndReason.PHRASE_SAID
        if self.turns is not None and state.turns >= self.turns:
            return EndReason.TURN_LIMIT
        if state.queue or state.turn:
            return None
        if self.cycles is not None and state.cycle >= self.cycles:
            return EndReason.CYCLE_LIMIT
        if self.rounds is not None and schedule.has_had_rounds(state, self.rounds, now_ms):
            return EndReason.ROUND_LIMIT
        return EndReason.ALL_LEFT if state.left and state.left == len(state.entities) else None
