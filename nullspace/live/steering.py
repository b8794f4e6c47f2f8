"""What an operator asks of a running worker. Each returns once its effect is durable."""

from collections.abc import Callable, Mapping
from typing import Any

import trio

from nullspace.live.creating import PlannedSessions
from nullspace.live.host import LiveHost
from nullspace.live.operations import CommandStatus
from nullspace.runs.preparing import prepare_scenario
from nullspace_actors.errors import CommandRefused, Conflict
from nullspace_actors.scenario.loading import amend_scenario
from nullspace_actors.scenario.spec import Scenario
from stores import Connection, budget, commands
from stores.commands import CommandAnswer
from stores.hosting import listing
from stores.hosting.requests import IdempotencyKey, once
from supervisors.inbox import fence_if_stop, post_to, read_command, say_at_once

PATIENCE_S = 10.0


async def create_sessions(
    host: LiveHost, scenario: Scenario, keyed: IdempotencyKey | None = None, name: str | None = None
) -> list[dict[str, Any]]:
    """Sessions that are each given a `name` share their scenario, in the store and in memory, as copies do."""
    if name is not None and (scenario.copies > 1 or scenario.paired_as or host.settings.replay):
        scenario, name = amend_scenario(scenario, name=name), None  # these go by the scenario's own name
    planned = await trio.to_thread.run_sync(
        lambda: PlannedSessions.of(prepare_scenario(scenario, host.settings), name), abandon_on_cancel=True
    )
    wall_time = host.settings.wall_time
    created: list[dict[str, Any]] = await host.store.transact(
        lambda db: once(db, keyed, lambda db: planned.store(db, wall_time()))
    )
    host.kick()
    return created


async def steer(host: LiveHost, session: str, written: Mapping[str, Any], key: str | None) -> CommandStatus:
    """Sends a command to a session, given by name or by `~` and its id. Raises `CommandRefused`."""
    command, body = read_command(written)
    # A key must be looked up first, and the other commands must keep their order with those of other processes.
    supervisor = host.running_here(session) if command.say and key is None else None
    if supervisor and (ids := await say_at_once(supervisor.session, supervisor.journal, command, body)):
        return CommandStatus(ids[0], "done", message=ids[1])

    def post(db: Connection) -> tuple[int, CommandAnswer | None]:
        stored = listing.one(db, session).stored
        if stored.started_at is None and not stored.finished and stored.id not in host.worker.running:
            raise Conflict("the session is a run in virtual time, which `nullspace resume` finishes")
        number = post_to(db, stored, body, key)
        return number, commands.answer(db, number) if key or stored.finished else None

    number, answer = await post_and_wait(host, session, post)
    if answer is None:
        await fence_if_stop(host.store, written, number)
        return CommandStatus(number, "queued")
    if answer.refusal:
        raise CommandRefused(answer.refusal)
    return CommandStatus(number, "done", answer.message_id)


async def post_and_wait(
    host: LiveHost, session: str, post: Callable[[Connection], tuple[int, CommandAnswer | None]]
) -> tuple[int, CommandAnswer | None]:
    """Gives a command's number and its answer, which is None if the session has not answered in time.

    `post` puts it in the inbox, and gives the answer if it has one already.
    """
    host.expect_command(session)  # first, so that the inbox is read in the very commit that adds to it
    number, answer = await host.store.transact(post)
    return number, answer or await host.answers.wait_for(number, PATIENCE_S)


async def switch_paid(host: LiveHost, on: bool, keyed: IdempotencyKey | None = None) -> None:
    """Switches paid execution. Off holds at once here, and in the store's other workers at their next poll."""
    if on and host.settings.max_spend is None:
        raise Conflict("this worker was started without --max-spend; start it again with one to allow paid execution")
    await host.store.transact(lambda db: once(db, keyed, lambda db: budget.set_paid(db, on)))
    # Reading the limit through the writer's own poll means that no older poll can bring back the old one.
    host.worker.writer.poll_now()
    await host.worker.writer.flush()
