import shlex
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from nullspace.plugins import load_plugins
from nullspace.shipped import find_scenario
from nullspace.testing.search import Failure, failure_of
from nullspace.testing.simulator.faults import parse_faults
from nullspace.testing.stress import CLOCKS, StressedScenario, StressStage, random_stage, sweep_stage
from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.loading import load_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_console.cli import options
from nullspace_console.cli.progress import ProgressLine
from nullspace_console.rendering import terminal
from nullspace_console.rendering.terminal import count

_SEEDS = 200
_SWEEP_POINTS = 100_000
_STAGE_S = 8


@click.command("stress")
@options.scenario_file
@click.option("--seeds", type=click.IntRange(0, 10**9), help=f"Runs with random faults. The default is {_SEEDS}.")
@click.option("--seed", type=int, default=0, help="The first of those seeds, or the one for --faults.")
@click.option("--exhaustive", is_flag=True, help="Sweep every scheduling point, however many, and not a sample.")
@click.option("--whole", is_flag=True, help="Do not cut a long scenario short.")
@click.option("--clock", type=click.Choice(CLOCKS), help="Only in virtual time, or only as `serve` would run it.")
@click.option("--faults", help="One run with just these, such as crash@point:12,pause:45@intent. Shows its timeline.")
@click.option("--plugin", "plugins", type=options.PATH, multiple=True, help="A Python file that registers your code.")
@options.set_values
def command(
    file: Path,
    seeds: int | None,
    seed: int,
    exhaustive: bool,
    whole: bool,
    clock: Any,
    faults: str | None,
    plugins: tuple[Path, ...],
    values: dict[str, Any],
) -> None:
    """Run a scenario under cancellations, crashes and other faults, and check the invariants.

    Models are faked, and nothing leaves the process or is written to disk.
    """
    load_plugins(plugins)
    scenario = load_scenario(find_scenario(file), values)
    if faults is not None:
        chosen = parse_faults(faults)
        target = StressedScenario(scenario, clock or "virtual", whole=whole)
        simulation = target.search.run(seed, chosen)
        _exit_on(failure_of(simulation, whole=True), target)
        if missed := [fault for fault in chosen if fault not in simulation.struck]:
            times = count(simulation.reached[missed[0].moment], "time")
            raise BadInput(f"{missed[0]} never strikes: the run reaches {missed[0].moment} {times}")
        return terminal.say("\n".join([*simulation.timeline.lines(whole=True), "Every invariant holds"]))
    clocks = [clock] if clock else CLOCKS
    struck: Counter[str] = Counter()
    runs = 0
    for place, name in enumerate(clocks):
        target = StressedScenario(scenario, name, whole=whole)
        terminal.say(_introduce(target, scenario))
        for reason in target.failures()[:3]:
            terminal.complain(f"  note: even with no fault, something fails: {terminal.one_line(reason)}")
        own_seeds = range(seed, seed + (_SEEDS if seeds is None else seeds))
        share = -(-len(own_seeds) // len(clocks))
        for stage, is_asked_for in [
            (sweep_stage(target, None if exhaustive else _SWEEP_POINTS), exhaustive),
            (random_stage(target, own_seeds[place * share : (place + 1) * share]), seeds is not None),
        ]:
            _exit_on(_run(stage, None if is_asked_for else _STAGE_S), target)
            terminal.say(_summarize(stage))
            struck += stage.tally.faults
            runs += stage.tally.runs
    terminal.say(f"Faults that struck: {', '.join(f'{kind} {times:,}' for kind, times in struck.most_common())}")
    terminal.say(f"Every invariant holds in {count(runs, 'run')}")


def _introduce(target: StressedScenario, scenario: Scenario) -> str:
    short, cuts = target.scenario, []
    if short.copies != scenario.copies:
        cuts.append(count(short.copies, "session"))
    if short.until.turns != scenario.until.turns:
        cuts.append(count(short.until.turns or 0, "turn"))
    if short.until.time_ms != scenario.until.time_ms:
        cuts.append(f"{terminal.clock_time(short.until.time_ms or 0)} of its time")
    if short.session != scenario.session:
        cuts.append(count(short.session.compute, "credit"))
    where = "in virtual time" if target.clock == "virtual" else "on the wall clock"
    size = count(target.search.baseline.reached["point"], "scheduling point")
    return f"{terminal.one_line(scenario.name)} {where}{', cut to ' if cuts else ''}{' and '.join(cuts)}: {size}"


def _run(stage: StressStage, most_s: float | None) -> Failure | None:
    """Runs a stage and shows its progress, unless it is short and there is no terminal."""
    if not sys.stderr.isatty() and stage.planned <= 1_000:
        return stage.run(lambda: None, most_s)
    with ProgressLine(at_once=True) as line:

        def show() -> None:
            runs, faults = stage.tally.runs, stage.tally.faults.total()
            line.show(runs / stage.planned, f"{runs:,} of {stage.planned:,} runs done; {faults:,} faults struck")

        return stage.run(show, most_s)


def _summarize(stage: StressStage) -> str:
    runs, is_sweep = stage.tally.runs, stage.name == "sweep"
    what = "a cancel, a stop and a crash at each point" if is_sweep else "random faults and task order"
    if runs == stage.possible:
        return f"  {what}: {count(runs, 'run')}"
    return (
        f"  {what}: {runs:,} of {count(stage.possible, 'run')} ({'--exhaustive' if is_sweep else '--seeds'} runs all)"
    )


def _exit_on(failure: Failure | None, target: StressedScenario) -> None:
    if failure is None:
        return
    given = click.get_current_context().params
    words = ["nullspace", "stress", str(given["file"])]
    words += [word for path in given["plugins"] for word in ("--plugin", str(path))]
    words += [word for pair in _set_flags() for word in ("--set", pair)]
    words += ["--whole"] * given["whole"]
    words += ["--clock", target.clock, "--seed", str(failure.seed), "--faults", failure.written_faults]
    terminal.say(failure.describe(shlex.join(words)))
    sys.exit(1)


def _set_flags() -> list[str]:
    """The values of `--set`, as they were typed."""
    arguments = sys.argv
    apart = [value for flag, value in pairwise(arguments) if flag == "--set"]
    return apart + [each.removeprefix("--set=") for each in arguments if each.startswith("--set=")]
