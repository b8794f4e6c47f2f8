"""Sends an operator's command to a stored session, from any process, whether or not one is running it."""

import contextlib
import time
from collections.abc import Callable, Mapping
from typing import Any

import orjson
import trio

from nullspace_actors.errors import BadInput, CommandRefused
from nullspace_actors.history.orders import Orders, OrdersChanged, orders_of
from nullspace_actors.scenario.commands import Command, orders_after
from nullspace_actors.scenario.loading import unpack_scenario
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.validation import read_written, resolve
from stores import Connection, Store, StoredSession, budget, commands, leases, open_writer, sessions
from stores.journal import QUESTIONS_OPEN, SessionJournal, WritesFenced
from supervisors.budget import WorkerBudget
from supervisors.residents.remote import carry_out_post
from supervisors.residents.session_host import SessionResidents

_ASK_EVERY_S = 0.05


async def send_command(
    store: Store,
    session: str,
    written: Mapping[str, Any],
    *,
    key: str | None = None,
    patience_s: float = 10.0,
    wall_time: Callable[[], float] = time.time,
) -> bool:
    """Sends a command, written as in a scenario's `events` without `at`. A repeated `key` is carried out once.

    True means that it has been carried out, durably. False means that the session's process has not answered in
    time: the command is durable all the same, and a stop already fences. A refusal raises `BadInput`.
    """
    stored, number = await post_command(store, session, written, key=key)
    give_up_at = trio.current_time() + patience_s
    while (outcome := await store.read(lambda db: commands.outcome(db, number))) is None:
        if await store.transact(lambda db: leases.is_free(db, stored.id, wall_time())):
            with contextlib.suppress(leases.SessionHeld):
                await carry_out_waiting(store, stored, wall_time)
        elif trio.current_time() >= give_up_at:
            await fence_if_stop(store, written, number)
            return False
        else:
            await trio.sleep(_ASK_EVERY_S)
    if outcome:
        raise BadInput(outcome)
    return True


async def post_command(
    store: Store, session: str, written: Mapping[str, Any], *, key: str | None = None
) -> tuple[StoredSession, int]:
    """Checks the command and puts it in the inbox. Gives its number, for `stores.commands.outcome`."""
    _, body = read_command(written)

    def post(db: Connection) -> tuple[StoredSession, int]:
        stored = sessions.named(db, session)
        return stored, post_to(db, stored, body, key)

    return await store.transact(post)


def read_command(written: Mapping[str, Any]) -> tuple[Command, str]:
    """A command, and the form in which the inbox holds it. Raises `BadInput`."""
    data = resolve(dict(written))
    return read_written(Command, data), orjson.dumps(data, option=orjson.OPT_SORT_KEYS).decode()


def post_to(db: Connection, stored: StoredSession, body: str, key: str | None) -> int:
    number = commands.post(db, stored.id, body, key=key)
    if stored.finished and commands.outcome(db, number) is None:
        commands.close(db, number, "the session has ended")
    return number


async def fence_if_stop(store: Store, written: Mapping[str, Any], number: int) -> None:
    """Makes a stop hold although its session's process has not answered, as one that is frozen cannot.

    A fence drops all that the session has not committed, its other members' work too, so it is the last resort.
    """
    if written.get("stop") is not None:
        await store.transact(lambda db: commands.fence(db, number))


def carry_out(session: LiveSession, journal: SessionJournal, posted: commands.PostedCommand) -> None:
    """Carries out a command from the store's inbox, and closes it in the commit that holds its events."""
    if posted.id <= journal.last_command:
        return
    journal.last_command = posted.id
    data, refusal, message_id = orjson.loads(posted.body), "", None
    try:
        if post := data.get("publish"):
            carry_out_post(session, post)
        else:
            session.execute(command := read_written(Command, data))
            message_id = session.state.message_count if command.say else None
            _remember_order(session, command)
    except BadInput as error:
        refusal = str(error)
    session.attach(commands.Closing(posted.id, commands.CommandAnswer(refusal, message_id)))
    journal.release(session.state)
    if not session.clock.virtual:
        journal.hurry()
        if message_id is None:  # so that the very next listing shows the effect; a count of messages can wait
            journal.save_summary(session.state)


async def say_at_once(session: LiveSession, journal: SessionJournal, say: Command, body: str) -> tuple[int, int] | None:
    """Speaks in a running session with one commit, where the inbox takes two. Gives the command's and the message's id.

    None means that a stop or a deletion overtook it, and nothing was stored. Raises `CommandRefused`.
    """
    try:
        session.execute(say)
    except BadInput as error:
        raise CommandRefused(str(error)) from None
    session.attach(adding := commands.AddingClosed(journal.session_id, body, session.state.message_count))
    with contextlib.suppress(WritesFenced):
        await journal.durable()
    return None if adding.command_id is None else (adding.command_id, adding.message_id)


def _remember_order(session: LiveSession, command: Command) -> None:
    if (orders := orders_after(command, session.state)) != orders_of(session.state):
        session.record(OrdersChanged(session.clock.now_ms(), orders))


async def recover_orders(store: Store, session: LiveSession) -> None:
    """Reads the operator's orders from past commands, where they matter and the log lacks them, as in format 1."""
    state, session_id = session.state, session.journal.session_id
    has_begun = state.seq > 1  # or else no command has been carried out
    if has_begun and state.scheduled_done < len(session.scenario.events) and Orders.stored_as not in state.parts:
        for body in await store.read(lambda db: commands.carried_out(db, session_id)):
            _remember_order(session, read_written(Command, orjson.loads(body)))


async def carry_out_waiting(store: Store, stored: StoredSession, wall_time: Callable[[], float] = time.time) -> None:
    """Claims an idle session just long enough to empty its inbox. No mind runs, so no plug-in or key is needed."""
    packed, limit = await store.transact(lambda db: (sessions.scenario(db, stored.scenario_id), budget.read_limit(db)))
    scenario = unpack_scenario(packed)
    async with open_writer(store, wall_time=wall_time) as writer:
        await writer.claim([stored.id])
        state, journal, waiting = await writer.load(stored.id)
        age_ms = stored.age_ms(wall_time())
        session = LiveSession(scenario, state, journal, WorkerBudget(writer, None, limit), age_ms)
        journal.unanswered = QUESTIONS_OPEN if scenario.questions and not stored.finished else None
        if scenario.residents:
            session.extensions.append(SessionResidents(session))
        await recover_orders(store, session)
        session.recover()
        for posted in waiting:
            carry_out(session, journal, posted)
        journal.close(state)
        await writer.flush()
