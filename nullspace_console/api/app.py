"""The ASGI application."""

import hmac
import logging
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from urllib.parse import unquote

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from nullspace.live.tokens import BeyondToken
from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.units import quote
from nullspace_console.api import routes as routes
from nullspace_console.api.access import OriginCheck, bearer
from nullspace_console.api.backend import Backend
from nullspace_console.api.bodies import read_body
from nullspace_console.api.endpoints import OPERATIONS, ApiRequest, Operation, read_query
from nullspace_console.api.problems import CODES, Problem, json_response, problem_of
from stores import Connection
from stores.hosting import credentials
from stores.hosting.credentials import Holder

log = logging.getLogger("nullspace")
PAGE = Path(__file__).parents[1] / "page"


def make_app(backend: Backend, names: Collection[str]) -> ASGIApp:
    paths: dict[str, dict[str, Operation]] = {}
    for each in OPERATIONS:
        paths.setdefault(each.path, {})[each.method] = each
    table: list[BaseRoute] = [Route(path, _responder(backend, by), methods=list(by)) for path, by in paths.items()]
    table += [Route("/", _index), Mount("/page", StaticFiles(directory=PAGE))]
    app = Starlette(routes=table, exception_handlers={HTTPException: _no_route})
    app.router.redirect_slashes = False
    return OriginCheck(app, names)


async def _index(_request: Request) -> Response:
    return FileResponse(PAGE / "index.html")


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"there is no {request.method} {quote(request.scope['path'])}; /api/openapi.json lists what there is"
    return Problem(error.status_code if error.status_code in CODES else 400, message).response(error.headers)


def _responder(backend: Backend, by_method: dict[str, Operation]) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        endpoint = by_method["GET" if request.method == "HEAD" else request.method]
        about = {"method": request.method, "path": request.scope["path"]}
        try:
            response = await _answer(backend, endpoint, request)
        except Problem as problem:
            response = problem.response()
        except BadInput as error:
            response = problem_of(error).response()
        except CannotContinue as error:
            response = Problem(503, str(error)).response()
        except ClientDisconnect:
            response = Problem(400, "the body was cut short").response()
        except Exception:
            log.exception("a request failed", extra=about)
            response = Problem(500, "the request met a fault in the worker; its log has the details").response()
        backend.answers[endpoint.path, response.status_code] += 1
        log.debug("answered", extra=about | {"status": response.status_code})
        return response

    return respond


async def _answer(backend: Backend, endpoint: Operation, request: Request) -> Response:
    holder = await _authorize(backend, endpoint, request)
    query = read_query(request, endpoint.query)
    raw = b"" if endpoint.method == "GET" or not backend.host else await read_body(request, endpoint.body_bytes)
    answer = await endpoint.handler(ApiRequest(backend, request, query, raw, holder))
    if holder and holder.is_person and endpoint.method == "GET":
        await _authorize(backend, endpoint, request)  # the token may have been replaced while the request waited
    if isinstance(answer, Response):
        return answer
    return json_response(answer, getattr(answer, "http_status", endpoint.status))


async def _authorize(backend: Backend, endpoint: Operation, request: Request) -> Holder | None:
    """Checks the bearer token. Gives its holder, unless that is the operator."""
    if endpoint.access == "anyone":
        return None
    given = bearer(request.headers)
    if hmac.compare_digest(given.encode(), backend.token.encode()):
        if endpoint.access == "resident":
            raise Problem(403, "the board takes a resident's credential, not the operator's token")
        return None
    named = unquote(request.path_params.get("session", ""))
    return await backend.readers.read(lambda db: _admit(db, given, endpoint, named))


def _admit(db: Connection, token: str, endpoint: Operation, session: str) -> Holder:
    if (holder := credentials.holder(db, token)) is None:
        raise Problem(401, "the token is not valid here; use the one in the link that the server printed")
    if holder.is_person and not (endpoint.for_people and session in (f"~{holder.session_id}", holder.session)):
        raise BeyondToken
    if not holder.is_person and endpoint.access != "resident":
        raise Problem(403, "a resident's credential is good for /api/board alone")
    return holder
