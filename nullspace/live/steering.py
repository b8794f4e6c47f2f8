"""What an operator asks of a running worker. Each returns once its effect is durable."""

from collections.abc import Mapping
from typing import Any

import trio

from nullspace.live.creating import PlannedSessions
from nullspace.live.host import LiveHost
from nullspace.live.operations import CommandStatus
from nullspace.runs.preparing import prepare_scenario
from nullspace_actors.errors import CommandRefused, Conflict
from nullspace_actors.scenario.spec import Scenario
from stores import Connection, StoredSession, budget, commands
from stores.hosting import listing
from stores.hosting.requests import IdempotencyKey, once
from supervisors.inbox import encode_command, fence_if_stop, post_to

PATIENCE_S = 10.0
_ASK_EVERY_S = 0.1  # in case another worker has the session


async def create_sessions(
    host: LiveHost, scenario: Scenario, keyed: IdempotencyKey | None = None
) -> list[dict[str, Any]]:
    planned = await trio.to_thread.run_sync(
        lambda: PlannedSessions.of(prepare_scenario(scenario, host.settings)), abandon_on_cancel=True
    )
    wall_time = host.settings.wall_time
    created: list[dict[str, Any]] = await host.store.transact(
        lambda db: once(db, keyed, lambda db: planned.store(db, wall_time()))
    )
    host.kick()
    return created


async def steer(host: LiveHost, session: str, written: Mapping[str, Any], key: str | None) -> CommandStatus:
    """Sends a command to a session, given by name or by `~` and its id. Raises `CommandRefused`."""
    body = encode_command(written)

    def post(db: Connection) -> tuple[StoredSession, int]:
        stored = listing.one(db, session).stored
        if stored.started_at is None and not stored.finished and stored.id not in host.worker.running:
            raise Conflict("the session is a run in virtual time, which `nullspace resume` finishes")
        return stored, post_to(db, stored, body, key)

    stored, number = await host.store.transact(post)
    if (outcome := await await_outcome(host, stored, number)) is None:
        await fence_if_stop(host.store, written, number)
        return CommandStatus(number, "queued")
    if outcome:
        raise CommandRefused(outcome)
    return CommandStatus(number, "done", await host.store.read(lambda db: commands.message_of(db, number)))


async def await_outcome(host: LiveHost, stored: StoredSession, number: int) -> str | None:
    worker, outcome = host.worker, None
    with trio.move_on_after(PATIENCE_S):
        while True:
            committed = host.next_commit(stored.id)
            if (outcome := await host.store.read(lambda db: commands.outcome(db, number))) is not None:
                break
            if stored.id in host.held or stored.id in worker.running:
                worker.writer.poll_now()
            else:
                host.kick()
            with trio.move_on_after(_ASK_EVERY_S):
                await committed.wait()
        if supervisor := worker.running.get(stored.id):  # so that the very next listing shows the effect
            supervisor.journal.save_summary(supervisor.session.state)
            await worker.writer.flush()
    return outcome


async def switch_paid(host: LiveHost, on: bool, keyed: IdempotencyKey | None = None) -> None:
    """Switches paid execution. Off holds at once here, and in the store's other workers at their next poll."""
    if on and host.settings.max_spend is None:
        raise Conflict("this worker was started without --max-spend; start it again with one to allow paid execution")
    await host.store.transact(lambda db: once(db, keyed, lambda db: budget.set_paid(db, on)))
    # Reading the limit through the writer's own poll means that no older poll can bring back the old one.
    host.worker.writer.poll_now()
    await host.worker.writer.flush()
