"""Connects what a scenario names to the code that runs it."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import trio

from nullspace.adapters.web.settings import WebAccess
from nullspace.models.setup import check_embeddings, is_paid
from nullspace.runs.preparing import check_runnable
from nullspace.settings import Settings
from nullspace_actors.actions.base import OutsideRequest
from nullspace_actors.actions.web import WebRequest, web_answer
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.minds.custom import find_mind, is_calling, mind_maker
from nullspace_actors.minds.protocol import CallingMind, Mind
from nullspace_actors.minds.scripted import scripted
from nullspace_actors.pacing import Pacer
from nullspace_actors.registry import is_shipped
from nullspace_actors.scenario.descendants import inherited_spec
from nullspace_actors.scenario.spec import EntitySpec, Scenario
from nullspace_actors.sessions.live import LiveSession, SessionExtension
from nullspace_actors.sessions.ports import SpendingCap
from nullspace_actors.sessions.services import CallPlanner, Respondents
from nullspace_actors.state.session import EntityState
from nullspace_actors.web.results import Unavailable
from stores import Store

if TYPE_CHECKING:
    from nullspace.runs.agent_services import AgentServices

_WEB_REQUESTS_AT_ONCE = 16  # so that ten thousand sessions do not open ten thousand connections


class SharedServices:
    """What all the sessions of one worker share."""

    def __init__(self, settings: Settings, store: Store, cap: SpendingCap, nursery: trio.Nursery) -> None:
        self.settings, self._store, self._cap, self._nursery = settings, store, cap, nursery
        self.extensions: list[Callable[[LiveSession], SessionExtension]] = []  # makers of those that every session has
        self.pacer = Pacer()
        self._web_slots = trio.CapacityLimiter(_WEB_REQUESTS_AT_ONCE)
        nursery.start_soon(self.pacer.keep)

    @functools.cached_property
    def agents(self) -> "AgentServices":
        from nullspace.runs.agent_services import AgentServices  # heavy, and scripts and shipped minds do without it

        return AgentServices(self.settings, self._store, self._cap, self._nursery)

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
        self.overlaps_calls = not shared.settings.replay and shared.settings.model_concurrency != 1
        self._makers: dict[str, Callable[[], Mind]] = {}
        self.has_free_minds = any(map(self._is_free, scenario.entities)) or any(
            resident.model is None or not is_paid(resident.model.model, shared.settings)
            for resident in scenario.residents
        )

    @functools.cached_property
    def respondents(self) -> Respondents:
        return self._shared.agents.respondents_of(self.scenario)

    def _is_free(self, spec: EntitySpec) -> bool:
        if spec.mind:
            return not is_calling(find_mind(spec.mind.name, self._shared.settings.minds))
        return spec.model is None or not is_paid(spec.model.model, self._shared.settings)

    def mind_for(self, session: LiveSession, entity: EntityState) -> Mind:
        spec = self.scenario.entity_specs.get(entity.name) or inherited_spec(self.scenario, session.state, entity.name)
        if spec.mind:
            founder, source = session.state.founder_of(entity), find_mind(spec.mind.name, self._shared.settings.minds)
            if founder not in self._makers:
                self._makers[founder] = mind_maker(source, spec.mind.options, in_thread=self.threads)
            mind = self._makers[founder]()
            if is_shipped(source) and not isinstance(mind, CallingMind):
                return mind
            return self._shared.agents.own_mind(mind, session, entity.name)
        if spec.model:
            return self._shared.agents.mind_for(session, entity.name, spec.model)
        return scripted(spec.script or (), spec.repeat)

    async def send_request(self, session: LiveSession, entity: EntityState, request: OutsideRequest) -> Outcome:
        if not isinstance(request, WebRequest):
            raise TypeError(f"nothing sends requests of the kind {type(request).__name__}")
        if self._shared.settings.replay:
            return self._shared.agents.replay_web_request(session, entity.name, request)
        return await self._shared.fetch(request)

    def narrator_for(self, session: LiveSession) -> CallPlanner:
        assert self.scenario.narrator
        return self._shared.agents.narrator_for(session, self.scenario.narrator)

    def most_a_call_costs(self, founder: str) -> int:
        return self._worst_cases[founder]

    @functools.cached_property
    def _worst_cases(self) -> dict[str, int]:
        return self._shared.agents.worst_cases(self.scenario)

    def extensions_for(self, session: LiveSession) -> list[SessionExtension]:
        extensions = [make(session) for make in self._shared.extensions]
        if self._shared.settings.replay:
            extensions.append(self._shared.agents.follow_recording(session))
        if self.scenario.residents:
            extensions.append(self._shared.agents.residents_of(session))
        return extensions
