"""The services for whatever may call a model: models, users' own minds, residents and respondents.

This loads the providers and the prompts, so `services.py` imports it only when a scenario first needs it.
"""

import functools

from nullspace.models.agents.members import AgentMind
from nullspace.models.own_calls import RecordedMind
from nullspace.models.replay import recorded_web_answer
from nullspace.models.service import ModelServices
from nullspace.runs.estimate import worst_case_calls
from nullspace.runs.respondents import ScenarioRespondents
from nullspace.runs.runtimes import runtime_for
from nullspace_actors.actions.web import WebRequest
from nullspace_actors.history.outcomes import Outcome
from nullspace_actors.minds.protocol import CallingMind, Mind
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.sessions.live import LiveSession
from supervisors.residents.session_host import SessionResidents


class AgentServices(ModelServices):
    """One worker's model services, and the parts of a session that are built on them."""

    def own_mind(self, mind: Mind, session: LiveSession, name: str) -> Mind:
        """Wraps a Python mind, so that its calls are metered and recorded."""
        if isinstance(mind, CallingMind):
            return RecordedMind(mind, session, name)
        return AgentMind(mind, session, functools.partial(self.agent_planner, session, name)).take_turn

    def residents_of(self, session: LiveSession) -> SessionResidents:
        return SessionResidents(session, functools.partial(runtime_for, self))

    def respondents_of(self, scenario: Scenario) -> ScenarioRespondents:
        return ScenarioRespondents(scenario, self._settings, self)

    def replay_web_request(self, session: LiveSession, name: str, request: WebRequest) -> Outcome:
        return recorded_web_answer(session, name, request)

    def worst_cases(self, scenario: Scenario) -> dict[str, int]:
        """The most that one call can cost, for each entity on a model."""
        on_models = (each.name for each in scenario.entities if each.model)
        return dict(zip(on_models, worst_case_calls(scenario, self._settings), strict=False))
