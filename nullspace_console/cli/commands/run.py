from pathlib import Path

import click

from nullspace.runs.origin import origin_of_cases
from nullspace.runs.preparing import prepare_cases
from nullspace.runs.running import reserve_path, start_run
from nullspace.settings import Settings
from nullspace.shipped import find_scenario
from nullspace_actors.scenario.loading import load_scenario
from nullspace_console.cli import options
from nullspace_console.cli.running import run_and_report


@click.command("run")
@options.scenario_file
@click.option("--db", type=options.PATH, help="Where to store the run. The default is a new file in nullspace-runs/.")
@click.option("--seed", type=int, help="Replaces the scenario's seed.")
@options.set_values
@options.limit
@options.as_json
@options.operator_settings
def command(
    file: Path,
    db: Path | None,
    seed: int | None,
    values: dict[str, object],
    limit: int | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Run a scenario file, or a shipped scenario by name."""
    scenario = load_scenario(find_scenario(file), values)
    scenarios = prepare_cases(scenario, settings, seed, limit)
    origin = origin_of_cases(scenario, seed, limit, settings)
    path = db or reserve_path(scenarios[0].name_without_case)
    run_and_report(
        path, lambda store, watch: start_run(store, scenarios, settings, watch, origin), as_json, scenarios[0]
    )
