"""An entity's mind on a model."""

from collections.abc import Awaitable, Callable

from nullspace.models.callers import ModelCaller
from nullspace_actors.actions.base import is_only_talk
from nullspace_actors.history.turns import NOTES_AT_HAND
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Call, OverlappingMind
from nullspace_actors.models.call_records import AHEAD
from nullspace_actors.models.prompts.entity import TEMPLATE, EntityPrompt
from nullspace_actors.models.prompts.options import PromptOptions
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.rules.gate import GateRefusal

Recall = Callable[[EntityPrompt], Awaitable[str]]
"""Gives the section of memories for a prompt."""


class ModelMind(OverlappingMind):
    def __init__(self, caller: ModelCaller, recall: Recall) -> None:
        self._caller = caller
        self._recall = recall
        self._template = TEMPLATE.override(caller.spec.system, caller.spec.prompt)
        self._memories = ""
        self._talked_until = 0  # the turn up to which this mind has seen its entity do nothing else
        self._draft: EntityPrompt | None = None
        self._prompt: Prompt | None = None  # made from the draft
        self._is_ahead = False

    async def recall(self, observation: Observation) -> None:
        await self._caller.load(self._caller.session.state.turns + 1)
        was_ahead, self._is_ahead = self._is_ahead, False
        if not (was_ahead and self._still_holds(observation)):
            await self._prepare(observation)

    async def plan_ahead(self, observation: Observation) -> Call | GateRefusal:
        await self._caller.load(AHEAD)
        await self._prepare(observation)
        self._is_ahead = True
        return self._caller.plan(AHEAD, self._prompt_for(observation), self._memories)

    def plan(self, observation: Observation) -> Call | GateRefusal:
        prompt = self._prompt_for(observation)
        self._draft = self._prompt = None
        return self._caller.plan(self._caller.session.state.turns + 1, prompt, self._memories)

    async def _prepare(self, observation: Observation) -> None:
        self._memories, self._draft, self._prompt = "", None, None
        if self._caller.spec.recall != "none" and observation.actions:
            self._draft = draft = self._new_draft(observation)
            if not self._holds_everything(draft):
                self._memories = await self._recall(draft)

    def _still_holds(self, observation: Observation) -> bool:
        """Whether the prompt that was made ahead of the turn is the one for this observation, memories and all."""
        ahead, prompt = self._prompt, self._prompt_for(observation)
        return ahead is not None and (ahead.system, ahead.user) == (prompt.system, prompt.user)

    def _prompt_for(self, observation: Observation) -> Prompt:
        if self._draft is None or not self._draft.is_for(observation):
            self._draft, self._prompt = self._new_draft(observation), None
        self._prompt = self._prompt or self._draft.finish(self._template, self._memories)
        return self._prompt

    def _new_draft(self, observation: Observation) -> EntityPrompt:
        session = self._caller.session
        options = PromptOptions.of(session.scenario, self._caller.spec, session.state.entities[observation.name])
        return EntityPrompt(observation, options)

    def _holds_everything(self, draft: EntityPrompt) -> bool:
        """Whether there is nothing to recall, as for a young entity that has only talked."""
        seen = draft.observation
        only_talked = not seen.environment and (seen.last is None or is_only_talk(seen.last.action))
        self._talked_until += seen.turn == self._talked_until + 1 and only_talked
        return (
            self._talked_until == seen.turn
            and seen.parent is None
            and len(seen.notes) < NOTES_AT_HAND
            and len(seen.messages) == seen.heard
            and draft.shown.issuperset((*seen.notes, *(message.text for message in seen.messages)))
        )
