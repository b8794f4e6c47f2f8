"""An operator's handle on a stored resident, which is the same whether it stands alone or lives in a session."""

import time
from collections.abc import Mapping
from functools import cache
from typing import Any, Protocol

from nullspace_actors import names
from nullspace_actors.errors import BadInput, Unanswered
from nullspace_actors.history import fold
from nullspace_actors.registry import suggest
from nullspace_actors.residency import commands
from nullspace_actors.residency.rows import Record
from nullspace_actors.residency.state import Residency
from nullspace_actors.scenario.loading import unpack_scenario
from nullspace_actors.state.residents import residents_of
from nullspace_actors.tables import read_tables
from nullspace_actors.units import quote
from stores import Connection, Store, StoredSession, sessions
from stores.residents import sql
from stores.residents.state import StoredState
from supervisors.inbox import send_command


class ResidentHandle(Protocol):
    name: str
    origin: str | None = None
    session: str | None = None

    async def load_residency(self) -> tuple[Residency, int]:
        """The residency, and the time on its clock."""

    async def record(self) -> Record: ...

    async def bind(self, owner: str, *, replace: bool) -> object: ...

    async def start(self) -> object: ...

    async def stop(self) -> object: ...

    async def settle(self, key: str, receipt_json: str | None, by: str) -> None: ...

    async def tell(self, text: str, *, sender: str) -> None: ...


class StandaloneHandle(StoredState, ResidentHandle):
    def __init__(self, store: Store, origin: str, account: str) -> None:
        super().__init__(store, origin=origin, account=account)
        self.name, self.origin = account, origin

    async def load_residency(self) -> tuple[Residency, int]:
        return await self.load(), self.clock.now_ms()

    async def settle(self, key: str, receipt_json: str | None, by: str) -> None:
        await self.apply(commands.resolve, key, receipt_json, by)


class SessionHandle(ResidentHandle):
    def __init__(self, store: Store, stored: StoredSession, name: str) -> None:
        self.name, self.session = name, stored.name
        self._store, self._stored = store, stored

    async def load_residency(self) -> tuple[Residency, int]:
        state = fold.restore(*await self._store.read(lambda db: sessions.saved(db, self._stored.id)))
        return residents_of(state)[self.name].residency, max(self._stored.age_ms(time.time()) or 0, state.now_ms)

    async def record(self) -> Record:
        def read(db: Connection) -> list[Any]:
            rows = read_tables(sessions.log(db, self._stored.id), ["runs", "publications", "audit"])
            return [row for _, row in rows if row.resident == self.name]

        return Record.of(await self._store.read(read))

    async def bind(self, owner: str, *, replace: bool) -> None:
        raise BadInput(f"{self.name} lives in a session, and its owner is whichever process runs that session")

    async def start(self) -> None:
        await self._send(start=self.name)

    async def stop(self) -> None:
        await self._send(stop=self.name)

    async def settle(self, key: str, receipt_json: str | None, by: str) -> None:
        await self._send(resolve={"resident": self.name, "key": key, "sent": receipt_json is not None})

    async def tell(self, text: str, *, sender: str) -> None:
        await self._send(say={"text": text, "to": [self.name], "from": sender})

    async def _send(self, **command: str | Mapping[str, Any]) -> None:
        if not await send_command(self._store, self._stored.name, command):
            raise Unanswered


async def find_all(store: Store, *, origin: str | None = None, session: str | None = None) -> list[ResidentHandle]:
    def search(db: Connection) -> tuple[list[sql.Identity], list[tuple[StoredSession, str]]]:
        @cache
        def residents_of(scenario_id: int) -> list[str]:
            return [each.name for each in unpack_scenario(sessions.scenario(db, scenario_id)).residents]

        alone = [who for who in sql.identities(db) if session is None and origin in (None, who[0])]
        stored = [sessions.named(db, session)] if session is not None else [] if origin else sessions.every(db)
        return alone, [(each, name) for each in stored for name in residents_of(each.scenario_id)]

    if origin is not None and session is not None:
        raise BadInput("a resident has an origin or a session, not both")
    alone, in_sessions = await store.read(search)
    return [*(StandaloneHandle(store, *who) for who in alone), *(SessionHandle(store, *where) for where in in_sessions)]


async def find_one(store: Store, name: str, *, origin: str | None = None, session: str | None = None) -> ResidentHandle:
    handles = await find_all(store, origin=origin, session=session)
    found = [each for each in handles if each.name == name]
    found = found or [each for each in handles if each.session and names.fold(each.name) == names.fold(name)]
    if not found:
        raise BadInput(f"unknown resident {quote(name)}; {suggest(name, [each.name for each in handles])}")
    if len(found) > 1:
        places = [f"--session {each.session}" if each.session else f"--origin {each.origin}" for each in found[:5]]
        raise BadInput(f"{len(found):,} residents are named {quote(name)}; add one such as {', '.join(places)}")
    return found[0]
