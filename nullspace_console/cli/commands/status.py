from pathlib import Path

import click

from nullspace.runs.results import read_run
from nullspace_console.cli import options, outcome


@click.command("status")
@options.existing_store
@options.as_json
def command(db: Path, as_json: bool) -> None:
    """Show where each session stands, and why."""
    run = read_run(db, check=False)
    if as_json:
        outcome.print_json(run)
    else:
        outcome.print_status(run, every_session=True)
