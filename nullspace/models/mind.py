"""An entity's mind on a model."""

from collections.abc import Awaitable, Callable

from nullspace.models.callers import ModelCaller
from nullspace_actors.actions.base import is_only_talk
from nullspace_actors.history.turns import NOTES_AT_HAND
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Call, CallingMind
from nullspace_actors.models.prompts.entity import TEMPLATE, EntityPrompt
from nullspace_actors.models.prompts.options import PromptOptions
from nullspace_actors.rules.gate import GateRefusal

Recall = Callable[[EntityPrompt], Awaitable[str]]
"""Gives the section of memories for a prompt."""


class ModelMind(CallingMind):
    def __init__(self, caller: ModelCaller, recall: Recall) -> None:
        self._caller = caller
        self._recall = recall
        self._template = TEMPLATE.override(caller.spec.system, caller.spec.prompt)
        self._memories = ""
        self._talked_until = 0  # the turn up to which this mind has seen its entity do nothing else
        self._draft: EntityPrompt | None = None

    async def recall(self, observation: Observation) -> None:
        self._memories = ""
        await self._caller.load(self._turn_number())
        if self._caller.spec.recall != "none" and observation.actions:
            self._draft = self._new_draft(observation)
            if not self._holds_everything(self._draft):
                self._memories = await self._recall(self._draft)

    def _turn_number(self) -> int:
        return self._caller.session.state.turns + 1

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

    def plan(self, observation: Observation) -> Call | GateRefusal:
        draft, self._draft = self._draft, None
        if draft is None or draft.observation != observation:
            draft = self._new_draft(observation)
        prompt = draft.finish(self._template, self._memories)
        return self._caller.plan(self._turn_number(), prompt, self._memories)
