"""Where in its parent's history a fork branches."""

from attrs import frozen

from nullspace_actors import names
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote
from stores import Reader, StoredSession
from stores.research import forks


@frozen
class ForkPoint:
    """After a cycle, after a round, or after one phase of a round."""

    cycle: int | None = None
    round: int | None = None
    phase: str | None = None

    def __attrs_post_init__(self) -> None:
        if (self.cycle is None) == (self.round is None) or (self.phase is not None and self.round is None):
            raise BadInput("say where to fork: after a cycle, or else after a round or one of its phases")

    def last_shared_cycle(self, reader: Reader, parent: StoredSession) -> int:
        last = reader.summary(parent).cycles
        if self.round is None:
            return _within(self.cycle, last, "cycles", parent)
        phases = {cycle: each for cycle, each in forks.phases_of_cycles(reader.db, parent.id).items() if cycle <= last}
        if not phases:
            raise BadInput(f"{parent.name} has had no phases, and so no rounds; fork after a cycle")
        wanted = _within(self.round, phases[last][0], "rounds", parent)
        if self.phase is None:
            return max((cycle for cycle, (number, _) in phases.items() if number <= wanted), default=0)
        last_cycles = {names.fold(name): cycle for cycle, (number, name) in phases.items() if number == wanted}
        if names.fold(self.phase) not in last_cycles:
            raise BadInput(f"round {wanted} had no phase {quote(self.phase)}; {suggest(self.phase, last_cycles)}")
        return last_cycles[names.fold(self.phase)]


def _within(number: object, last: int, plural: str, parent: StoredSession) -> int:
    if type(number) is not int or not 0 <= number <= last:
        raise BadInput(f"{parent.name} has {plural} 1 to {last:,}; fork after one of them, or at 0 for the start")
    return number
