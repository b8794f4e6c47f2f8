import sys
from contextlib import ExitStack
from pathlib import Path

import attrs
import click

from nullspace.research.measures.summary import Cell, Estimate
from nullspace.research.measures.taking import check_phrases
from nullspace.research.study import Study
from nullspace.research.sweeping import open_backend, read_sweep, run_plan
from nullspace.research.sweeps.plan import plan_sweep
from nullspace.runs.running import reserve_path
from nullspace.settings import Settings
from nullspace.shipped import find_scenario
from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.loading import load_template
from nullspace_actors.scenario.templates.assignments import parse_values, split_pairs
from nullspace_console.cli import going_on, options, outcome, study_output
from nullspace_console.cli.following import progress
from nullspace_console.interrupts import run_until_signal
from nullspace_console.rendering import studies, terminal

_RAY_SHUTDOWN_S = 15.0


@click.command("sweep")
@options.scenario_file
@click.option("--seeds", type=int, default=1, show_default=True, help="How many replicates to run at each point.")
@click.option("--grid", multiple=True, metavar="KEY=A,B,C", help="Values to try, or a range such as size=2..8.")
@options.set_values
@click.option("--seed", type=int, help="Replaces the scenario's seed, from which all cells draw their randomness.")
@click.option("--jobs", "-j", type=int, help="Processes, or tasks at once on Ray. The default is one for each core.")
@click.option("--ray", metavar="ADDRESS", help="Run on Ray: a head's HOST:PORT, auto, or local to start one here.")
@click.option("--db", type=options.PATH, help="Where to store it. An earlier sweep there is finished or extended.")
@click.option("--measure", "measures", multiple=True, help="A measure to show. All are stored.")
@options.phrases
@options.as_json
@options.operator_settings
def command(
    file: Path,
    seeds: int,
    grid: tuple[str, ...],
    values: dict[str, object],
    seed: int | None,
    jobs: int | None,
    ray: str | None,
    db: Path | None,
    measures: tuple[str, ...],
    phrases: tuple[str, ...],
    as_json: bool,
    settings: Settings,
) -> None:
    """Run a grid of parameters times seeds on all cores, and give means with confidence intervals."""
    template = load_template(find_scenario(file)).choosing(values | ({} if seed is None else {"seed": seed}))
    axes = {key: parse_values(key, text) for key, text in split_pairs("--grid", grid).items()}
    plan = plan_sweep(template, axes, seeds, check_phrases(phrases), settings)
    with ExitStack() as stack:
        stack.enter_context(open_backend(ray, jobs, settings))
        path = db or reserve_path(plan.name)
        show = (lambda *_: None) if as_json else stack.enter_context(progress(plan.size, "cells"))

        async def main() -> None:
            with stack:  # closed in here, since a signal ends the process as soon as this returns
                await run_plan(
                    path, plan, settings, jobs, ray is not None, lambda done, _total: show(done, f"storing in {path}")
                )

        farewell = f"\nInterrupted. {going_on.after_interruption(path)}"
        run_until_signal(main, farewell, **({"grace_s": _RAY_SHUTDOWN_S} if ray else {}))
    study = read_sweep(path, plan)
    if as_json:
        outcome.print_json(study, **_as_data(study))
    else:
        study_output.print_summary(study, _known(study, measures))
        terminal.say(f"Stored in {path}")
    study_output.print_problems(study)
    outcome.print_problems(study, path, None)
    sys.exit(0 if study.ok else 1)


def _as_data(study: Study) -> dict[str, object]:
    parts: dict[str, tuple[Estimate | Cell, ...]] = {"summary": study.summary, "cells": study.cells}
    data = {key: [attrs.asdict(each, recurse=False) for each in part] for key, part in parts.items()}
    for cell in data["cells"]:
        cell["quality"] = attrs.asdict(cell["quality"])
    return {"db": str(study.db), **data, "failed": study.failed}


def _known(study: Study, measures: tuple[str, ...]) -> list[str]:
    """The measures to show. An unknown one gets only a note, since the names are not known until the sweep has run."""
    try:
        studies.check_measures(study, measures)
    except BadInput as error:
        terminal.complain(f"note: {error}")
        return []
    return list(measures)
