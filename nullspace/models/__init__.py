"""Looking into a run's model calls, and standing in for the providers. docs/models.md is its guide."""

from nullspace.models.inspection import Inspection, inspect
from nullspace_actors.models.exchange import (
    Completer,
    Completion,
    ForwardedRequest,
    ForwardedResponse,
    ProviderFailure,
    Request,
    Usage,
)

__all__ = [
    "Completer",
    "Completion",
    "ForwardedRequest",
    "ForwardedResponse",
    "Inspection",
    "ProviderFailure",
    "Request",
    "Usage",
    "inspect",
]
