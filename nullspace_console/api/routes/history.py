"""Reading what has happened in a session."""

from attrs import frozen

from nullspace.live.reading.beside_log import read_answers_page, read_calls_page
from nullspace.live.reading.detail import EnvironmentDetail, environment_of, read_scenario
from nullspace.live.reading.pages import PageQuery, RowPage, read_page
from nullspace_actors.errors import BadInput
from nullspace_actors.tables.answers import ANSWERS
from nullspace_actors.tables.balances import Balances
from nullspace_actors.tables.calls import CALLS
from nullspace_actors.units import quote
from nullspace_actors.validation import setting
from nullspace_console.api.endpoints import ApiRequest, endpoint
from nullspace_console.api.problems import Problem
from nullspace_console.api.reading.artifacts import ArtifactQuery, ArtifactText, read_artifact
from nullspace_console.api.reading.turns import TurnDetail, find_turn, read_turn
from stores import Connection
from stores.hosting import checkpoints
from stores.hosting.listing import ListedRow


@frozen(kw_only=True)
class EnvironmentQuery:
    seq: int | None = setting("After this event.", None, least=1)
    turn: int | None = setting("After this turn; 0 is the start. The default is now.", None, least=0, most=2**62)


@endpoint("GET", "/sessions/{session}/rows", query=PageQuery)
async def get_rows(request: ApiRequest) -> RowPage:
    """Read a page of a session's tables, in the order of its log. With no cursor, it is the latest."""
    if request.query.table_names == [CALLS]:
        return await request.read_session(lambda db, listed: read_calls_page(db, listed.stored, request.query))
    if request.query.table_names == [ANSWERS]:
        return await request.read_session(lambda db, listed: read_answers_page(db, listed.stored, request.query))
    return await request.read_session(lambda db, listed: read_page(db, listed.stored.id, request.query))


@endpoint("GET", "/sessions/{session}/turns/{number}")
async def get_turn(request: ApiRequest) -> TurnDetail:
    """Show one turn, with its prompt, reply, verdict and charge."""
    number = request.path_parameter("number")
    if not (number.isascii() and number.isdigit() and len(number) < 19):
        raise BadInput(f"{quote(number)} is not the number of a turn")
    return await request.read_session(lambda db, listed: read_turn(db, listed.stored, int(number)))


@endpoint("GET", "/sessions/{session}/artifact", query=ArtifactQuery)
async def get_artifact(request: ApiRequest) -> ArtifactText:
    """Read one version of an artifact, and list the others."""
    return await request.read_session(lambda db, listed: read_artifact(db, listed.stored, request.query))


@endpoint("GET", "/sessions/{session}/balances")
async def get_balances(request: ApiRequest) -> Balances:
    """Give a session's balances, spend by member and counts at up to 500 points of its life."""
    return await request.read_session(lambda db, listed: request.backend.balances.read(db, listed.stored.id))


@endpoint("GET", "/sessions/{session}/environment", query=EnvironmentQuery)
async def get_environment(request: ApiRequest) -> EnvironmentDetail:
    """Show a session's environment as it stood at some point."""

    def read(db: Connection, listed: ListedRow) -> EnvironmentDetail:
        session_id, moment = listed.stored.id, request.query
        seq = moment.seq if moment.turn is None else find_turn(db, session_id, moment.turn).seq if moment.turn else 1
        last = checkpoints.last_seq(db, session_id)
        state = checkpoints.state_at(db, session_id, min(seq or last, last))
        if (view := environment_of(read_scenario(db, listed), state)) is None:
            raise Problem(404, "the session has no environment")
        return view

    return await request.read_session(read)
