"""What is asked of a model and what comes back, in no provider's terms."""

import base64
import zlib
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, Protocol

import attrs

from nullspace_actors.actions.thinking import THINKING_END, THINKING_MARK

Finish = Literal["complete", "truncated", "refused"]
Retry = Literal["never", "at_once", "after_fault", "after_rate_limit"]
"""Whether asking again may help: `at_once` with a request that suits the server better, or after a pause."""


@attrs.frozen
class ForwardedRequest:
    """An HTTP request that a user's SDK made, and that is sent on to its own address with its own key."""

    path: str
    """The end of its path, which says what protocol it is in."""
    url: str = attrs.field(repr=False)
    headers: Mapping[str, str] = attrs.field(repr=False)
    body: Mapping[str, Any]
    unseen_input_tokens: int = 0
    """The most that the provider adds to the input, beside what the body holds."""


@attrs.frozen
class ForwardedResponse:
    """The HTTP response to a `ForwardedRequest`."""

    status: int
    content_type: str
    packed_body: str
    """Compressed, since a streamed reply repeats its frame around every word."""

    @classmethod
    def of(cls, status: int, content_type: str, body: str) -> "ForwardedResponse":
        """A response with this body."""
        return cls(status, content_type, base64.b64encode(zlib.compress(body.encode())).decode())

    @property
    def body(self) -> bytes:
        """The body, no longer compressed."""
        return zlib.decompress(base64.b64decode(self.packed_body))


@attrs.frozen
class Request:
    """What is asked of a model in one call, in no provider's terms."""

    system: str
    """The system prompt. It is the same from one turn to the next, so that a provider can cache it."""
    user: str
    """The prompt of this turn."""
    schema_json: str
    """The JSON Schema that the reply should fit."""
    max_output_tokens: int
    temperature: float | None = None
    effort: str | None = None
    seed: int | None = None
    """The scenario's own if `is_seed_stated`, and otherwise drawn for this call."""
    is_seed_stated: bool = False
    top_p: float | None = None
    stop: tuple[str, ...] = ()
    extra: Mapping[str, Any] | None = attrs.field(default=None, hash=False)
    forwarded: ForwardedRequest | None = attrs.field(default=None, hash=False)
    """If given, it is what is sent, and `user` is its body as text."""


@attrs.frozen
class Usage:
    """The tokens of one call, from which its cost is worked out."""

    input_tokens: int
    """All of the input, with what was read from or written to the provider's cache."""
    output_tokens: int
    """All of the output, with the reasoning."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0

    def is_credible(self) -> bool:
        """Whether the counts can be true. Some servers fill in zeros or nulls where they did not count."""
        counts = attrs.astuple(self, recurse=False)
        if not all(type(count) is int and 0 <= count < 2**32 for count in counts):
            return False
        return self.input_tokens >= max(1, self.cache_read_tokens + self.cache_write_tokens)


@attrs.frozen
class Completion:
    """A model's reply to a `Request`."""

    text: str
    finish: Finish
    """Whether the reply is whole, was cut off at the limit, or was refused."""
    usage: Usage | None
    """None if the provider did not count the tokens."""
    reasoning: str = ""
    """The model's thinking, where the provider gives it beside the text."""
    served_by: str | None = None
    """The model that the server named."""
    schema_sent: bool = True
    differences: tuple[str, ...] = ()
    """The ways in which the server has turned out to depart from its protocol."""
    reported_cost: int = 0
    """In credits, where the provider says what it billed."""
    response: ForwardedResponse | None = None

    def ran_out_while_thinking(self, max_output_tokens: int) -> bool:
        if self.finish != "truncated" or (self.usage and self.usage.output_tokens < 0.9 * max_output_tokens):
            return False
        text = self.text.lstrip()
        billed_for_thinking = self.usage is not None and (self.usage.reasoning_tokens > 0 or not text)
        return billed_for_thinking or bool(self.reasoning or THINKING_MARK.match(text) or THINKING_END.search(text))


class ProviderFailure(Exception):
    """A call gave no completion. The message is written for the operator and holds no secret."""

    def __init__(
        self, message: str, *, maybe_billed: bool = False, outage: str | None = None, retry: Retry | None = None
    ) -> None:
        super().__init__(message)
        self.maybe_billed = maybe_billed
        """The model may have done the work, so the provider may charge for it."""
        self.outage = outage
        """Set, to a short reason, if every other call would fail in the same way until the operator steps in."""
        self.retry: Retry = retry or ("never" if outage else "after_fault")
        self.schema_sent = True


class Completer(Protocol):
    """Stands in for every provider, as a test's fake does."""

    async def complete(self, model: str, request: Request, session: str) -> Completion:
        """Answers one request for the model of this name. Raises `ProviderFailure`."""


Send = Callable[[Request], Awaitable[Completion]]
"""Makes one attempt. Raises `ProviderFailure`, and cancelling it closes the connection."""
