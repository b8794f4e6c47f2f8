"""What differs from one protocol to the next: the path, the request's body, and how a reply is read."""

from collections.abc import Callable, Mapping, Set
from typing import Any, Protocol

from nullspace.adapters.providers.catalog import ServerDifference
from nullspace.adapters.providers.endpoint import Endpoint
from nullspace_actors.models.exchange import Completion, Request
from nullspace_actors.registry import Registry


class WireProtocol(Protocol):
    """A protocol in which one JSON request gets one JSON reply."""

    path: str
    """Added to the provider's address."""

    def headers(self, request: Request) -> Mapping[str, str]:
        """Those beside the endpoint's own, which carry the key."""

    def body(self, model: str, request: Request, differences: Set[ServerDifference]) -> dict[str, Any]: ...

    def read(self, body: Any) -> Completion:
        """Raises LookupError, TypeError or AttributeError if the body is not a completion."""


PROTOCOLS: Registry[Callable[[Endpoint], WireProtocol]] = Registry(
    "protocol",
    modules=[f"nullspace.adapters.providers.{name}" for name in ("openai_chat", "anthropic_messages")],
    group="nullspace.protocols",
)


def stated(**options: object) -> dict[str, Any]:
    """The options that have a value."""
    return {name: value for name, value in options.items() if value is not None}
