from pathlib import Path

import click

from nullspace.runs.running import finish_run
from nullspace.settings import Settings
from nullspace_console.cli import options
from nullspace_console.cli.running import run_and_report


@click.command("resume")
@options.existing_store
@options.as_json
@options.operator_settings
def command(db: Path, as_json: bool, settings: Settings) -> None:
    """Finish an interrupted run, from its store alone."""
    run_and_report(db, lambda store, watch: finish_run(store, settings, watch), as_json)
