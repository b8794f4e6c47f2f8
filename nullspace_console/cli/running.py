"""What `run` and `resume` share: follow the sessions, stop on a signal, report, and set the exit status."""

import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from nullspace.runs.results import Run, read_run, read_run_answers
from nullspace.runs.running import Watch
from nullspace_actors.scenario.spec import Scenario
from nullspace_console.cli import going_on, outcome
from nullspace_console.cli.following import following
from nullspace_console.interrupts import run_until_signal
from nullspace_console.rendering import terminal
from nullspace_console.rendering.answers import tally_table
from stores import Store, open_store


def run_and_report(
    db: Path,
    work: Callable[[Store, Watch | None], Awaitable[None]],
    as_json: bool,
    scenario: Scenario | None = None,
    read: Callable[[], Run] | None = None,
    max_spend: int | None = None,
) -> None:
    """Runs `work`, prints the outcome and exits. A resume has no `scenario`.

    A fork gives `read` in place of reading all the store, and `max_spend` as the total that its allowance comes to.
    """

    async def main() -> None:
        with following(db, as_json) as watch:
            async with open_store(db, create=scenario is not None) as store:
                await work(store, watch)

    run_until_signal(main, f"\nInterrupted. {going_on.after_interruption(db, max_spend)}")
    run = read() if read else read_run(db, scenario=scenario)
    if as_json:
        outcome.print_json(run)
    else:
        terminal.say()
        if answers := read_run_answers(run):
            terminal.say(tally_table(answers) + "\n")
        outcome.print_status(run, every_session=False)
        if run.checked and not run.unmet:
            terminal.say(f"{terminal.count(run.checked, 'expectation')} met")
        terminal.say(f"Stored in {db}")
    outcome.print_problems(run, db, scenario, max_spend)
    sys.exit(0 if run.ok else 1)
