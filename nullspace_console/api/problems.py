"""Answers as JSON. An error has a status, a code and a message."""

from collections.abc import Mapping
from typing import Any

import attrs
import orjson
from starlette.responses import Response

from nullspace.live.tokens import BeyondToken
from nullspace_actors.errors import BadInput, CommandRefused, Conflict, UnknownSession
from nullspace_actors.failures import storable
from nullspace_actors.state.rows import Timed
from nullspace_actors.tables.rows import row_as_data
from nullspace_actors.validation import key_of

CODES = {
    400: "BAD_INPUT",
    401: "UNAUTHORIZED",
    403: "FORBIDDEN",
    404: "NOT_FOUND",
    405: "METHOD_NOT_ALLOWED",
    408: "TOO_SLOW",
    409: "CONFLICT",
    413: "TOO_LARGE",
    429: "TOO_MANY",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}


class Problem(Exception):
    def __init__(self, status: int, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code = status, code or CODES[status]

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        message = storable(str(self))
        challenge = {"WWW-Authenticate": "Bearer"} if self.status == 401 else None
        return json_response(ErrorBody(ErrorDetail(self.code, message)), self.status, headers or challenge)


def problem_of(error: BadInput) -> Problem:
    if isinstance(error, BeyondToken):
        return Problem(403, str(error))
    if isinstance(error, CommandRefused):
        return Problem(409, str(error), "REFUSED")
    return Problem(
        409 if isinstance(error, Conflict) else 404 if isinstance(error, UnknownSession) else 400, str(error)
    )


@attrs.frozen
class ErrorDetail:
    code: str
    message: str


@attrs.frozen
class ErrorBody:
    error: ErrorDetail


def to_json(value: object) -> bytes:
    return orjson.dumps(value, default=_fields)


def json_response(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(value), status, headers, "application/json")


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, Timed):
        return row_as_data(value)
    return {key_of(field.name): getattr(value, field.name) for field in attrs.fields(type(value))}
