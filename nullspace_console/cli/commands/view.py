from pathlib import Path
from typing import Any

import click

from nullspace_console.api.server import run_server
from nullspace_console.cli import options


@click.command("view")
@options.existing_store
@options.server_flags
def command(db: Path, **flags: Any) -> None:
    """Open a store in the console, read-only. It prints the link."""
    run_server(db, None, **flags)
