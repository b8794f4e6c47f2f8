"""Checks what a scenario says about its models."""

from nullspace.models.setup import price_of
from nullspace.settings import Settings
from nullspace_actors.errors import BadInput
from nullspace_actors.models.prompts import entity
from nullspace_actors.models.prompts.question import judge_template
from nullspace_actors.models.resident import prompt
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.validation import inside


def check_models(scenario: Scenario, settings: Settings) -> None:
    """Checks the scenario's templates and prices. Raises `InvalidValue`."""
    first_uses = {(key, spec): index for key, index, spec in reversed([*scenario.models_and_judges()])}
    for (key, spec), index in first_uses.items():
        with inside(key) if key == "narrator" else inside(key, index, "judge" if key == "questions" else "model"):
            if key == "questions":
                judge_template(spec)
            elif key == "narrator" and (spec.system or spec.prompt or spec.reasoning):
                raise BadInput("the environment writes its narrator's prompt, so it takes no template or `reasoning`")
            else:
                (entity.TEMPLATE if key == "entities" else prompt.TEMPLATE).override(spec.system, spec.prompt)
            if not settings.replay:
                price_of(spec.model, settings)
