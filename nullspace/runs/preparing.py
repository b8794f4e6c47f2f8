"""Finding every fault in a scenario and the operator's set-up before anything is written."""

import os

from nullspace.models.setup import check_ready
from nullspace.runs.answerers import bind_answerers
from nullspace.runs.model_override import override_model
from nullspace.settings import Settings
from nullspace_actors.actions.base import ACTIONS, OptionalAction
from nullspace_actors.errors import BadInput
from nullspace_actors.minds.custom import bind_options, check_loop, find_mind
from nullspace_actors.registry import suggest
from nullspace_actors.residents.custom import bind_runtime
from nullspace_actors.scenario.action_lists import check_action_lists
from nullspace_actors.scenario.loading import amend_scenario, each_case, load_scenario
from nullspace_actors.scenario.opening import opening_state
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, inside

StrPath = str | os.PathLike[str]


def prepare_scenario(
    scenario: Scenario | StrPath, settings: Settings, seed: int | None = None, *, to_run: bool = True
) -> Scenario:
    """Finds every fault that can be found before anything is written. Only a run needs keys and endpoints."""
    scenario = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    scenario = scenario if seed is None else amend_scenario(scenario, seed=seed)
    if settings.model:
        scenario = override_model(scenario, settings)
    check_runnable(scenario, settings)
    if to_run and (settings.replay or any(scenario.models_and_judges())):
        check_ready(scenario, settings)
    return scenario


def prepare_cases(
    scenario: Scenario | StrPath,
    settings: Settings,
    seed: int | None = None,
    limit: int | None = None,
    *,
    to_run: bool = True,
) -> list[Scenario]:
    """Prepares the scenario for each of its first `limit` cases. One without cases gives a list of one."""
    scenario = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    return [prepare_scenario(each, settings, seed, to_run=to_run) for each in each_case(scenario, limit)]


def check_runnable(scenario: Scenario, settings: Settings) -> None:
    """Raises `BadInput` if the scenario names something that this operator's process lacks."""
    try:
        for index, entity in enumerate(scenario.entities):
            if entity.mind:
                with inside("entities", index, "mind"):
                    source = find_mind(entity.mind.name, settings.minds)
                    check_loop(source)
                    with inside("options"):
                        bind_options(source, entity.mind.options)
        if any(scenario.models_and_judges()):
            from nullspace.models.checking import check_models  # it loads the prompts, which scripts do without

            check_models(scenario, settings)
        bind_answerers(scenario, settings)
        _check_residents(scenario)
        _check_world(scenario)
    except InvalidValue as error:
        raise BadInput(scenario.locate(error)) from None


def _check_world(scenario: Scenario) -> None:
    optional = [kind for kind, cls in ACTIONS.entries.items() if issubclass(cls, OptionalAction)]
    for index, kind in enumerate(scenario.session.enable):
        if kind not in optional:
            raise InvalidValue(
                f"{quote(kind)} cannot be enabled; {suggest(kind, optional)}", "session", "enable", index
            )
    with inside("environment"):
        state = opening_state(scenario, scenario.name)
    check_action_lists(scenario, state)


def _check_residents(scenario: Scenario) -> None:
    for index, resident in enumerate(scenario.residents):
        if resident.runtime:
            with inside("residents", index, "runtime"):
                bind_runtime(resident.runtime)
