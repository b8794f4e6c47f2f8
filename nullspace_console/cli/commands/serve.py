from pathlib import Path
from typing import Any

import click

from nullspace.settings import Settings
from nullspace_console.api.server import run_server
from nullspace_console.cli import options


@click.command("serve")
@click.option("--db", type=options.PATH, required=True, help="The store's file. It is made if it is not there.")
@options.server_flags
@options.operator_settings
def command(db: Path, settings: Settings, **flags: Any) -> None:
    """Host sessions on the wall clock, with an HTTP API and a console. It prints the console's link."""
    run_server(
        db, settings.without_model(), default_model=settings.model, model_options=settings.model_options, **flags
    )


for flag in command.params:
    if flag.name == "model" and isinstance(flag, click.Option):
        flag.help = "For the entities of a new session that are given only a name and a directive."
