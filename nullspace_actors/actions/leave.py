"""Leaving the session for good."""

from attrs import frozen

from nullspace_actors.actions.base import Acting, Changes, OptionalAction, action
from nullspace_actors.history.cycles import Left
from nullspace_actors.history.outcomes import Outcome


@action
@frozen(kw_only=True)
class Leave(OptionalAction):
    """Leave for good. You take no more turns."""

    kind = "leave"
    changes = Changes.OWN_VIEW

    def perform(self, acting: Acting) -> Outcome:
        return (Left(),)
