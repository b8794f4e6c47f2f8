"""What a supervisor is given to run the sessions of one scenario."""

from typing import Protocol

from nullspace_actors.actions.base import OutsideRequest
from nullspace_actors.history.outcomes import Outcome
from nullspace_actors.minds.protocol import Call, Mind
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.pacing import Pacer
from nullspace_actors.questions.asking import Asking
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.sessions.live import LiveSession, SessionExtension
from nullspace_actors.state.session import EntityState
from nullspace_actors.tables.answers import Answer


class Respondents(Protocol):
    """Answers a scenario's questions with its minds and judges."""

    scenario: Scenario

    async def answer(self, session: LiveSession, asking: Asking) -> Answer:
        """`session` is a copy, as it stood at the moment. Raises `NoAnswer` for a cause outside the respondent."""


class CallPlanner(Protocol):
    """Plans one caller's numbered calls to its model, or answers them from a record."""

    async def load(self, number: int) -> None: ...

    def plan(self, number: int, prompt: Prompt) -> Call | GateRefusal: ...


class Services(Protocol):
    """Connects what a scenario names to the code that runs it."""

    scenario: Scenario
    has_free_minds: bool
    pacer: Pacer
    overlaps_calls: bool
    threads: bool  # whether users' blocking code may run on threads

    @property
    def respondents(self) -> Respondents: ...

    def mind_for(self, session: LiveSession, entity: EntityState) -> Mind: ...

    def narrator_for(self, session: LiveSession) -> CallPlanner: ...

    def most_a_call_costs(self, founder: str) -> int:
        """A bound on any call of this entity, or of a descendant on its model."""

    def extensions_for(self, session: LiveSession) -> list[SessionExtension]: ...

    async def send_request(self, session: LiveSession, entity: EntityState, request: OutsideRequest) -> Outcome: ...
