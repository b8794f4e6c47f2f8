"""Flags that the commands for studies share."""

import click

from nullspace.plugins import load_plugins
from nullspace_console.cli.options import PATH

phrases = click.option("--phrase", "phrases", multiple=True, help="Also measure how far this phrase has spread.")
plugins = click.option(
    "--plugin",
    type=PATH,
    multiple=True,
    expose_value=False,
    callback=lambda _context, _option, paths: load_plugins(paths),
    help="A Python file that registers measures of your own.",
)
