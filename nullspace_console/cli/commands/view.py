from pathlib import Path
from typing import Any

import click

from nullspace_console.cli import options
from nullspace_console.cli.serving import server_flags, start_server


@click.command("view")
@options.existing_store
@server_flags
def command(db: Path, **flags: Any) -> None:
    """Open a store in the console, read-only. It prints the link."""
    start_server(db, None, **flags)
