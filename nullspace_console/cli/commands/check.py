import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import click

from nullspace.models.setup import unknown_providers
from nullspace.runs.call_estimate import estimate_calls
from nullspace.runs.estimate import estimate_cases, runs_own_code
from nullspace.runs.live_check import ModelTrial, try_models
from nullspace.runs.preparing import prepare_cases, prepare_scenario
from nullspace.settings import Settings
from nullspace.shipped import find_scenario
from nullspace_actors.scenario.loading import fill_template, load_scenario, load_template
from nullspace_actors.scenario.models import MOST_THINKING_TOKENS, USUAL_OUTPUT_TOKENS, ModelSpec
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.scenario.warnings import scenario_warnings
from nullspace_actors.units import dollars
from nullspace_console.cli import options
from nullspace_console.interrupts import run_until_signal
from nullspace_console.rendering import terminal
from nullspace_console.rendering.terminal import count

_MOST_NOTES = 20


@click.command("check")
@options.scenario_file
@options.set_values
@options.limit
@click.option("--live", is_flag=True, help="Also make one small call to each model. Paid ones need --max-spend.")
@options.operator_settings
def command(file: Path, values: dict[str, object], limit: int | None, live: bool, settings: Settings) -> None:
    """Validate a scenario without running it, and say the most that it can cost and the calls that it can make."""
    scenarios = prepare_cases(load_scenario(find_scenario(file), values), settings, limit=limit, to_run=False)
    scenario = scenarios[0]
    for warning in islice(scenario_warnings(scenario), _MOST_NOTES):
        terminal.complain(f"note: {scenario.locate(warning)}")
    for advice in unknown_providers(scenario):
        terminal.complain(f"note: {advice}")
    entities = f"{len(scenario.entities):,} {'entity' if len(scenario.entities) == 1 else 'entities'}"
    sessions = sum(each.copies for each in scenarios)
    parts = [count(sessions, "session"), entities, count(len(scenario.expect), "expectation")]
    parts[2:2] = [count(len(scenario.residents), "resident")] if scenario.residents else []
    terminal.say(f"{file} is valid: {', '.join(parts)}")
    cost = estimate_cases(scenarios, settings)
    if cost.most is None:
        terminal.say("The scenario sets no limit on what it can cost; --max-spend does.")
    else:
        terminal.say(
            f"It can cost at most {dollars(cost.most)} ({count(cost.most, 'credit')}), set by {cost.bound_by}."
        )
    if runs_own_code(scenario, settings) and cost.most is not None and cost.bound_by != "--max-spend":
        terminal.say("Any model calls of your own minds and runtimes come on top of that. --max-spend bounds it all.")
    if cost.dearest_turn > scenario.session.turn_cost:
        terminal.say(
            f"One turn can cost up to {dollars(cost.dearest_turn)}. Its own worst case is held before each call."
        )
        if any(spec.max_output_tokens is None for _, _, spec in scenario.models_and_judges()):
            terminal.say(
                f"That is for {USUAL_OUTPUT_TOKENS:,} output tokens. A model that needs more to think gets up to "
                f"{MOST_THINKING_TOKENS:,}, within --max-spend, unless max_output_tokens is stated."
            )
    if any(scenario.models()):
        terminal.say("\n".join(_describe_calls(scenarios)))
    if live:
        _check_live(list(_models_on_grid(file, values, settings)), settings)


def _describe_calls(scenarios: Sequence[Scenario]) -> Iterator[str]:
    calls, scenario = estimate_calls(*scenarios), scenarios[0]
    if calls.planned is None:
        yield "The scenario sets no limit on its entities' model calls."
    elif calls.planned:
        yield (
            f"With valid replies its entities make up to {count(calls.planned, 'model call')}, "
            f"of which up to {calls.in_sequence:,} must follow one another."
        )
        if calls.most != calls.planned:
            more = "without limit" if calls.most is None else f"to {count(calls.most, 'call')}"
            yield f"Rejected replies{' and missed moves' if scenario.environment else ''} can raise that {more}."
    if scenario.narrator:
        yield "Its narrator makes further calls."
    if scenario.questions:
        yield "Its questions make further calls."
    if any(resident.model for resident in scenario.residents):
        yield "Residents decide for themselves how many calls they make."


def _models_on_grid(file: Path, values: dict[str, object], settings: Settings) -> Iterator[ModelSpec]:
    """The scenario's models, and those that each value on its grid brings."""
    template = load_template(find_scenario(file)).choosing(values)
    axes = {key: choices for key, choices in template.grid().items() if key not in template.chosen}
    for point in [{}, *({key: choice} for key, choices in axes.items() for choice in choices)]:
        scenario = prepare_scenario(fill_template(template.choosing(point)), settings, to_run=False)
        yield from (spec for _, _, spec in scenario.models_and_judges())


def _check_live(specs: list[ModelSpec], settings: Settings) -> None:
    trials: list[ModelTrial] = []

    async def main() -> None:
        async for trial in try_models(specs, settings):
            trials.append(trial)
            terminal.say(terminal.one_line(f"{trial.spec.name}: {trial.problem or _how_it_answered(trial)}"))

    run_until_signal(main, "\nInterrupted.")
    spent = sum(trial.cost for trial in trials)
    terminal.say(f"The calls cost {dollars(spent)}." if trials else "The scenario names no model to call.")
    sys.exit(1 if any(trial.problem for trial in trials) else 0)


def _how_it_answered(trial: ModelTrial) -> str:
    last = trial.attempts[-1]
    parts = [
        f"ok, answered by {last.served_by or 'a model that gave no name'} in {(last.latency_ms or 0) / 1000:.1f} s"
    ]
    if last.output_tokens is None:
        parts.append("it reports no usage, so each call counts at its worst case")
    if last.reasoning_tokens:
        parts.append(f"it thought for {last.reasoning_tokens:,} tokens")
    if not last.schema_sent:
        parts.append("it takes no schema")
    if others := [each for each in last.differences if each != "no_schema"]:
        parts.append(f"differences: {', '.join(others)}")
    return "; ".join(parts)
