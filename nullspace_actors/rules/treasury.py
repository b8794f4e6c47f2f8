"""The policy that answers an entity's proposal to buy compute from the treasury."""

from collections.abc import Sequence

from attrs import frozen

from nullspace_actors.units import HOUR_MS, Credits, Millis, seconds
from nullspace_actors.validation import setting

DAY_MS = 24 * HOUR_MS

Purchase = tuple[int, int]
"""When, and how many credits."""


@frozen(kw_only=True)
class TreasuryPolicy:
    """Limits on purchases. They are the session's, not each buyer's, so that having children gains nothing."""

    max_purchase: Credits | None = setting("The most that one purchase may take.", None)
    max_per_day: Credits | None = setting("The most that all purchases may take in any 24 hours.", None)
    reserve: Credits = setting("What must stay in the treasury.", 0)
    cooldown_ms: Millis = setting("The least time from one purchase to the next.", 0)

    def refusal_reason(self, amount: int, treasury: int, earlier: Sequence[Purchase], now_ms: int) -> str | None:
        """Why the purchase is refused, if it is. `earlier` ends with the latest, and covers a day at least."""
        if self.max_purchase is not None and amount > self.max_purchase:
            return f"one purchase may take at most {self.max_purchase} credits"
        if amount > treasury - self.reserve:
            kept = f", of which {self.reserve} are a reserve" if self.reserve else ""
            return f"the treasury holds {treasury} credits{kept}"
        if earlier and (wait_ms := earlier[-1][0] + self.cooldown_ms - now_ms) > 0:
            return f"the cool-down after the last purchase has {seconds(wait_ms)} s to run"
        if self.max_per_day is not None:
            left = self.max_per_day - sum(bought for t_ms, bought in earlier if t_ms > now_ms - DAY_MS)
            if amount > left:
                return f"{left} credits are left of the {self.max_per_day} that may be bought in 24 hours"
        return None
