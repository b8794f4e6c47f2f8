from itertools import islice
from pathlib import Path

import click

from nullspace.runs.estimate import estimate
from nullspace.runs.preparing import prepare_scenario
from nullspace.settings import Settings
from nullspace.shipped import find_scenario
from nullspace_actors.scenario.loading import load_scenario
from nullspace_actors.scenario.warnings import scenario_warnings
from nullspace_actors.units import dollars
from nullspace_console.cli import options
from nullspace_console.rendering import terminal
from nullspace_console.rendering.terminal import count

_MOST_NOTES = 20


@click.command("check")
@options.scenario_file
@options.set_values
@options.operator_settings
def command(file: Path, values: dict[str, object], settings: Settings) -> None:
    """Validate a scenario without running it, and say the most that it can cost."""
    scenario = prepare_scenario(load_scenario(find_scenario(file), values), settings, to_run=False)
    for warning in islice(scenario_warnings(scenario), _MOST_NOTES):
        terminal.complain(f"note: {scenario.locate(warning)}")
    entities = f"{len(scenario.entities):,} {'entity' if len(scenario.entities) == 1 else 'entities'}"
    parts = [count(scenario.copies, "session"), entities, count(len(scenario.expect), "expectation")]
    parts[2:2] = [count(len(scenario.residents), "resident")] if scenario.residents else []
    terminal.say(f"{file} is valid: {', '.join(parts)}")
    cost = estimate(scenario, settings)
    if cost.most is None:
        terminal.say("The scenario sets no limit on what it can cost; --max-spend does.")
    else:
        terminal.say(
            f"It can cost at most {dollars(cost.most)} ({count(cost.most, 'credit')}), set by {cost.bound_by}."
        )
    if cost.dearest_turn > scenario.session.turn_cost:
        terminal.say(
            f"One turn can cost up to {dollars(cost.dearest_turn)}. Its own worst case is held before each call."
        )
