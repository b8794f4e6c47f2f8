"""Connects those who are asked a question to what answers for them: a model, a Python mind or a script."""

import functools
import logging
from collections.abc import Awaitable, Callable, Sequence

import trio
from attrs import evolve

from nullspace.models.agents.members import AgentMind
from nullspace.models.service import ModelServices
from nullspace.runs.answerers import bind_answerers
from nullspace.settings import Settings
from nullspace_actors.errors import CannotContinue
from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.loops import wants_asyncio
from nullspace_actors.minds.custom import adopt, find_mind
from nullspace_actors.minds.observation import Observation, observe
from nullspace_actors.minds.protocol import Call, NoAnswer
from nullspace_actors.models.call_records import question_caller
from nullspace_actors.models.prompts import question as prompts
from nullspace_actors.models.prompts.entity import EntityPrompt
from nullspace_actors.models.prompts.options import PromptOptions
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.questions.asking import TRIES, Asking
from nullspace_actors.questions.reading import read_reply
from nullspace_actors.scenario.descendants import inherited_spec
from nullspace_actors.scenario.minds import MindSpec
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.scenario.questions import KeylessJudge
from nullspace_actors.scenario.spec import EntitySpec, Scenario
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.replies import describe_failure
from nullspace_actors.tables.answers import Answer
from nullspace_actors.units import seconds
from nullspace_actors.validation import InvalidValue
from nullspace_actors.validation.strict import is_null

log = logging.getLogger("nullspace")

Try = Callable[[int, str | None], Awaitable[tuple[object, str]]]
"""Takes the number of a try and what was wrong with the last. Gives the reply, and any thinking beside it."""


class _Unanswerable(Exception):
    """Asking again would not help, so the answer is missing."""


class ScenarioRespondents:
    """Implements `nullspace_actors.sessions.services.Respondents` for one worker and one scenario."""

    def __init__(self, scenario: Scenario, settings: Settings, models: ModelServices) -> None:
        self.scenario, self._settings, self._models = scenario, settings, models
        self._answerers = bind_answerers(scenario, settings)

    async def answer(self, session: LiveSession, asking: Asking) -> Answer:
        member = asking.judge or self._entity_spec(session, asking.respondent)
        model = member if isinstance(member, ModelSpec) else getattr(member, "model", None)
        try:
            if model:
                return await _until_valid(asking, self._tries_of_model(session, asking, model))
            assert not isinstance(member, ModelSpec)
            script = member.script if isinstance(member, KeylessJudge) else member.answers.get(asking.spec.name)
            if script or member.mind is None:
                return _scripted(asking, script or ())
            return await _until_valid(asking, await self._tries_of_mind(session, asking, member.mind))
        except (_Unanswerable, prompts.TranscriptTooLong) as cause:
            log.warning("note: an answer to %s is missing: %s", asking.spec.name, cause)
            return asking.missing(str(cause))

    def _entity_spec(self, session: LiveSession, name: str) -> EntitySpec:
        return self.scenario.entity_specs.get(name) or inherited_spec(self.scenario, session.state, name)

    def _tries_of_model(self, session: LiveSession, asking: Asking, spec: ModelSpec) -> Try:
        async def prompt(complaint: str | None) -> Prompt:
            if asking.judge:
                first = prompts.judge_prompt(asking, spec, self.scenario.session.start_time)
            else:
                first = await self._entity_prompt(session, asking, spec)
            return first if complaint is None else prompts.asked_again(first, complaint)

        async def ask(number: int, complaint: str | None) -> tuple[object, str]:
            if asking.judge:
                await prompt(complaint)  # a transcript that is too long is missing in a replay too
            calls = self._models.question_calls
            outcome = await calls.ask_model(session, asking, number, spec, functools.partial(prompt, complaint))
            return outcome.reply(), outcome.reasoning

        return ask

    async def _entity_prompt(self, session: LiveSession, asking: Asking, spec: ModelSpec) -> Prompt:
        options = PromptOptions.of(self.scenario, spec, session.state.entities[asking.respondent])
        draft = EntityPrompt(await self._observe(session, asking), options, about=asking.spec.ask)
        memories = "" if spec.recall == "none" else await self._models.recall_for(session, spec)(draft)
        return prompts.entity_prompt(asking, draft, memories, spec)

    async def _tries_of_mind(self, session: LiveSession, asking: Asking, spec: MindSpec) -> Try:
        if (make := self._answerers[id(spec)]) is None:
            raise _Unanswerable(f"the mind {spec.name} does not answer questions")
        seen = asking.transcript if asking.judge else await self._observe(session, asking)
        limit_ms = self.scenario.session.turn_timeout_ms
        think = adopt(
            lambda given: make()(given, question=asking.question),
            in_thread=self._settings.threads,
            on_asyncio=wants_asyncio(find_mind(spec.name, self._settings.minds)),
        )
        assert callable(think)
        planner = functools.partial(self._models.agent_planner, session, question_caller(asking), "question")
        agent = AgentMind(think, session, planner)

        async def ask(number: int, _complaint: str | None) -> tuple[object, str]:
            try:
                with trio.move_on_after(limit_ms / 1000) as timer:
                    reply: object = await agent.answer(seen, number, timer)
                if not timer.cancelled_caught and isinstance(reply, Call):
                    reply = (await self._models.question_calls.make_own(session, asking, number, reply)).reply()
            except (NoAnswer, CannotContinue):
                raise
            except BaseException as error:
                reraise_if_interruption(error)
                raise _Unanswerable(describe_failure(error)) from None
            if timer.cancelled_caught:
                raise _Unanswerable(f"no answer within {seconds(limit_ms)}s")
            return reply, ""

        return ask

    async def _observe(self, session: LiveSession, asking: Asking) -> Observation:
        entity = session.state.entities[asking.respondent]
        reading = await session.read_artifact(entity.reading) if entity.reading else None
        try:
            seen = observe(session.state, entity, session.state.now_ms, self.scenario, reading)
        except BaseException as error:  # the environment's
            reraise_if_interruption(error)
            raise _Unanswerable(describe_failure(error)) from None
        return evolve(seen, actions=(), phase_prompt=None)


async def _until_valid(asking: Asking, ask: Try) -> Answer:
    complaint = None
    for number in range(1, TRIES + 1):
        reply, thinking = await ask(number, complaint)
        try:
            return read_reply(asking, reply, thinking)
        except InvalidValue as error:
            complaint = str(error)
    return asking.missing(f"{TRIES} invalid answers; the last: {complaint}")


def _scripted(asking: Asking, script: Sequence[object]) -> Answer:
    given = script[min(asking.times_before, len(script) - 1)] if script else None
    if is_null(given):
        return asking.missing("its script has no answer to this question")
    try:
        return asking.answered(asking.spec.answer.read(given))
    except InvalidValue as error:
        return asking.missing(f"its scripted answer is invalid: {error}")
