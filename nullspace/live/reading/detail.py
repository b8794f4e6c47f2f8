"""One session in full. Times are seconds from the session's start."""

from collections.abc import Container
from functools import lru_cache
from typing import Any

from attrs import frozen

from nullspace.live.reading.sessions import SessionRow, row_fields
from nullspace_actors.clocks import END_OF_TIME
from nullspace_actors.environments.records import state_with_records
from nullspace_actors.scenario.loading import unpack_scenario
from nullspace_actors.scenario.spec import EntitySpec, Scenario
from nullspace_actors.state.residents import ResidentEntry, residents_of
from nullspace_actors.state.rows import ArtifactEntry
from nullspace_actors.state.session import Caps, EntityState, SessionState
from nullspace_actors.state.summary import EntitySummary
from nullspace_actors.tables.rows import row_as_data
from nullspace_actors.units import Credits, seconds
from nullspace_actors.validation import resolve, setting
from stores import Connection, Reader, sessions
from stores.answers import count_answers, read_questions
from stores.calls.records import any_call
from stores.hosting.listing import ListedRow
from supervisors.hosting.idleness import next_activity_ms

_unpack = lru_cache(maxsize=4)(unpack_scenario)


@frozen(kw_only=True)
class EntityDetail:
    """One entity of a live session. Times are seconds from the session's start."""

    name: str
    state: str
    reason: str | None
    turns: int
    spent: Credits
    balance: Credits | None = setting("Of its own account, if it has one.")
    input_tokens: int
    output_tokens: int
    next: float | None = setting("When its next turn is due.")
    directive: str
    heartbeat: float | None = setting("Null if it acts only when it is woken.")
    waits: int = setting("Its interval is the heartbeat, doubled this many times.")
    mind: str = setting("`script`, or the name of its mind or model.")
    notes: list[str]
    parent: str | None
    depth: int


@frozen
class OpenPublication:
    """A resident's publication that may or may not have gone out."""

    key: str
    receiver: str
    payload: Any


@frozen(kw_only=True)
class ResidentDetail:
    """One resident of a live session. Times are seconds from the session's start."""

    name: str
    role: str
    remote: bool
    status: str
    reason: str
    detail: str
    generation: int
    token: int = setting("The lease's fencing token.")
    owner: str | None
    lease_until: float | None
    wake_at: float | None
    steps: int
    decisions: int
    spent: Credits
    agenda: Any
    previous: Any
    unread: int
    unfinished: OpenPublication | None = setting("A publication that may or may not have gone out.")
    late_receipt: str | None = setting("The JSON of a receipt for it that came too late. It did go out, then.")


@frozen
class EnvironmentDetail:
    """A session's environment, without the moves that are still sealed."""

    name: str
    options: dict[str, Any]
    players: list[str]
    state: dict[str, Any]
    scores: dict[str, float]
    measures: dict[str, float]
    ended: str | None


@frozen
class QuestionName:
    """A question of a session's scenario: its name, and what it asks."""

    name: str
    ask: str


@frozen
class TurnUnderWay:
    """A turn that has started and not ended."""

    entity: str
    started: float


@frozen(kw_only=True)
class SessionDetail(SessionRow):
    """One session in full, with its entities, residents, artifacts and environment."""

    seq: int = setting("How many events its log has.")
    now: float = setting("The time on its clock.")
    next_due: float | None = setting("When a turn, a run or a scheduled command is next due, if any is.")
    description: str
    until: dict[str, Any]
    control: str
    enable: list[str]
    caps: Caps
    people: list[str] = setting("Those who have spoken from outside.")
    turn: TurnUnderWay | None = setting("A turn whose start is on record, and whose end is not.")
    entities: list[EntityDetail]
    residents: list[ResidentDetail]
    artifacts: list[ArtifactEntry]
    environment: EnvironmentDetail | None
    round: int | None = setting("That of its latest cycle, if it has phases.")
    has_calls: bool
    operator_pays_tokens: bool = setting("Whether the tokens of its calls are no part of what it has `spent`.")
    questions: list[QuestionName]
    answers: int = setting("How many rows its `answers` table has.")


