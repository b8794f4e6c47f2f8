import time
from collections.abc import Iterator
from pathlib import Path

import click

from nullspace_actors.errors import BadInput
from nullspace_actors.state.session import SessionState
from nullspace_console.cli import options
from nullspace_console.rendering import terminal
from nullspace_console.rendering.transcript import transcript
from stores import Reader, StoredSession, open_reader, sessions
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
        stored = _choose(reader, session)
        state = checkpoints.state_at(reader.db, stored.id, max(0, checkpoints.last_seq(reader.db, stored.id) - last))
        for line in _lines(reader, stored, state, follows=not no_follow):
            print(line, flush=True)
    if state.ended:
        terminal.say(terminal.one_line(f"{stored.name} has ended: it {state.ended}"))


def _choose(reader: Reader, name: str | None) -> StoredSession:
    if name is not None:
        return sessions.named(reader.db, name)
    found = reader.sessions()
    if len(found) != 1:
        raise BadInput(f"the store has {terminal.count(len(found), 'session')}; name the one to watch")
    return found[0]


def _lines(reader: Reader, stored: StoredSession, state: SessionState, *, follows: bool) -> Iterator[str]:
    while True:
        yield from transcript(reader.log(stored, state.seq), state)
        if state.ended or not follows:
            return
        time.sleep(_LOOK_EVERY_S)
