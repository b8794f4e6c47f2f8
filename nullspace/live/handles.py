"""The Python interface to live sessions. It is the same for a worker in this process and for one over HTTP."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, Literal, TypeVar

from nullspace.live import commands
from nullspace.live.cursors import FeedCursor, SessionCursor, check_cursor
from nullspace.live.listening import FeedMessage
from nullspace.live.operations import CommandStatus, Operations, PaidExecution, check_key
from nullspace.live.reading.detail import SessionDetail
from nullspace.live.reading.pages import PageQuery, RowPage
from nullspace.live.reading.sessions import SessionList
from nullspace.live.replies import await_reply
from nullspace.live.tokens import Person
from nullspace.runs.preparing import StrPath
from nullspace_actors import names
from nullspace_actors.bridge import TrioLoop
from nullspace_actors.errors import BadInput, CannotContinue, Conflict, Unanswered
from nullspace_actors.failures import storable
from nullspace_actors.scenario.loading import load_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.rows import LiveMessage
from nullspace_actors.tables.catalog import TableName
from nullspace_actors.units import quote
from nullspace_actors.validation import read_written
from stores.hosting.listing import ListedState, ListQuery, id_in

Result = TypeVar("Result")


class LiveWorker:
    """A worker that hosts sessions on the wall clock. `open_worker` and `connect` give one."""

    def __init__(self, operations: Operations, loop: TrioLoop) -> None:
        self._operations, self._loop = operations, loop
        self._is_open = True

    async def create(
        self, scenario: Scenario | StrPath, *, name: str | None = None, exist_ok: bool = False, key: str | None = None
    ) -> "Session":
        """Creates a session, whose clock starts now. Its name is the scenario's, unless you give one.

        A name that is taken raises `Conflict` or, with `exist_ok`, gives the session that has it.
        A call that repeats a `key` takes effect once.
        """
        if isinstance(scenario, str | os.PathLike):
            scenario = load_scenario(scenario)
        elif not isinstance(scenario, Scenario):
            raise BadInput(f"give a file's path, or a scenario from `build_scenario`, not {quote(scenario)}")
        if scenario.copies > 1 or (scenario.template and scenario.template.has_many_cases):
            raise BadInput("the scenario has copies or cases, and `create` makes one session; call it once for each")
        session = self.session(scenario.name if name is None else name)
        try:
            await self._call(self._operations.create, scenario, session.name, check_key(key))
        except Conflict:
            if not exist_ok:
                raise
            if key:  # the conflict may be the key's
                await session.status()
        return session

    def session(self, name: str) -> "Session":
        """The session of this name. If there is none, its methods raise `UnknownSession`."""
        if not isinstance(name, str) or storable(name) != name:
            raise BadInput(f"a session's name is text, not {quote(name)}")
        if fault := names.why_invalid(name):
            raise BadInput(fault)
        if id_in(name) is not None:
            raise BadInput(f"the name {quote(name)} would be taken for a session's id; choose another")
        return Session(self, name)

    async def sessions(
        self,
        *,
        q: str = "",
        state: ListedState | None = None,
        order: Literal["newest", "oldest"] = "newest",
        limit: int = 50,
        after: int | None = None,
    ) -> SessionList:
        """Lists a page of the sessions whose names hold `q`. Pass the page's `next` as `after` for the next one."""
        query = {"q": q, "state": state, "order": order, "limit": limit, "after": after}
        return await self._call(self._operations.sessions, read_written(ListQuery, query))

    async def paid(self, on: bool | None = None) -> PaidExecution:
        """Switches paid execution off at once, or back on. With no argument, it only says how that stands."""
        if on is None:
            return await self._call(self._operations.paid)
        if not isinstance(on, bool):
            raise BadInput(f"the paid switch is True or False, not {quote(on)}")
        return await self._call(self._operations.switch_paid, on)

    def messages(self, *, after: int = 0, follow: bool = True) -> AsyncIterator[FeedMessage]:
        """The messages of all sessions: those that are stored and then, if you `follow`, each new one.

        To go on later, even after a restart, pass the last message's `cursor` as `after`.
        """
        return FeedCursor(self._call, self._operations, after, follow)

    def _close(self) -> None:
        self._is_open = False

    async def _call(self, function: Callable[..., Awaitable[Result]], *arguments: Any) -> Result:
        if not self._is_open:
            raise CannotContinue("the worker is closed; use it inside its `async with` block")
        return await self._loop.call(function, *arguments)


