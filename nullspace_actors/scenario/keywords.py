"""A scenario's top-level keys as Python keywords, for type checkers."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

# Not a TypedDict, since a checker would then refuse a list of entities that a program has built up.
Part = Mapping[str, Any]


class ScenarioKeywords(TypedDict, total=False):
    """The top-level keys of a scenario file, as keywords of `build_scenario` and `amend_scenario`.

    A type checker sees these keys and the shape of their values. What is inside is checked when the scenario is built.
    """

    name: str
    description: str
    seed: int | str
    copies: int | str
    parameters: Part
    grid: Part
    cases: str | Part | Sequence[Part] | None
    case: str | Part | None
    paired_as: str | None
    until: float | str | Part
    session: Part
    entities: Sequence[Part]
    residents: Sequence[Part]
    phases: Sequence[Part]
    descendants: Sequence[Part]
    environment: str | Part | None
    narrator: str | Part | None
    web: Part | None
    events: Sequence[Part]
    questions: Sequence[Part]
    expect: Sequence[Part]
