"""The operator's commands. They go through the store, so they work whether or not a worker is running."""

import secrets
import time
from pathlib import Path
from typing import Any

import click

from nullspace.live import commands
from nullspace.live.creating import PlannedSessions
from nullspace.live.deleting import delete_session
from nullspace.live.tokens import Person, issue_token
from nullspace.shipped import find_scenario
from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.scenario.loading import load_scenario
from nullspace_console.api.creation import scenario_for
from nullspace_console.cli import options
from nullspace_console.cli.steering import in_store, key_flag, steer, steering_flags, typed_amount, with_store
from nullspace_console.rendering import terminal
from stores import open_reader
from stores.hosting import credentials
from stores.hosting.requests import IdempotencyKey, once
from supervisors.residents.remote import remote_resident


@click.group("session")
def command() -> None:
    """Create a session for a worker, or steer one: pause, resume, stop, start, fund, caps, say, delete."""


@command.command()
@click.argument("file", type=options.PATH, required=False)
@options.existing_store
@click.option("--name", help="The default is the scenario's, or else made up.")
@click.option("--entity", "entities", metavar="NAME=DIRECTIVE", multiple=True, help="In place of a scenario file.")
@click.option("--model", metavar="PROVIDER/NAME", help="What those entities think with.")
@click.option("--compute", metavar="AMOUNT", callback=typed_amount, help="The default is the scenario's, or $1.")
@click.option("--seed", type=int)
@key_flag
def create(
    file: Path | None, db: Path, entities: tuple[str, ...], model: str | None, key: str | None, **given: Any
) -> None:
    """Create a session on the wall clock, from a scenario or from names and directives. It prints the name."""
    if bool(file) == bool(entities) or (file and model):
        raise BadInput("give a scenario file, or else --entity NAME=DIRECTIVE for each entity, with a --model")
    given = {field: value for field, value in given.items() if value is not None}
    if file:
        chosen = {"session.compute" if field == "compute" else field: value for field, value in given.items()}
        scenario = load_scenario(find_scenario(file), chosen)
    else:
        members = [{"name": name.strip(), "directive": text} for name, _, text in (e.partition("=") for e in entities)]
        scenario = scenario_for(given | {"entities": members}, model)
    planned = PlannedSessions.of(scenario)
    keyed = IdempotencyKey.of(key, [str(file), entities, model, given]) if key else None
    created = in_store(db, lambda db: once(db, keyed, lambda db: planned.store(db, time.time())), create=True)
    print("\n".join(terminal.one_line(each["name"]) for each in created), flush=True)


def _add_switch(verb: str, about: str) -> None:
    @command.command(verb, help=about)
    @steering_flags
    @click.argument("name", required=False)
    def switch(name: str | None, **target: Any) -> None:
        steer(commands.switch(verb, name), **target)


_add_switch("pause", "Pause a session, or one entity in it. A turn under way ends as usual.")
_add_switch("resume", "Resume a session or an entity that was paused or suspended.")
_add_switch("stop", "Stop a session, or one entity or resident in it, and cancel its work.")
_add_switch("start", "Start a session, an entity or a resident that was stopped or blocked.")


@command.command()
@steering_flags
@click.argument("amount", callback=typed_amount)
@click.option("--to", metavar="ENTITY", help="An entity with an account of its own.")
@click.option("--treasury", is_flag=True, help="Add to the treasury, not to compute.")
def fund(amount: int, to: str | None, treasury: bool, **target: Any) -> None:
    """Add compute, in credits or as '$2.50'. Dormant entities wake at once."""
    steer(commands.fund(amount, to, treasury), **target)


@command.command()
@steering_flags
@click.option("--entity", metavar="AMOUNT", callback=typed_amount, help="For any one entity, in all.")
@click.option("--total", metavar="AMOUNT", callback=typed_amount, help="For the session, in all.")
@click.option("--hour", metavar="AMOUNT", callback=typed_amount, help="For the session, in any 60 minutes.")
@click.option("--clear", is_flag=True, help="Lift each cap that is not given here.")
def caps(entity: int | None, total: int | None, hour: int | None, clear: bool, **target: Any) -> None:
    """Set caps on what a session is charged. Those not given stay as they are."""
    given = {cap: most for cap, most in (("entity", entity), ("session", total), ("hour", hour)) if most is not None}
    if not given and not clear:
        raise BadInput("give --entity, --total or --hour, or --clear to lift every cap")
    steer(commands.set_caps(given, clear), **target)


@command.command()
@steering_flags
@click.argument("text")
@click.option("--to", metavar="NAME", multiple=True, help="Who is addressed. The default is everyone.")
@click.option("--from", "sender", metavar="NAME", help="Your name. The default is `operator`.")
@click.option("--reply-to", type=int, metavar="ID")
def say(text: str, to: tuple[str, ...], sender: str | None, reply_to: int | None, **target: Any) -> None:
    """Speak in a session, as a person."""
    steer(commands.say(text, to, sender, reply_to), **target)


@command.command()
@steering_flags
def delete(db: Path, session: str, key: str | None) -> None:
    """Stop a session, free its name and erase its text, for good. Its forks stay."""
    keyed = IdempotencyKey.of(key, ["delete", session]) if key else None
    if not with_store(db, lambda store: delete_session(store, session, keyed=keyed)).erased:
        raise CannotContinue(
            "the session is deleted, but a long read of the store keeps its text in the files; "
            "a worker erases it once that read ends, and so does this command if you give it again"
        )
    terminal.say(terminal.one_line(f"Done. {session} is deleted, and its text is erased."))


@command.command()
@options.existing_store
@click.argument("session")
@click.argument("resident")
def credential(db: Path, session: str, resident: str) -> None:
    """Print a new credential for a remote resident's board. The earlier one stops working."""
    with open_reader(db) as reader:
        name = remote_resident(reader.state(stored := reader.session(session)), resident)
    secret = secrets.token_hex()
    in_store(db, lambda db: credentials.issue(db, stored.id, name, secret))
    print(secret, flush=True)


@command.command()
@options.existing_store
@click.argument("session")
@click.argument("name")
def token(db: Path, session: str, name: str) -> None:
    """Print a token with which the person NAME can hear the session and speak in it. It replaces any earlier one."""
    person = Person(name)
    print(in_store(db, lambda db: issue_token(db, session, person)).token, flush=True)
