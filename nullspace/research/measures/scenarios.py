"""What measures and reports need of a store's scenarios. With cases, every cell has a scenario of its own."""

from functools import lru_cache
from typing import Any

from attrs import frozen

from nullspace.research.measures.groups import Groups, groups_of
from nullspace_actors.scenario.loading import PackedScenario, unpack_scenario
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.validation import resolve
from stores import Connection, StoredSession, sessions

_KEPT = 8  # sessions that share a scenario mostly follow one another


@frozen
class Outline:
    """What a report says about every scenario. It is small, and mostly the same for all of them."""

    seed: int
    minds: frozenset[str]
    models: tuple[ModelSpec, ...]
    judges: frozenset[str]  # those that are models
    questions: frozenset[str]


class StoredScenarios:
    """Reads no more of a scenario than is asked for, and keeps only the latest few."""

    def __init__(self, db: Connection) -> None:
        self._packed = lru_cache(_KEPT)(lambda number: PackedScenario(sessions.scenario(db, number)))
        self._whole = lru_cache(_KEPT)(lambda number: unpack_scenario(sessions.scenario(db, number)))
        self._parameters = lru_cache(_KEPT)(lambda number: resolve(self._packed(number).read("parameters")))
        self._groups = lru_cache(_KEPT)(lambda number: groups_of(self._packed(number).grouped_entities()))
        self._outlines: dict[int, Outline] = {}
        self._distinct_outlines: dict[Outline, Outline] = {}

    def whole(self, stored: StoredSession) -> Scenario:
        return self._whole(stored.scenario_id)

    def key(self, stored: StoredSession, name: str) -> Any:
        """The value of one top-level key."""
        return self._packed(stored.scenario_id).read(name)

    def parameters(self, stored: StoredSession) -> dict[str, Any]:
        parameters: dict[str, Any] = self._parameters(stored.scenario_id)
        return parameters

    def parameters_with_case(self, stored: StoredSession) -> dict[str, Any]:
        """The columns of its case come last."""
        case = self.key(stored, "case") if "case" in stored.labels else None
        return self.parameters(stored) | case.values if case else self.parameters(stored)

    def groups(self, stored: StoredSession) -> Groups:
        return self._groups(stored.scenario_id)

    def outline(self, stored: StoredSession) -> Outline:
        if stored.scenario_id not in self._outlines:
            outline = _outline_of(self.whole(stored))
            self._outlines[stored.scenario_id] = self._distinct_outlines.setdefault(outline, outline)
        return self._outlines[stored.scenario_id]


def _outline_of(scenario: Scenario) -> Outline:
    return Outline(
        seed=scenario.seed,
        minds=frozenset(entity.mind.name for entity in scenario.entities if entity.mind),
        models=tuple(dict.fromkeys(spec for _, _, spec in scenario.models())),
        judges=frozenset(spec.name for key, _, spec in scenario.models_and_judges() if key == "questions"),
        questions=frozenset(question.name for question in scenario.questions),
    )
