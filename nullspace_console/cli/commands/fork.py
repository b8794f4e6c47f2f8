import shlex
from pathlib import Path
from typing import Any

import click

from nullspace.research.forks.changes import ForkChange
from nullspace.research.forks.forking import plan_fork, read_fork, run_fork
from nullspace.research.forks.points import ForkPoint
from nullspace.settings import Settings
from nullspace_actors.scenario.templates.assignments import split_pairs
from nullspace_console.cli import options
from nullspace_console.cli.running import run_and_report
from nullspace_console.rendering import terminal
from stores import budget, open_reader


@click.command("fork")
@options.existing_store
@click.option("--session", help="The parent. A store with one session needs none.")
@click.option("--cycle", type=int, help="Branch after this cycle; 0 is the start.")
@click.option("--round", type=int, help="Branch after this round of its phases, in place of a cycle.")
@click.option("--phase", help="With --round, branch after this phase of it.")
@click.option("--name", help="The fork's name. The default is PARENT-fork1 and so on.")
@click.option("--seed", type=int, help="Draw all later randomness from this seed.")
@click.option("--directive", "directives", multiple=True, metavar="ENTITY=TEXT", help="Give an entity a new directive.")
@click.option("--say", metavar="TEXT", help="Say this, as the operator.")
@click.option("--to", multiple=True, metavar="NAME", help="To whom. The default is everyone.")
@options.set_values
@options.as_json
@options.operator_settings
def command(db: Path, session: str | None, name: str | None, as_json: bool, settings: Settings, **changed: Any) -> None:
    """Branch a stored session with a change, and run on. The shared past is copied, not run again."""
    point = ForkPoint(changed.pop("cycle"), changed.pop("round"), changed.pop("phase"))
    change = ForkChange(directives=split_pairs("--directive", changed.pop("directives")), **changed)
    branch = plan_fork(db, session, point, name, change, settings)
    if not as_json:
        terminal.say(f"{branch.name} shares {terminal.count(branch.state.turns, 'turn')} with {branch.parent.name}.")
        terminal.say(f"To compare them: nullspace diff --db {shlex.quote(str(db))} {shlex.quote(branch.name)}\n")
    with open_reader(db) as reader:
        total = None if settings.max_spend is None else budget.spent(reader.db) + settings.max_spend
    run_and_report(
        db,
        lambda store, watch: run_fork(store, branch, settings, watch),
        as_json,
        read=lambda: read_fork(db, branch),
        max_spend=total,
    )
