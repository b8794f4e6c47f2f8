"""Makes the minds and resident runtimes that run on models, live or from a recording."""

import functools

import trio

from nullspace.models.agents.planning import AgentPlanner
from nullspace.models.callers import LiveCaller, ModelCaller
from nullspace.models.mind import ModelMind, Recall
from nullspace.models.pool import ProviderPool
from nullspace.models.question_calls import QuestionCalls
from nullspace.models.recall import RecallService
from nullspace.models.recording import RecordedSession, Recording, recorded_session_of
from nullspace.models.replay import ReplayedCaller, ReplayedMind
from nullspace.models.replayed_questions import RecordedQuestions
from nullspace.models.resident import ModelRuntime
from nullspace.models.tools import LiveTools, RecordedTools
from nullspace.settings import Settings
from nullspace_actors.errors import BadInput
from nullspace_actors.minds.protocol import CallingMind
from nullspace_actors.names import ENVIRONMENT
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.scenario.residents import ResidentSpec
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.ports import SpendingCap
from nullspace_actors.tables.calls import Purpose
from stores import Store


class ModelServices:
    """One worker's providers, recall, tools and recording. Their tasks go in the nursery."""

    def __init__(self, settings: Settings, store: Store, cap: SpendingCap, nursery: trio.Nursery) -> None:
        self._settings, self._store, self._nursery = settings, store, nursery
        self._pool = ProviderPool(settings, cap, nursery)
        self._recall = RecallService(store)
        self._tools = LiveTools(settings.tools, nursery)

    @functools.cached_property
    def _recording(self) -> Recording:
        assert self._settings.replay is not None
        return Recording(self._settings.replay, self._nursery)

    @functools.cached_property
    def question_calls(self) -> QuestionCalls:
        recorded = RecordedQuestions(self._recording) if self._settings.replay else None
        return QuestionCalls(self._pool, self._store, recorded)

    def follow_recording(self, session: LiveSession) -> RecordedSession:
        if not session.clock.virtual:
            raise BadInput("--replay needs virtual time: use it with `run`")
        return RecordedSession(session, self._recording)

    def mind_for(self, session: LiveSession, name: str, spec: ModelSpec) -> CallingMind:
        if recorded := recorded_session_of(session):
            return ReplayedMind(session, name, recorded)
        return ModelMind(LiveCaller(session, name, spec, self._pool), self.recall_for(session, spec))

    def agent_planner(self, session: LiveSession, caller: str, purpose: Purpose = "mind") -> AgentPlanner:
        return AgentPlanner(session, caller, self._pool, self._recording if self._settings.replay else None, purpose)

    def recall_for(self, session: LiveSession, spec: ModelSpec) -> Recall:
        embeddings = spec.recall == "embeddings" and self._settings.threads  # a simulated run can wait for no thread
        return functools.partial(self._recall.recall, session, embeddings=embeddings)

    def narrator_for(self, session: LiveSession, spec: ModelSpec) -> ModelCaller:
        if recorded := recorded_session_of(session):
            return ReplayedCaller(session, ENVIRONMENT, spec, recorded)
        return LiveCaller(session, ENVIRONMENT, spec, self._pool, "narrator")

    def runtime_for(self, session: LiveSession, resident: ResidentSpec, spec: ModelSpec) -> ModelRuntime:
        name = resident.name
        if recorded := recorded_session_of(session):
            tools = RecordedTools(recorded.db, recorded.stored.id, name)
            return ModelRuntime(ReplayedCaller(session, name, spec, recorded), resident, tools)
        return ModelRuntime(LiveCaller(session, name, spec, self._pool), resident, self._tools)
