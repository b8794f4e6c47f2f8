"""Creating, listing and steering sessions."""

import time
from typing import Literal

import trio
from attrs import frozen

from nullspace.live.reading.detail import SessionDetail, read_detail
from nullspace.live.reading.sessions import SessionList, list_sessions
from nullspace.live.steering import create_sessions, steer
from nullspace_actors.scenario.commands import Command
from nullspace_actors.validation import setting
from nullspace_console.api.creation import FromEntities, FromScenario, scenario_for
from nullspace_console.api.endpoints import ApiRequest, endpoint
from nullspace_console.api.problems import Problem
from stores.hosting.listing import ListQuery

SCENARIO_BYTES = 8 * 2**20


@frozen
class SessionRef:
    id: int
    name: str


@frozen
class CreatedSessions:
    sessions: list[SessionRef] = setting("One for each copy.")


@frozen
class CommandStatus:
    command: int
    status: Literal["done", "queued"] = setting("`queued`, with 202: it is durable, and not yet carried out.")

    @property
    def http_status(self) -> int:
        return 200 if self.status == "done" else 202


@endpoint("GET", "/sessions", query=ListQuery)
async def get_sessions(request: ApiRequest) -> SessionList:
    """List sessions, with the state of each and the reason for it."""
    return await request.backend.readers.read(lambda db: list_sessions(db, request.query))


@endpoint("POST", "/sessions", body=FromEntities | FromScenario, body_bytes=SCENARIO_BYTES, status=201)
async def create_session(request: ApiRequest) -> CreatedSessions:
    """Create a session on the wall clock, from names and directives or from a scenario."""
    backend, keyed = request.backend, request.keyed
    scenario = await trio.to_thread.run_sync(
        scenario_for, request.data, backend.default_model, backend.model_options, abandon_on_cancel=True
    )
    return CreatedSessions([SessionRef(**each) for each in await create_sessions(backend.host, scenario, keyed)])


@endpoint("GET", "/sessions/{session}")
async def get_session(request: ApiRequest) -> SessionDetail:
    """Show a session with its entities, residents, artifacts and environment."""
    return await request.read_session(lambda db, listed: read_detail(db, listed, time.time()))


@endpoint("POST", "/sessions/{session}/commands", body=Command)
async def send_command(request: ApiRequest) -> CommandStatus:
    """Pause, resume, stop, start, fund, set caps or speak. Give exactly one key, as in a scenario's `events`."""
    stored = await request.read_session(lambda db, listed: listed.stored)
    if stored.started_at is None and not stored.finished:
        raise Problem(409, "the session is a run in virtual time, which `nullspace resume` finishes")
    number, outcome = await steer(request.backend.host, stored.name, request.data, request.key)
    if outcome:
        raise Problem(409, outcome, "REFUSED")
    return CommandStatus(number, "queued" if outcome is None else "done")
