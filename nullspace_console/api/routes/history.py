"""Reading what has happened in a session."""

from attrs import frozen

from nullspace.live.reading.detail import EnvironmentDetail, environment_of, read_scenario
from nullspace.live.reading.history import StoredHistory
from nullspace.live.reading.pages import PageQuery, RowPage
from nullspace_actors.tables.balances import Balances
from nullspace_actors.validation import setting
from nullspace_console.api.endpoints import ApiRequest, endpoint
from nullspace_console.api.problems import Problem
from nullspace_console.api.reading.artifacts import ArtifactQuery, ArtifactText, read_artifact
from nullspace_console.api.reading.balances import read_balances
from nullspace_console.api.reading.turns import TurnDetail, find_turn, read_turn
from stores.hosting.listing import ListedRow


@frozen(kw_only=True)
class EnvironmentQuery:
    seq: int | None = setting("After this event.", None, least=1)
    turn: int | None = setting("After this turn; 0 is the start. The default is now.", None, least=0, most=2**62)


@endpoint("GET", "/sessions/{session}/rows", query=PageQuery)
async def get_rows(request: ApiRequest) -> RowPage:
    """Read a page of a session's tables, in the order of its log. With no cursor, it is the latest."""
    return await request.backend.operations.rows(request.session, request.query)


@endpoint("GET", "/sessions/{session}/turns/{number}")
async def get_turn(request: ApiRequest) -> TurnDetail:
    """Show one turn, with its prompt, reply, verdict and charge."""
    number = request.turn_number
    return await request.read_history(lambda history, listed: read_turn(history, listed.stored, number))


@endpoint("GET", "/sessions/{session}/artifact", query=ArtifactQuery)
async def get_artifact(request: ApiRequest) -> ArtifactText:
    """Read one version of an artifact, and list the others."""
    return await request.read_history(lambda history, listed: read_artifact(history, request.query))


@endpoint("GET", "/sessions/{session}/balances")
async def get_balances(request: ApiRequest) -> Balances:
    """Give a session's balances, spend by member and counts at up to 500 points of its life."""
    await request.wait_for_index()
    return await request.read_history(lambda history, listed: read_balances(history))


@endpoint("GET", "/sessions/{session}/environment", query=EnvironmentQuery)
async def get_environment(request: ApiRequest) -> EnvironmentDetail:
    """Show a session's environment as it stood at some point."""

    def read(history: StoredHistory, listed: ListedRow) -> EnvironmentDetail:
        moment = request.query
        seq = moment.seq if moment.turn is None else find_turn(history, moment.turn)["seq"] if moment.turn else 1
        state = history.state_at(min(seq or history.last, history.last))
        if (view := environment_of(read_scenario(history.db, listed), state)) is None:
            raise Problem(404, "the session has no environment")
        return view

    return await request.read_history(read)
