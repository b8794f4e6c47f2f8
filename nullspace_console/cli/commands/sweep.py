import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import attrs
import click

from nullspace.research.measures.taking import check_phrases
from nullspace.research.study import Study, split_by_group
from nullspace.research.sweeping import open_backend, read_sweep, run_plan
from nullspace.research.sweeps.plan import plan_sweep
from nullspace.runs.running import reserve_path
from nullspace.settings import Settings
from nullspace.shipped import find_scenario
from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.loading import load_template
from nullspace_actors.scenario.templates.assignments import parse_values, split_pairs
from nullspace_console.cli import going_on, options, outcome, study_output
from nullspace_console.cli.progress import RunProgress
from nullspace_console.interrupts import run_until_signal
from nullspace_console.rendering import studies, terminal

_RAY_SHUTDOWN_S = 15.0


@click.command("sweep")
@options.scenario_file
@click.option("--seeds", type=int, default=1, show_default=True, help="How many replicates to run at each point.")
@click.option("--grid", multiple=True, metavar="KEY=A,B,C", help="Values to try, or a range such as size=2..8.")
@options.set_values
@options.limit
@click.option("--paired", is_flag=True, help="Give cells of the same case and replicate the same randomness.")
@click.option("--seed", type=int, help="Replaces the scenario's seed, from which all cells draw their randomness.")
@click.option("--jobs", "-j", type=int, help="Processes, or tasks at once on Ray. The default is one for each core.")
@click.option("--ray", metavar="ADDRESS", help="Run on Ray: a head's HOST:PORT, auto, or local to start one here.")
@click.option("--db", type=options.PATH, help="Where to store it. An earlier sweep there is finished or extended.")
@click.option("--measure", "measures", multiple=True, help="A measure to show. All are stored.")
@options.by_group
@options.phrases
@options.as_json
@options.operator_settings
def command(
    file: Path,
    seeds: int,
    grid: tuple[str, ...],
    values: dict[str, object],
    limit: int | None,
    paired: bool,
    seed: int | None,
    jobs: int | None,
    ray: str | None,
    db: Path | None,
    measures: tuple[str, ...],
    by: str | None,
    phrases: tuple[str, ...],
    as_json: bool,
    settings: Settings,
) -> None:
    """Run a grid of parameters times cases and seeds on all cores, and give means and contrasts."""
    template = load_template(find_scenario(file)).choosing(values | ({} if seed is None else {"seed": seed}))
    axes = {key: parse_values(key, text) for key, text in split_pairs("--grid", grid).items()}
    plan = plan_sweep(template, axes, seeds, check_phrases(phrases), settings, limit=limit, paired=paired)
    with ExitStack() as stack:
        stack.enter_context(open_backend(ray, jobs, settings))
        path = db or reserve_path(plan.name)
        shown = stack.enter_context(RunProgress("cells", at_once=not as_json))

        async def main() -> None:
            with stack:  # closed in here, since a signal ends the process as soon as this returns
                await run_plan(path, plan, settings, jobs, ray is not None, shown.set_finished, shown.set_tally)

        farewell = f"\nInterrupted. {going_on.after_interruption(path)}"
        run_until_signal(main, farewell, **({"grace_s": _RAY_SHUTDOWN_S} if ray else {}))
    study = read_sweep(path, plan)
    if as_json:
        outcome.print_json(study, **_as_data(study, by))
    else:
        study_output.print_summary(study, _known(study, measures, by), by_group=by is not None)
        terminal.say(f"Stored in {path}")
    study_output.print_problems(study)
    outcome.print_problems(study, path, None)
    sys.exit(0 if study.ok else 1)


def _as_data(study: Study, by: str | None) -> dict[str, object]:
    parts = [({"group": group}, part) for group, part in study.by_group.items()] if by else [({}, study)]
    data: dict[str, list[dict[str, Any]]] = {}
    for key in ("summary", "contrasts"):
        data[key] = [head | attrs.asdict(each, recurse=False) for head, part in parts for each in getattr(part, key)]
    data["cells"] = [attrs.asdict(each, recurse=False) for each in study.cells]
    for cell in data["cells"]:
        cell["quality"] = attrs.asdict(cell["quality"])
    return {"db": str(study.db), **data, "failed": study.failed}


def _known(study: Study, measures: tuple[str, ...], by: str | None) -> list[str]:
    """The measures to show. An unknown one gets only a note, since the names are not known until the sweep has run."""
    try:
        studies.check_measures(split_by_group(study).values() if by else [study], measures)
    except BadInput as error:
        terminal.complain(f"note: {error}")
        return []
    return list(measures)
