"""Asking one entity a question in a running worker, as the entity stood after one of its session's turns."""

from collections.abc import Mapping
from weakref import WeakValueDictionary

import trio
from attrs import frozen

from nullspace.live.host import LiveHost
from nullspace.models.service import ModelServices
from nullspace.runs.asking import with_one_question
from nullspace.runs.respondents import ScenarioRespondents
from nullspace.settings import Settings
from nullspace_actors.errors import BadInput
from nullspace_actors.questions.moments import Moment, moment_after_turn
from nullspace_actors.registry import suggest
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.session import SessionState
from nullspace_actors.tables.answers import Answer
from nullspace_actors.tasks import open_service_nursery
from nullspace_actors.units import quote
from stores import Connection, Reader, StoredSession, answers
from stores.hosting.requests import IdempotencyKey, once
from supervisors.questioner import Questioner

_being_asked: WeakValueDictionary[tuple[object, ...], trio.Lock] = WeakValueDictionary()


@frozen
class PlannedQuestion:
    """A question that has been checked, and is not stored yet."""

    stored: StoredSession
    scenario: Scenario  # with this question in place of its own
    moment: Moment
    entity: str

    @classmethod
    def of(
        cls,
        db: Connection,
        stored: StoredSession,
        state: SessionState,
        settings: Settings,
        *,
        entity: str,
        question: str,
        keys: Mapping[str, object],
    ) -> "PlannedQuestion":
        """`state` is the session's after the turn, and `keys` are the question's others. Raises `BadInput`."""
        if (name := state.find(entity)) is None or name not in state.entities:
            raise BadInput(f"there was no entity {quote(entity)} at that turn; {suggest(entity, state.entities)}")
        founder = state.founder_of(state.entities[name])  # whose mind a descendant has
        scenario = with_one_question(Reader(db), stored, question, {**keys, "of": [founder]}, settings)
        return cls(stored, scenario, moment_after_turn(state, scenario.questions[0], name), name)


async def ask_entity(host: LiveHost, planned: PlannedQuestion, keyed: IdempotencyKey | None) -> Answer | GateRefusal:
    """Gives the stored answer, or why there is none yet. It is paid for once, and under the worker's own cap."""
    worker, session_id, moment = host.worker, planned.stored.id, planned.moment
    question = planned.scenario.questions[0].as_stored()
    which = question.name, moment.name, planned.entity

    def store_question(db: Connection) -> list[dict[str, int]]:
        answers.add_questions(db, session_id, [question])
        return [{"id": session_id}]

    await host.store.transact(lambda db: once(db, keyed, store_question))
    async with _being_asked.setdefault((id(host), session_id, *which), trio.Lock()), open_service_nursery() as nursery:
        models = ModelServices(host.settings, host.store, worker.budget, nursery)
        respondents = ScenarioRespondents(planned.scenario, host.settings, models)
        with worker.writer.until_deleted(session_id):
            refusal = await Questioner(worker.writer, worker.budget, session_id, respondents).ask(moment)
    return refusal or await host.store.read(lambda db: answers.read_answer(db, session_id, *which))
