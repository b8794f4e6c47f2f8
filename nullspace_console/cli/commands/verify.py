import sys
from pathlib import Path

import attrs
import click
import orjson

from nullspace.testing.verifying import verify
from nullspace_console.cli import options
from nullspace_console.rendering import terminal
from nullspace_console.rendering.terminal import count

_MOST_SHOWN = 20


@click.command("verify")
@options.existing_store
@options.as_json
def command(db: Path, as_json: bool) -> None:
    """Check a store's whole history against the invariants."""
    verdict = verify(db)
    checked = f"{count(verdict.events, 'event')} in {count(verdict.sessions, 'session')}"
    checked += f", and {count(verdict.residents, 'stand-alone resident')}" if verdict.residents else ""
    if as_json:
        print(orjson.dumps({"ok": verdict.ok, **attrs.asdict(verdict)}).decode())
    elif verdict.ok:
        terminal.say(f"Every invariant holds over {checked}")
    else:
        for violation in verdict.violations[:_MOST_SHOWN]:
            terminal.say(f"Broken: {terminal.one_line(str(violation))}")
        terminal.say(f"{count(len(verdict.violations), 'violation')} in {db}")
    sys.exit(0 if verdict.ok else 1)
