"""What keeps a session's members from acting. A session's `state` says nothing of most of it."""

from collections import defaultdict
from collections.abc import Collection

from attrs import frozen

from nullspace_actors.state.summary import HALTED_RESIDENTS, EntitySummary, SessionSummary
from nullspace_actors.validation import setting

_NAMES_GIVEN = 3


@frozen
class Obstacle:
    """Something that keeps some of a session's entities or residents from acting."""

    cause: str = setting("A reason of the gate's, or account_empty, spending_cap, paused, suspended, stopped, blocked.")
    count: int = setting("How many members it keeps from acting.")
    names: list[str] = setting(f"The first {_NAMES_GIVEN} of them.")


def find_obstacles(summary: SessionSummary, refused_outside: Collection[str] = ()) -> list[Obstacle]:
    """Only the session's state knows who was `refused_outside`, which tells the spending cap from its own caps."""
    kept_out: dict[str, list[str]] = defaultdict(list)
    for entity in summary.entities:
        if cause := _cause(entity, entity.name in refused_outside):
            kept_out[cause].append(entity.name)
    for resident in summary.residents:
        if resident.state in HALTED_RESIDENTS:
            kept_out[resident.state].append(resident.name)
    return [Obstacle(cause, len(names), names[:_NAMES_GIVEN]) for cause, names in kept_out.items()]


def _cause(entity: EntitySummary, refused_outside: bool) -> str | None:
    if entity.state == "LEFT":
        return None
    if entity.state not in ("ACTIVE", "DORMANT"):
        return entity.state.lower()
    if entity.reason == "out_of_compute" and entity.balance is not None:
        return "account_empty"
    return "spending_cap" if entity.reason == "cap_reached" and refused_outside else entity.reason
