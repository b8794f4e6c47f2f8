"""What `serve` and `view` share."""

from pathlib import Path
from typing import Any

import click

from nullspace.settings import Settings
from nullspace_console.cli.options import Decorated

_FLAGS = [
    click.option("--port", type=click.IntRange(0, 65_535), help="The default is 8765; 0 takes any free one."),
    click.option("--host", "address", default="127.0.0.1", show_default=True, help="The address to listen on."),
    click.option("--allow-host", "names", metavar="NAME", multiple=True, help="Another name that it is reached by."),
    click.option(
        "--log-level",
        type=click.Choice(["debug", "info", "warning", "error"]),
        default="info",
        help="`debug` adds a line for each request.",
    ),
]


def server_flags(command: Decorated) -> Decorated:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


def start_server(db: Path, settings: Settings | None, log_level: str, **options: Any) -> None:
    from nullspace_console.api.logs import log_as_json  # here, so that `--help` need not load the server
    from nullspace_console.api.server import run_server

    log_as_json(log_level)
    run_server(db, settings, **options)