def read_scenario(db: Connection, listed: ListedRow) -> Scenario:
    return _unpack(sessions.scenario(db, listed.stored.scenario_id))


def read_detail(db: Connection, listed: ListedRow, wall_time: float, running: Container[int] = ()) -> SessionDetail:
    state, scenario, started_at = Reader(db).state(listed.stored), read_scenario(db, listed), listed.stored.started_at
    summary, specs = Reader(db).summary_at(listed.stored, state), {spec.name: spec for spec in scenario.entities}
    due_ms = next_activity_ms(scenario, state)
    return SessionDetail(
        **row_fields(listed, summary, running, {each.name for each in state.entities.values() if each.refused_outside}),
        seq=state.seq,
        now=summary.t if started_at is None or state.ended else max(summary.t, round(wall_time - started_at, 3)),
        next_due=None if due_ms >= END_OF_TIME else seconds(due_ms),
        description=scenario.description,
        until=row_as_data(scenario.until),
        control=scenario.session.control,
        enable=list(scenario.session.enabled),
        caps=state.caps,
        people=state.people,
        turn=TurnUnderWay(state.turn.entity, seconds(state.turn.started_ms)) if state.turn else None,
        entities=[_entity(state, state.entities[each.name], each, specs) for each in summary.entities],
        residents=[_resident(state, name, entry) for name, entry in residents_of(state).items()],
        artifacts=list(state.artifacts.values()),
        environment=environment_of(scenario, state),
        round=state.round,
        has_calls=any_call(db, listed.stored.id),
        operator_pays_tokens=scenario.session.operator_pays_tokens,
        questions=[QuestionName(each.name, each.ask) for each in read_questions(db, listed.stored.id)],
        answers=count_answers(db, listed.stored.id),
    )


def environment_of(scenario: Scenario, state: SessionState) -> EnvironmentDetail | None:
    """The session's environment, if it has one, without the moves that are still sealed."""
    if scenario.environment is None or not (game := state.environment):
        return None
    shown = game["players"], state_with_records(game), game["scores"], game["measures"], game["ended"]
    return EnvironmentDetail(game["kind"], resolve(scenario.environment.options), *shown)


def _entity(
    state: SessionState, entity: EntityState, summary: EntitySummary, specs: dict[str, EntitySpec]
) -> EntityDetail:
    ancestry = state.ancestry(entity.name)
    spec = specs[ancestry[-1]]
    thinker = spec.model or spec.mind
    return EntityDetail(
        **row_as_data(summary),
        directive=entity.directive,
        heartbeat=None if entity.heartbeat_ms is None else seconds(entity.heartbeat_ms),
        waits=entity.waits,
        mind=getattr(thinker, "name", "script"),
        notes=list(entity.notes),
        parent=entity.parent,
        depth=len(ancestry) - 1,
    )


def _resident(state: SessionState, name: str, entry: ResidentEntry) -> ResidentDetail:
    residency, unfinished = entry.residency, entry.residency.unfinished
    same = ("status", "reason", "detail", "generation", "token", "owner", "steps", "decisions", "agenda", "previous")
    return ResidentDetail(
        **{field: getattr(residency, field) for field in same},
        name=name,
        role=entry.role,
        remote=entry.remote,
        lease_until=None if residency.lease_until_ms is None else seconds(residency.lease_until_ms),
        wake_at=None if residency.wake_at_ms is None else seconds(residency.wake_at_ms),
        spent=state.spent_by.get(name, 0),
        unread=len(residency.inbox),
        unfinished=OpenPublication(unfinished.key, unfinished.receiver, unfinished.payload) if unfinished else None,
        late_receipt=residency.late_receipt_json,
    )
