"""New sessions on the wall clock."""

from typing import Any

from attrs import evolve, frozen

from nullspace.runs.running import new_sessions
from nullspace_actors.history import fold
from nullspace_actors.history.codec import decode
from nullspace_actors.scenario.loading import pack_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.rows import LiveMessage
from nullspace_actors.state.session import SessionState
from stores import Connection, NewSession, feed
from stores.hosting import due_times, listing
from stores.journal import summary_row
from supervisors.hosting.idleness import next_need_ms, unix_time


@frozen
class PlannedSessions:
    """New sessions, worked out ahead of the transaction that stores them, since other commits wait behind it."""

    packed: bytes
    opened: list[NewSession]
    summaries: list[tuple[int, bool, bytes]]
    messages: list[list[LiveMessage]]  # what an environment tells its players at the start
    first_need_ms: int

    @classmethod
    def of(cls, scenario: Scenario, name: str | None = None) -> "PlannedSessions":
        opened = new_sessions(scenario if name is None else evolve(scenario, name=name))
        summaries, messages = [], []
        for new in opened:
            state, (opening,) = SessionState(), new.log
            messages.append(fold.apply_for_messages(state, decode(opening), opening))
            summaries.append(summary_row(state))
        first_need_ms = next_need_ms(scenario, fold.restore(None, opened[0].log))
        return cls(pack_scenario(scenario), opened, summaries, messages, first_need_ms)

    def store(self, db: Connection, now: float) -> list[dict[str, Any]]:
        """Stores them with their clocks starting now, and gives each one's id and name."""
        started = [NewSession(new.name, new.log, now) for new in self.opened]
        stored = listing.create_listed(db, self.packed, started, self.summaries)
        feed.add(db, {each.id: said for each, said in zip(stored, self.messages, strict=True)})
        due_times.set_first(db, range(stored[0].id, stored[-1].id + 1), unix_time(now, self.first_need_ms))
        return [{"id": each.id, "name": each.name} for each in stored]
