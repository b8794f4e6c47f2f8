"""What differs from one protocol to the next."""

from collections.abc import Set
from typing import Any, Literal, Protocol

import httpx2

from nullspace_actors.models.exchange import Completion, Request

Feature = Literal["schema", "max_tokens"]
"""A part of a request that some servers refuse, and that a call can do without."""


class Dialect(Protocol):
    """One SDK client on one small pool of connections.

    Requests go through the SDK's `post`, typed by its own parameter types. That skips the conversion of every
    request and response to and from the SDK's models, which costs more than the rest of a turn.
    """

    async def post(self, model: str, request: Request, without: Set[Feature]) -> httpx2.Response:
        """Return the response whatever its status. Raise the transport's own error if there is none."""

    def read(self, body: Any) -> Completion:
        """Raise LookupError, TypeError or AttributeError if the body is not a completion."""
