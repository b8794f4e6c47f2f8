"""The two ways of doing nothing. Both lengthen the entity's heartbeat."""

from attrs import frozen

from nullspace_actors.actions.base import Acting, Action, Changes, action
from nullspace_actors.history.outcomes import Outcome


@action
@frozen(kw_only=True)
class Wait(Action):
    """Do nothing this turn."""

    kind = "wait"
    changes = Changes.NOTHING

    def perform(self, acting: Acting) -> Outcome:
        return ()


@action
@frozen(kw_only=True)
class Rest(Wait):
    """Let this turn pass."""

    kind = "rest"
