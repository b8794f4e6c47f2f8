"""How far a result can be trusted: whether its sessions ran their course, and whether the players played."""

from attrs import frozen

from nullspace_actors.clocks import END_OF_TIME
from nullspace_actors.history.orders import orders_of
from nullspace_actors.state.reasons import EndReason
from nullspace_actors.state.session import EntityState, SessionState
from nullspace_actors.state.summary import summarize

_FULL_LENGTH = (EndReason.GAME_OVER, EndReason.TURN_LIMIT, EndReason.CYCLE_LIMIT, EndReason.PHRASE_SAID)


@frozen
class Quality:
    """What one session adds to the columns `short`, `rejected` and `missed` of a summary."""

    short: bool = False
    turns: int = 0  # with residents' decisions
    rejected_turns: int = 0
    moves: int = 0  # those that were made, and those that were missed
    missed_moves: int = 0

    @property
    def rejected(self) -> float:
        """The share of its turns that were rejected."""
        return self.rejected_turns / max(self.turns, 1)

    @property
    def missed(self) -> float:
        """The share of its moves that were not made."""
        return self.missed_moves / max(self.moves, 1)


def ended_short(state: SessionState, moves_made: int) -> bool:
    """Whether dormancy, suspension or the operator ended the session before its `until`, or its game's end."""
    if state.ended is None or EndReason.of(state.ended) in _FULL_LENGTH:
        return False
    if orders_of(state).switches:
        return True
    if not state.entities:
        return summarize(state).reason is not None
    out = [entity for entity in state.entities.values() if _is_out(entity)]
    if moves_made or state.environment.get("asked"):
        return any(entity.name in state.environment["players"] for entity in out)  # the game was left unfinished
    return bool(out) and all(_is_out(entity) for entity in state.entities.values() if entity.status == "ACTIVE")


def _is_out(entity: EntityState) -> bool:
    kept_out = entity.status == "ACTIVE" and entity.reason is not None and entity.due_ms == END_OF_TIME
    return kept_out or entity.status in ("DORMANT", "SUSPENDED")
