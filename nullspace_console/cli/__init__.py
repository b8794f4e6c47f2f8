"""The `nullspace` command. Exit 0: fine. 1: an expectation failed, or the run could not go on. 2: bad input."""

import gc
import importlib
import io
import os
import sys
from pathlib import Path
from typing import Any

import click

from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.garbage import RUN_THRESHOLDS
from nullspace_console.rendering import terminal


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = Path(__file__).with_name("commands").glob("[a-z]*.py")
        return sorted(module.stem for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"nullspace_console.cli.commands.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
            ctx.exit(141)
        except (BadInput, CannotContinue, OSError) as error:
            terminal.complain(f"error: {error}")
            ctx.exit(2 if isinstance(error, BadInput) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nullspace-actors")
def nullspace() -> None:
    """Run simulations of language-model agents, with a durable and reproducible history."""
    # The command's modules are loaded by now, and a plug-in is not. They last, so no collection need scan them.
    gc.freeze()


def main() -> None:
    gc.set_threshold(*RUN_THRESHOLDS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    terminal.send_logs_to_stderr()
    nullspace(prog_name="nullspace")
