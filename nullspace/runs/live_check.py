"""Tries each of a scenario's models on one small turn, through the same code as a run."""

import tempfile
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

import attrs

from nullspace.models.inspection import inspect
from nullspace.models.setup import is_paid
from nullspace.runs.preparing import prepare_scenario
from nullspace.runs.results import Run, read_run
from nullspace.runs.running import start_run
from nullspace.settings import Settings
from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.loading import build_scenario
from nullspace_actors.scenario.model_names import ModelName
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.tables.calls import Attempt
from nullspace_actors.units import dollars
from stores import open_store

_BACKOFF_S = 0.05  # somebody is waiting for the answer


@attrs.frozen
class ModelTrial:
    spec: ModelSpec
    problem: str | None = None
    attempts: tuple[Attempt, ...] = ()

    @property
    def cost(self) -> int:
        return sum(attempt.cost for attempt in self.attempts)


async def try_models(specs: Iterable[ModelSpec], settings: Settings) -> AsyncIterator[ModelTrial]:
    """Tries each model once for each set of options. Together the trials stay within `settings.max_spend`."""
    if settings.replay:
        raise BadInput("--live calls the models, so it does not go with --replay")
    settings = attrs.evolve(settings.without_model(), tools=None, model_backoff_s=_BACKOFF_S)
    for spec in dict.fromkeys(map(_as_sent, specs)):
        yield (trial := await _try(spec, settings))
        if settings.max_spend is not None:
            settings = attrs.evolve(settings, max_spend=max(0, settings.max_spend - trial.cost))


def _as_sent(spec: ModelSpec) -> ModelSpec:
    """Without the options that only shape the prompt."""
    usual = ModelSpec(name=spec.name)
    return attrs.evolve(spec, system=None, prompt=None, recall="none", context_bytes=usual.context_bytes)


async def _try(spec: ModelSpec, settings: Settings) -> ModelTrial:
    if settings.max_spend is None and is_paid(spec.model, settings):
        return ModelTrial(spec, "it is paid, so give --max-spend to try it")
    written = {key: value for key, value in attrs.asdict(spec).items() if value is not None}
    entities = [{"name": "Ada", "directive": "Say hello.", "model": written}]
    trial = build_scenario(name="trial", until={"turns": 1}, session={"turn_cost": 0}, entities=entities)
    try:
        trial = prepare_scenario(trial, settings)
    except BadInput as error:
        return ModelTrial(spec, str(error))
    with tempfile.TemporaryDirectory() as folder:
        async with open_store(db := Path(folder, "trial.db")) as store:
            await start_run(store, [trial], settings)
        run = read_run(db)
        return ModelTrial(spec, _problem(run, spec.model), tuple(run.history().calls))


def _problem(run: Run, model: ModelName) -> str | None:
    (session,) = run.sessions
    if not (turns := run.history().turns):
        return f"{session.reason}: {(session.detail or '').removeprefix(f'{model}: ')}"
    *earlier, last = run.history().calls
    if last.status == "truncated":
        return "its reply was cut off; raise max_output_tokens, or lower effort"
    worst_case = inspect(run.db).worst_case or 0
    got_more_room = any(attempt.status == "truncated" for attempt in earlier)
    if last.cost > worst_case and not got_more_room:
        return (
            f"overbilled: it billed {dollars(last.cost)} for a call that could cost at most {dollars(worst_case)}, "
            "so a run would halt; check the server and the price"
        )
    # A reply that was read and then refused, as for an unknown recipient, shows that the model can be used.
    return None if turns[0].action else f"its reply could not be read: {turns[0].reason}"
