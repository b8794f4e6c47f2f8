"""What the operator's commands share."""

import time
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click
import trio

from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.names import fold
from nullspace_actors.state.summary import ResidentSummary, SessionSummary, is_stuck
from nullspace_actors.units import parse_credits
from nullspace_console.cli import options
from nullspace_console.rendering import terminal
from nullspace_console.rendering.status import standing
from stores import Connection, Store, open_reader, open_store
from supervisors.inbox import send_command

Result = TypeVar("Result")

_LOOKS, _LOOK_EVERY_S = 30, 0.05  # a worker looks for due sessions only twice a second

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
    now = _summary_after_the_gate(db, session, written)
    if blocked := [each for each in _started_residents(written, now) if each.state == "blocked"]:
        raise CannotContinue("; ".join(f"{each.name} is blocked ({each.reason}: {each.detail})" for each in blocked))
    state = "STUCK" if standing(now) == "ACTIVE" and is_stuck(now) else standing(now)
    why = f" ({now.reason})" if now.reason not in (None, "not_active") else ""
    money = f"compute {now.compute:,}, treasury {now.treasury:,}"
    terminal.say(terminal.one_line(f"Done. {now.name} is {state}{why}; {money}"))


def _summary_after_the_gate(db: Path, session: str, written: Mapping[str, Any]) -> SessionSummary:
    """Waits a little for the residents that were started to meet the gate, which may block them again at once."""
    now = _read_summary(db, session)
    decisions = {each.name: each.decisions for each in now.residents}
    for _ in range(_LOOKS):
        started = _started_residents(written, now)
        if not any(each.state in ("ready", "running") and each.decisions == decisions[each.name] for each in started):
            break
        time.sleep(_LOOK_EVERY_S)
        now = _read_summary(db, session)
    return now


def _read_summary(db: Path, session: str) -> SessionSummary:
    with open_reader(db) as reader:
        return reader.summary(reader.session(session))


def _started_residents(written: Mapping[str, Any], now: SessionSummary) -> list[ResidentSummary]:
    """The residents that this command was meant to start, if it is a start."""
    target = written.get("start")
    if not isinstance(target, str):
        return list(now.residents) if target else []
    return [each for each in now.residents if fold(each.name) == fold(target)]
