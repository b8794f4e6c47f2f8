"""Creating, listing and steering sessions."""

import trio
from attrs import evolve, frozen

from nullspace.live.deleting import DeletedSession
from nullspace.live.operations import CommandStatus
from nullspace.live.reading.detail import SessionDetail
from nullspace.live.reading.sessions import SessionList
from nullspace.live.steering import create_sessions
from nullspace.live.tokens import own_speech
from nullspace_actors.scenario.commands import Command
from nullspace_actors.validation import setting
from nullspace_console.api.creation import FromEntities, FromPacked, FromScenario, session_for
from nullspace_console.api.endpoints import ApiRequest, endpoint
from stores.hosting.listing import ListQuery

SCENARIO_BYTES = 8 * 2**20


@frozen
class SessionRef:
    id: int
    name: str


@frozen
class CreatedSessions:
    sessions: list[SessionRef] = setting("One for each copy.")


@endpoint("GET", "/sessions", query=ListQuery)
async def get_sessions(request: ApiRequest) -> SessionList:
    """List sessions, with the state of each and the reason for it."""
    return await request.backend.operations.sessions(request.query)


@endpoint("POST", "/sessions", body=FromEntities | FromScenario | FromPacked, body_bytes=SCENARIO_BYTES, status=201)
async def create_session(request: ApiRequest) -> CreatedSessions:
    """Create a session on the wall clock, from names and directives or from a scenario."""
    backend, keyed = request.backend, request.keyed
    scenario, name = await trio.to_thread.run_sync(
        session_for, request.data, backend.default_model, backend.model_options, abandon_on_cancel=True
    )
    return CreatedSessions([SessionRef(**each) for each in await create_sessions(backend.host, scenario, keyed, name)])


@endpoint("GET", "/sessions/{session}")
async def get_session(request: ApiRequest) -> SessionDetail:
    """Show a session with its entities, residents, artifacts and environment."""
    return await request.backend.operations.detail(request.session)


@endpoint("DELETE", "/sessions/{session}")
async def delete_session(request: ApiRequest) -> DeletedSession:
    """Stop a session, free its name and erase its text. What it spent still counts against the spending cap."""
    return await request.backend.operations.delete(request.session, request.keyed)


@endpoint("POST", "/sessions/{session}/commands", body=Command, for_people=True)
async def send_command(request: ApiRequest) -> CommandStatus:
    """Pause, resume, stop, start, fund, set caps or speak. Give exactly one key, as in a scenario's `events`.

    A session token can only `say`, under its own name.
    """
    if person := request.person:
        key = request.key and f"{person.name}\n{request.key}"  # so that it cannot meet anybody else's
        status = await request.backend.operations.command(request.session, own_speech(request.data, person.name), key)
        return evolve(status, command=0)  # the number would tell how busy the store's other sessions are
    return await request.backend.operations.command(request.session, request.data, request.key)
