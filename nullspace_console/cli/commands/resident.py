import functools
import json
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import click

from nullspace.live import reconciling
from nullspace.live.residents import ResidentHandle, StandaloneHandle, find_all, find_one
from nullspace_actors.errors import BadInput, CannotContinue, Unanswered
from nullspace_actors.residency.commands import check_name
from nullspace_actors.residency.leases import describe_lease
from nullspace_actors.tables import TABLES, columns_of
from nullspace_actors.tables.rows import row_as_data
from nullspace_console.cli import options, resident_status
from nullspace_console.cli.exporting import WRITERS
from nullspace_console.cli.steering import with_store
from nullspace_console.rendering import terminal
from stores import Store
from stores.residents.state import LOCAL

_place_flags = options.together(
    options.existing_store,
    click.option("--origin", help="For one that stands alone, if its name is not enough."),
    click.option("--session", help="For one that lives in a session, if its name is not enough."),
)


@click.group("resident")
def command() -> None:
    """Start, stop and inspect residents, from any process."""


def _on_one_resident(act: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Makes a subcommand of a function that takes the resident's handle."""

    @command.command(act.__name__)
    @click.argument("name")
    @_place_flags
    @functools.wraps(act)
    def subcommand(name: str, db: Path, origin: str | None, session: str | None, **arguments: Any) -> None:
        async def main(store: Store) -> None:
            await act(await find_one(store, name, origin=origin, session=session), **arguments)

        with_store(db, main)

    return subcommand


async def _show(handle: ResidentHandle) -> None:
    terminal.say(resident_status.as_text(handle, *await handle.load_residency()))


@command.command()
@click.argument("name")
@options.existing_store
@click.option("--origin", default=LOCAL, show_default=True, help="The service where it acts.")
def init(name: str, db: Path, origin: str) -> None:
    """Add a resident that stands alone, making the store if need be. NAME is its account."""
    check_name(origin, "an origin")
    check_name(name, "an account")

    async def main(store: Store) -> None:
        handle = StandaloneHandle(store, origin, name)
        await handle.create()
        await _show(handle)

    with_store(db, main, create=True)


@command.command()
@click.argument("name", required=False)
@_place_flags
@options.as_json
def status(name: str | None, db: Path, origin: str | None, session: str | None, as_json: bool) -> None:
    """Show where a resident stands, or all of them, and what holds it."""

    async def main(store: Store) -> None:
        where = {"origin": origin, "session": session}
        handles = await find_all(store, **where) if name is None else [await find_one(store, name, **where)]
        seen = [(handle, *await handle.load_residency()) for handle in handles]
        if as_json:
            print(json.dumps({"residents": [resident_status.as_data(*each) for each in seen]}))
        else:
            terminal.say("\n".join(resident_status.as_text(*each) for each in seen) or "There are no residents.")

    with_store(db, main)


@_on_one_resident
@click.option("--owner", required=True, help="The stable identity of whatever runs it.")
@click.option("--replace", is_flag=True, help="Take it from another owner. This also stops it.")
async def bind(handle: ResidentHandle, owner: str, replace: bool) -> None:
    """Bind a resident to its execution owner."""
    await handle.bind(owner, replace=replace)
    await _show(handle)


@_on_one_resident
async def start(handle: ResidentHandle) -> None:
    """Let a new, stopped or blocked resident run."""
    residency, now_ms = await handle.load_residency()
    if residency.status in ("stopped", "blocked") and residency.run is None and residency.lease_is_held(now_ms):
        raise CannotContinue(
            f"{handle.name} cannot start yet: {describe_lease(residency, now_ms)}. Start it after that"
        )
    await handle.start()
    await _show(handle)


@_on_one_resident
async def stop(handle: ResidentHandle) -> None:
    """Stop a resident. Once this returns, nothing that it writes is accepted until it is started."""
    try:
        await handle.stop()
    except Unanswered:
        terminal.say("The stop is stored and in force, though the session's process has not answered yet.")
    else:
        await _show(handle)


@_on_one_resident
@click.argument("text")
@click.option("--from", "sender", default="operator", show_default=True)
async def tell(handle: ResidentHandle, text: str, sender: str) -> None:
    """Send a resident a message, which ends a wait."""
    await handle.tell(text, sender=sender)
    await _show(handle)


@_on_one_resident
@options.plugins("the receiver")
async def reconcile(handle: ResidentHandle) -> None:
    """Find out whether the unfinished publication went out, from a late receipt or from its receiver."""
    residency, _ = await handle.load_residency()
    if (publication := residency.unfinished) is None:
        return terminal.say(terminal.one_line(f"{handle.name} has no unfinished publication"))
    sent = await reconciling.reconcile(handle, publication)
    terminal.say(f"{publication.key} {'went' if sent else 'did not go'} out.")
    await _show(handle)


@_on_one_resident
@click.argument("key")
@click.option("--sent/--not-sent", default=None, help="Whether it went out. If not, it may be sent again.")
async def resolve(handle: ResidentHandle, key: str, sent: bool | None) -> None:
    """Say whether the unfinished publication KEY went out, when its receiver cannot."""
    if sent is None:
        raise BadInput("say whether it went out, with --sent or --not-sent")
    await handle.settle(key, "null" if sent else None, "operator")
    await _show(handle)


@_on_one_resident
@click.option("--table", type=click.Choice(["runs", "publications", "audit"]), required=True)
@click.option("--format", "form", type=click.Choice(list(WRITERS)), default="jsonl", show_default=True)
async def export(handle: ResidentHandle, table: str, form: str) -> None:
    """Write one resident's record to standard output. If it stands alone, times are Unix seconds."""
    rows = getattr(await handle.record(), table)
    WRITERS[form](sys.stdout, list(columns_of(TABLES.get(table).row)), map(row_as_data, rows))
