from pathlib import Path

import click

from nullspace_actors.errors import BadInput
from nullspace_actors.units import dollars
from nullspace_console.cli import options
from nullspace_console.cli.steering import in_store
from nullspace_console.rendering import terminal
from stores import Connection, budget


@click.command("paid")
@click.argument("switch", type=click.Choice(["on", "off"]), required=False)
@options.existing_store
def command(switch: str | None, db: Path) -> None:
    """Switch paid execution off in every process that uses a store, or back on; or show how it stands."""

    def apply(db: Connection) -> tuple[budget.SpendingLimit, int]:
        if switch == "on" and budget.read_limit(db).cap is None:
            raise BadInput("this store has no spending cap; start its worker with --max-spend AMOUNT")
        if switch:
            budget.set_paid(db, switch == "on")
        return budget.read_limit(db), budget.spent(db)

    limit, spent = in_store(db, apply)
    state = "on for workers that were started with --max-spend" if limit.paid else "off"
    cap = "" if limit.cap is None else f"; {dollars(spent)} of {dollars(limit.cap)} is spent"
    terminal.say(f"Paid execution is {state}{cap}")
