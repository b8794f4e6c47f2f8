"""Connects what a scenario names to the code that runs it."""

import functools
from collections.abc import Callable

import trio

from nullspace.adapters.web.settings import WebAccess
from nullspace.models.agents.members import AgentMind
from nullspace.models.own_calls import RecordedMind
from nullspace.models.replay import recorded_web_answer
from nullspace.models.service import ModelServices
from nullspace.models.setup import check_embeddings, is_paid
from nullspace.runs.estimate import worst_case_calls
from nullspace.runs.preparing import check_runnable
from nullspace.runs.respondents import ScenarioRespondents
from nullspace.runs.runtimes import runtime_for
from nullspace.settings import Settings
from nullspace_actors.actions.base import OutsideRequest
from nullspace_actors.actions.web import WebRequest, web_answer
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.loops import wants_asyncio
from nullspace_actors.minds.custom import adopt, bind_options, find_mind
from nullspace_actors.minds.protocol import CallingMind, Mind
from nullspace_actors.minds.scripted import scripted
from nullspace_actors.pacing import Pacer
from nullspace_actors.registry import is_shipped
from nullspace_actors.scenario.descendants import inherited_spec
from nullspace_actors.scenario.spec import EntitySpec, Scenario
from nullspace_actors.sessions.live import LiveSession, SessionExtension
from nullspace_actors.sessions.services import CallPlanner, Respondents
from nullspace_actors.state.session import EntityState
from nullspace_actors.web.results import Unavailable
from supervisors.residents.session_host import SessionResidents

_CALLS_PER_PASS = 8
_WEB_REQUESTS_AT_ONCE = 16  # so that ten thousand sessions do not open ten thousand connections


class SharedServices:
    """What all the sessions of one worker share."""

    def __init__(self, settings: Settings, models: ModelServices, nursery: trio.Nursery) -> None:
        self.settings, self.models = settings, models
        self.extensions: list[Callable[[LiveSession], SessionExtension]] = []  # makers of those that every session has
        self.pacer = Pacer(_CALLS_PER_PASS)
        self._web_slots = trio.CapacityLimiter(_WEB_REQUESTS_AT_ONCE)
        nursery.start_soon(self.pacer.keep)

    async def fetch(self, request: WebRequest) -> Outcome:
        """Asks the real web, if the operator allows it."""
        if not self.settings.allow_web:
            return Refusal("the scenario defines no web, and the operator has not allowed the real one")
        from nullspace.adapters.web.real import RealWeb

        web = RealWeb(WebAccess(search_url=self.settings.search_url, allow=self.settings.allow_addresses))
        async with self._web_slots:
            try:
                found = await (web.browse if request.action == "browse" else web.search)(request.request)
            except Unavailable as cause:
                return (web_answer(request, cause),)
        return (web_answer(request, found),)


class ScenarioServices:
    """Implements `nullspace_actors.sessions.services.Services` for one worker and one scenario."""

    def __init__(self, scenario: Scenario, shared: SharedServices) -> None:
        check_runnable(scenario, shared.settings)
        check_embeddings(scenario, shared.settings)
        self.scenario = scenario
        self.pacer, self.threads = shared.pacer, shared.settings.threads
        self._shared = shared
        self.respondents: Respondents = ScenarioRespondents(scenario, shared.settings, shared.models)
        self.overlaps_calls = not shared.settings.replay and shared.settings.model_concurrency != 1
        self._makers: dict[str, Callable[[], object]] = {}
        self.has_free_minds = any(map(self._is_free, scenario.entities)) or any(
            resident.model is None or not is_paid(resident.model.model, shared.settings)
            for resident in scenario.residents
        )

    def _is_free(self, spec: EntitySpec) -> bool:
        if spec.mind:
            source = find_mind(spec.mind.name, self._shared.settings.minds)
            return not issubclass(source if isinstance(source, type) else type(source), CallingMind)
        return spec.model is None or not is_paid(spec.model.model, self._shared.settings)

    def mind_for(self, session: LiveSession, entity: EntityState) -> Mind:
        spec = self.scenario.entity_specs.get(entity.name) or inherited_spec(self.scenario, session.state, entity.name)
        settings = self._shared.settings
        if spec.mind:
            founder = session.state.ancestry(entity.name)[-1]
            source = find_mind(spec.mind.name, settings.minds)
            if founder not in self._makers:
                self._makers[founder] = bind_options(source, spec.mind.options)
            mind = adopt(self._makers[founder](), in_thread=settings.threads, on_asyncio=wants_asyncio(source))
            if isinstance(mind, CallingMind):
                return RecordedMind(mind, session, entity.name)
            if is_shipped(source):
                return mind
            planner = functools.partial(self._shared.models.agent_planner, session, entity.name)
            return AgentMind(mind, session, planner).take_turn
        if spec.model:
            return self._shared.models.mind_for(session, entity.name, spec.model)
        return scripted(spec.script or (), spec.repeat)

    async def send_request(self, session: LiveSession, entity: EntityState, request: OutsideRequest) -> Outcome:
        if not isinstance(request, WebRequest):
            raise TypeError(f"nothing sends requests of the kind {type(request).__name__}")
        if self._shared.settings.replay:
            return recorded_web_answer(session, entity.name, request)
        return await self._shared.fetch(request)

    def narrator_for(self, session: LiveSession) -> CallPlanner:
        assert self.scenario.narrator
        return self._shared.models.narrator_for(session, self.scenario.narrator)

    def most_a_call_costs(self, founder: str) -> int:
        return self._worst_cases[founder]

    @functools.cached_property
    def _worst_cases(self) -> dict[str, int]:
        on_models = (each.name for each in self.scenario.entities if each.model)
        return dict(zip(on_models, worst_case_calls(self.scenario, self._shared.settings), strict=False))

    def extensions_for(self, session: LiveSession) -> list[SessionExtension]:
        extensions = [make(session) for make in self._shared.extensions]
        if self._shared.settings.replay:
            extensions.append(self._shared.models.follow_recording(session))
        if self.scenario.residents:
            extensions.append(SessionResidents(session, functools.partial(runtime_for, self._shared.models)))
        return extensions
