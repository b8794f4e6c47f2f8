"""Prints the processor time and peak memory of each job, on an input and on one ten times its size. It needs Linux.

Work that grows only with its job gives a ratio of at most about 10.
"""

import argparse
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path

from benchmarks.growth import inputs, requests
from benchmarks.growth.steps import command, http, python
from benchmarks.processes import slow_model

PLUGIN = "--plugin", str(Path(__file__).with_name("plugin.py"))
RUN_OWN = command("run", *PLUGIN)
CHECK, RUN, VERIFY, REPORT = map(command, ("check", "run", "verify", "report"))
TURNS, MOVES, ANSWERS = (command(f"export --table {table}") for table in ("turns", "moves", "answers"))
SWEEP = command("sweep --paired", "--jobs", "1")
READ_STUDY = [
    command("export --table summary"),
    command("export --table contrasts"),
    command("export --table measures"),
    ANSWERS,
    REPORT,
    python("`read_study`, with contrasts", "read_study"),
    http("the four `study` routes", requests.read_study),
    command("ask", "Are you sure?", "--answer", "yes,no"),
]
PYTHON_AND_HTTP = [
    python("`run`, and reading its moves or calls", "run_and_read"),
    http("showing it", requests.show_each, *PLUGIN),
    http("a fork from the first turn to the end", requests.play_each_again, *PLUGIN),
]
# The first step of a row makes the store that the others read.
ROWS = {
    inputs.sweep_of_seeds: ("a sweep of 1,000 and 10,000 cells, by seeds", [SWEEP, *READ_STUDY]),
    inputs.sweep_of_cases: ("a sweep of 1,000 and 10,000 cells, by cases", [SWEEP, *READ_STUDY]),
    inputs.personas_on_a_network: (
        "200 and 2,000 personas on a network, `together`, surveyed 4 times and judged blind",
        [
            RUN_OWN,
            command("export --table group_measures"),
            REPORT,
            http("showing it", requests.read_session),
        ],
    ),
    inputs.long_meeting: (
        "40 and 400 rounds of three phases, with questions and judges",
        [
            RUN,
            python("`run`", "run"),
            python("`ask`", "ask"),
            http("showing it", requests.read_session),
            python("`fork` halfway, and `diff`", "fork_and_diff"),
            command("fork --round 20", "--session", "scenario", "--seed", "1", "--name", "fork"),
            command("diff", "fork"),
            http("a question and a fork, near the end", requests.ask_and_fork),
        ],
    ),
    inputs.models_on_a_ring: ("2 cycles of 100 and 1,000 models on a ring", [RUN, CHECK]),
    inputs.models_together: ("2 rounds of 100 and 1,000 models `together`", [RUN]),
    inputs.own_calls: ("200 and 2,000 calls by a mind of one's own", [RUN_OWN, *PYTHON_AND_HTTP]),
    inputs.werewolf_games: ("10 and 100 games of `werewolf`", [RUN, *PYTHON_AND_HTTP]),
    inputs.werewolf_village: ("3 rounds of `werewolf` among 30 and 300", [RUN, MOVES, *PYTHON_AND_HTTP]),
    inputs.town: ("3 hours of `town` with 25 and 250 people", [RUN, MOVES, *PYTHON_AND_HTTP]),
    inputs.story: ("50 and 500 rounds of `story`", [RUN, MOVES, *PYTHON_AND_HTTP]),
    inputs.market: ("500 and 5,000 typed moves, each with a timer", [RUN_OWN, MOVES, *PYTHON_AND_HTTP]),
    inputs.chat: (
        "100 and 1,000 live sessions",
        [
            http("creating them", requests.create_sessions),
            http("listing and reading them", requests.list_and_read_sessions),
            command("status"),
            command("session create", "scenario.json", "--name", "another"),
            command("session delete", "another"),
            http("deleting them", requests.delete_sessions),
            python("creating, listing, reading and deleting them", "live_sessions"),
        ],
    ),
    inputs.crowd: ("10,000 turns among 50 and 500 entities", [RUN]),
    inputs.public_talk: ("10,000 public messages among 500 and 5,000 entities", [RUN, TURNS, VERIFY, REPORT]),
    inputs.relay: ("10,000 turns, one at a time, among 500 and 5,000 entities", [RUN]),
    inputs.long_scripts: ("scripts of 10,000 and 100,000 steps", [RUN, CHECK, TURNS, VERIFY]),
    inputs.large_files: ("200 writes and reads of 0.1 and 1 MB", [RUN, TURNS]),
    inputs.many_sessions: ("1,000 and 10,000 sessions of 10 turns", [RUN, command("status"), TURNS, VERIFY]),
}


def print_row(make, parent, only):
    title, (first, *others) = ROWS[make]
    folders = {size: parent / f"{make.__name__}-{size}" for size in (1, 10)}
    for size, folder in folders.items():
        folder.mkdir(parents=True)
        # In a process of its own, since a command's peak memory counts that of the process that started it.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as apart:
            apart.submit(inputs.write_scenario, folder, make, size).result()
    for step in [first, *(each for each in others if only in each.title)]:
        small, large = (step.measure(folder, size) for size, folder in folders.items())
        seconds = f"{small.processor_s:.2f} | {large.processor_s:.2f} | {large.processor_s / small.processor_s:.1f}"
        print(f"| {title} | {step.title} | {seconds} | {small.peak_mb:.0f} | {large.peak_mb:.0f} |", flush=True)
        title = ""


def main():
    by_name = {make.__name__: make for make in ROWS}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.growth", description=__doc__)
    parser.add_argument("inputs", nargs="*", help=f"any of {', '.join(by_name)}; the default is all")
    parser.add_argument("--only", default="", metavar="TEXT", help="the jobs with this text, after each input's first")
    parser.add_argument("--keep", metavar="FOLDER", help="leave the inputs and stores in this new folder")
    options = parser.parse_args()
    if unknown := set(options.inputs) - by_name.keys():
        parser.error(f"there is no input called {min(unknown)}")
    print("| input | job | small, s | large, s | ratio | small, MB | large, MB |\n|---|---|---|---|---|---|---|")
    place = nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory()
    with slow_model(0) as url, place as folder:
        os.environ["NULLSPACE_LOCAL_URL"] = url
        for name in options.inputs or by_name:
            print_row(by_name[name], Path(folder).absolute(), options.only)


main()
