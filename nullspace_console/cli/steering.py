"""What the operator's commands share."""

from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click
import trio

from nullspace_actors.errors import BadInput
from nullspace_actors.units import parse_credits
from nullspace_console.cli import options
from nullspace_console.rendering import terminal
from nullspace_console.rendering.status import standing
from stores import Connection, Store, open_reader, open_store
from supervisors.inbox import send_command

Result = TypeVar("Result")

key_flag = click.option("--key", help="An idempotency key: run again with it, the command takes effect once.")
steering_flags = options.together(click.argument("session"), options.existing_store, key_flag)


def typed_amount(_context: click.Context, _flag: click.Parameter, text: str | None) -> int | None:
    if text is not None and text[:1] in ("", "."):
        raise BadInput("the shell may have taken the $ from the amount; quote it, as in '$2.50'")
    return None if text is None else parse_credits(text)


def with_store(path: Path, work: Callable[[Store], Awaitable[Result]], *, create: bool = False) -> Result:
    async def main() -> Result:
        async with open_store(path, create=create) as store:
            return await work(store)

    return trio.run(main)


def in_store(path: Path, job: Callable[[Connection], Result], *, create: bool = False) -> Result:
    return with_store(path, lambda store: store.transact(job), create=create)


def steer(written: Mapping[str, Any], *, db: Path, session: str, key: str | None) -> None:
    """Sends a command to a session, waits until it is durable, and prints the session's state."""
    if not with_store(db, lambda store: send_command(store, session, written, key=key)):
        return terminal.say("The command is stored. The session's worker has not answered yet, and will carry it out.")
    with open_reader(db) as reader:
        now = reader.summary(reader.session(session))
    why = f" ({now.reason})" if now.reason not in (None, "not_active") else ""
    money = f"compute {now.compute:,}, treasury {now.treasury:,}"
    terminal.say(terminal.one_line(f"Done. {now.name} is {standing(now)}{why}; {money}"))
