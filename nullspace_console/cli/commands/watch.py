import time
from pathlib import Path

import click

from nullspace_console.cli import options
from nullspace_console.rendering import terminal
from nullspace_console.rendering.transcript import transcript
from stores import open_reader
from stores.hosting import checkpoints

_LOOK_EVERY_S = 0.2


@click.command("watch")
@click.argument("session", required=False)
@options.existing_store
@click.option("--last", type=click.IntRange(0), default=100, show_default=True, help="Begin so many events back.")
@click.option("--no-follow", is_flag=True, help="Show what has happened, and wait for no more.")
def command(session: str | None, db: Path, last: int, no_follow: bool) -> None:
    """Follow a session's transcript until it ends, or until Ctrl-C. The name is needed if the store has several."""
    with open_reader(db) as reader:
        stored = reader.session(session)
        state = checkpoints.state_at(reader.db, stored.id, max(0, checkpoints.last_seq(reader.db, stored.id) - last))
        while True:
            for line in transcript(reader.log(stored, state.seq), state):
                print(line, flush=True)
            if state.ended or no_follow:
                break
            time.sleep(_LOOK_EVERY_S)
    if state.ended:
        terminal.say(terminal.one_line(f"{stored.name} has ended: it {state.ended}"))
