"""Who was out of play at a moment. With the `events` from then on, that is known for any stretch of time."""

from attrs import frozen

from nullspace.live.reading.history import StoredHistory
from nullspace_actors.state.residents import residents_of
from nullspace_actors.state.session import SessionState
from nullspace_actors.units import Millis
from nullspace_actors.validation import setting
from nullspace_console.api.endpoints import ApiRequest, endpoint
from stores.hosting import checkpoints
from stores.hosting.listing import ListedRow


@frozen(kw_only=True)
class AbsenceQuery:
    before_ms: Millis = setting("The moment is just before this time.")


@frozen
class Absence:
    subject: str | None = setting("An entity or resident, or null for the whole session.")
    kind: str = setting("That of the row of `events` with which it began.")


@frozen
class Absences:
    absences: list[Absence]


@endpoint("GET", "/sessions/{session}/absences", query=AbsenceQuery)
async def get_absences(request: ApiRequest) -> Absences:
    """List who was dormant, held back, paused, suspended, stopped or blocked at some time."""

    def read(history: StoredHistory, listed: ListedRow) -> Absences:
        seq = checkpoints.events_before(history.db, listed.stored.id, request.query.before_ms)
        return Absences(_absences(history.state_at(seq)))

    return await request.read_history(read)


def _absences(state: SessionState) -> list[Absence]:
    found = [] if state.switch == "ACTIVE" else [Absence(None, state.switch.lower())]
    for entity in state.entities.values():
        if entity.reason and entity.status != "LEFT":
            found.append(Absence(entity.name, "barred" if entity.status == "ACTIVE" else entity.status.lower()))
    for name, member in residents_of(state).items():
        if member.residency.status in ("stopped", "blocked"):
            found.append(Absence(name, member.residency.status))
    return found
