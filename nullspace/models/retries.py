"""Whether a failed call is asked again, and after how long."""

from collections import Counter

from nullspace_actors.models.exchange import ProviderFailure
from nullspace_actors.randomness import generator

_MOST_ATTEMPTS = {"never": 1, "at_once": 10, "after_fault": 10, "after_rate_limit": 10}
_LONGEST_PAUSE = {"after_fault": 32, "after_rate_limit": 128}  # as multiples of the first
_MOST_BILLED_ATTEMPTS = 4
_MOST_HASTY_ATTEMPTS = 4


class CallRetries:
    """Counts one call's failures.

    A `patient` call, in virtual time, can wait without changing the history. On the wall clock somebody is waiting.
    An attempt that may have been billed is not repeated if the caller `has_next_turn`, which is then the retry.
    """

    def __init__(self, first_pause_s: float, *, patient: bool, has_next_turn: bool, jitter_seed: int) -> None:
        self._first_pause_s, self._patient, self._jitter_seed = first_pause_s, patient, jitter_seed
        self._failures: Counter[str] = Counter()
        self._billed, self._most_billed = 0, 1 if has_next_turn else _MOST_BILLED_ATTEMPTS

    def pause_after(self, failure: ProviderFailure, *, has_ever_answered: bool) -> float | None:
        """Seconds until the next attempt, or None to give up."""
        self._failures[failure.retry] += 1
        self._billed += failure.maybe_billed
        failures, most = self._failures[failure.retry], _MOST_ATTEMPTS[failure.retry]
        likely_mistyped = failure.outage is not None and not has_ever_answered
        if failure.retry == "after_fault" and (likely_mistyped or not self._patient):
            most = _MOST_HASTY_ATTEMPTS
        if failures >= most or self._billed >= self._most_billed:
            return None
        multiple = min(1 << failures - 1, _LONGEST_PAUSE.get(failure.retry, 0))
        return self._first_pause_s * multiple * generator(self._jitter_seed, failures).uniform(0.5, 1)
