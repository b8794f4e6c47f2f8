"""Why a session ended or a turn failed. The values are stored and enter the digest, so they never change."""

from enum import StrEnum
from typing import Self


class _Reason(StrEnum):
    """Stored as its value, which a colon and a detail may follow."""

    @classmethod
    def of(cls, stored: str) -> Self | None:
        """The reason that a stored text gives, if it is one of these."""
        return next((reason for reason in cls if stored.startswith(reason)), None)


class EndReason(_Reason):
    GAME_OVER = "reached the end of its game"
    TURN_LIMIT = "reached its number of turns"
    CYCLE_LIMIT = "reached its number of cycles"
    ROUND_LIMIT = "reached its number of rounds"
    PHRASE_SAID = "reached its closing phrase"
    ALL_LEFT = "was left by all its entities"
    TIME_LIMIT = "reached its time limit"
    NO_ENTITY_LEFT = "had no entity left to take its turns"
    NOTHING_LEFT = "had nothing left to do"


class FailureReason(_Reason):
    """The failures that the runtime names itself. Any other is stored as the text of its error."""

    INTERRUPTED = "interrupted"
    TIMED_OUT = "timed out"
    SCRIPTED_CRASH = "the mind crashed"


NO_VALID_REPLY = "no_valid_reply"