class Session:
    """A session of a `LiveWorker`. A method that changes it returns once the change is on disk.

    A call that repeats a `key` takes effect once, so it is safe to repeat after a time-out or a crash.
    """

    def __init__(self, worker: LiveWorker, name: str) -> None:
        self.name = name
        self._call, self._operations = worker._call, worker._operations

    def __repr__(self) -> str:
        return f"Session({self.name!r})"

    async def say(
        self,
        text: str,
        *,
        to: str | Sequence[str] = (),
        sender: str | None = None,
        reply_to: int | None = None,
        key: str | None = None,
    ) -> int:
        """Speaks as the person named `sender`, who is `operator` by default, and returns the message's id.

        Pass that id to `reply_to`, or to `messages` as `after`.
        """
        status = await self._send(commands.say(text, to, sender, reply_to), key)
        return status.message or 0  # a key that was used in a store of format 1 has no id

    async def reply_to(self, message_id: int) -> LiveMessage:
        """Waits for the first message after this one from someone else who had seen it.

        What a turn that was already under way says is no reply to it. Raises `NoReply` once nothing more is due in the
        session, as when it is stopped or has run out of compute.
        """
        return await self._call(await_reply, self._operations, self.name, check_cursor(message_id, least=1))

    def messages(self, *, after: int = 0, follow: bool = True) -> AsyncIterator[LiveMessage]:
        """The messages whose ids are above `after`: those that are stored and then, if you `follow`, each new one.

        None is skipped or repeated. The iterator ends when the session finishes or is deleted, and needs no closing.
        """
        return SessionCursor(self._call, self._operations, self.name, after, follow)

    async def fund(
        self, amount: int | str, *, to: str | None = None, treasury: bool = False, key: str | None = None
    ) -> None:
        """Adds compute, in credits or as `"$1"`. Entities that had run out wake at once.

        It goes to the session, unless it is for an entity with an account of its own, or for the treasury.
        """
        await self._send(commands.fund(amount, to, treasury), key)

    async def pause(self, name: str | None = None, *, key: str | None = None) -> None:
        """Pauses the session, or one entity in it. A turn under way ends as usual."""
        await self._send(commands.switch("pause", name), key)

    async def resume(self, name: str | None = None, *, key: str | None = None) -> None:
        """Resumes the session, or an entity that was paused or suspended."""
        await self._send(commands.switch("resume", name), key)

    async def stop(self, name: str | None = None, *, key: str | None = None) -> None:
        """Stops the session, or one entity or resident in it, and cancels its work."""
        await self._send(commands.switch("stop", name), key)

    async def start(self, name: str | None = None, *, key: str | None = None) -> None:
        """Starts the session, an entity or a resident that was stopped or blocked."""
        await self._send(commands.switch("start", name), key)

    async def caps(
        self,
        *,
        entity: int | str | None = None,
        session: int | str | None = None,
        hour: int | str | None = None,
        clear: bool = False,
        key: str | None = None,
    ) -> None:
        """Caps what is charged to any one entity, to the session in all, and to the session in any 60 minutes.

        A cap that is not given stays as it is or, with `clear`, is lifted.
        """
        if (entity, session, hour, clear) == (None, None, None, False):
            raise BadInput("no cap was given, and None leaves a cap as it is; to lift caps, pass clear=True")
        await self._send(commands.set_caps({"entity": entity, "session": session, "hour": hour}, clear), key)

    async def status(self) -> SessionDetail:
        """Where the session stands. If no turn can start, its `reason` says why, such as `out_of_compute`."""
        return await self._call(self._operations.detail, self.name)

    async def rows(
        self,
        table: TableName,
        *more_tables: TableName,
        after: int | None = None,
        before: int | None = None,
        limit: int = 200,
        entity: str | None = None,
        q: str | None = None,
    ) -> RowPage:
        """Reads a page of the export's tables. With no cursor it is the latest page, and `after=0` is the first."""
        tables = ",".join(map(str, (table, *more_tables)))
        query = {"tables": tables, "after": after, "before": before, "limit": limit, "entity": entity, "q": q}
        page = await self._call(self._operations.rows, self.name, read_written(PageQuery, query))
        for row in (*page.rows, *page.standing):  # as JSON gives them, wherever they were read from
            row.update({column: list(value) for column, value in row.items() if isinstance(value, tuple)})
        return page

    async def token(self, name: str) -> str:
        """Issues a token with which the person of this name can hear this session and speak in it, and nothing more.

        It is for `connect` or the HTTP API. It replaces their earlier one, and lasts until the session is deleted.
        """
        return (await self._call(self._operations.issue_token, self.name, read_written(Person, {"name": name}))).token

    async def delete(self) -> bool:
        """Stops the session, frees its name and erases its text. What it spent still counts against the cap.

        Returns False if a long read of the store keeps the text in its files for now. A worker then erases it later.
        """
        return (await self._call(self._operations.delete, self.name)).erased

    async def _send(self, written: commands.Written, key: str | None) -> CommandStatus:
        status = await self._call(self._operations.command, self.name, written, check_key(key))
        if status.status == "queued":
            raise Unanswered
        return status
