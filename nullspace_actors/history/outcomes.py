"""What an action or a move comes to: effects, or a refusal."""

from attrs import frozen

from nullspace_actors.history.base import Effect


@frozen
class Refusal:
    """Why an action cannot be done. The turn is rejected, and the entity reads the reason on its next turn."""

    reason: str


Outcome = tuple[Effect, ...] | Refusal
"""What an action's `perform` gives: the effects to record, such as `Said`, `Wrote` and `Paid`, or a refusal."""
