"""The two kinds of mind that an entity actor runs, and what they give back."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import lru_cache
from typing import Any

from attrs import field, frozen

from nullspace_actors import limits
from nullspace_actors.actions.base import Action
from nullspace_actors.environments.moves import TypedMove
from nullspace_actors.minds.numbering import MessageNumbers
from nullspace_actors.minds.observation import Observation
from nullspace_actors.rules.gate import GateRefusal

REASONING = "reasoning"
"""The key of a model's thinking, in a reply that was asked for it."""


@frozen
class Reply:
    """A mind's output, with whatever else it has to report."""

    output: str | Mapping[str, Any] | Action | TypedMove
    """An action or a typed move, as an object, a mapping or JSON text."""
    mind_state: Any = field(default=None, kw_only=True)  # JSON data, kept if the turn executes; None keeps the old
    takes_ms: int = field(default=0, kw_only=True)  # on the session's clock
    defect: str | None = field(default=None, kw_only=True)  # rejects the turn unread: it was refused or cut off
    cost: int = field(default=0, kw_only=True)  # of a `Call`, in credits, beside the turn's own
    input_tokens: int = field(default=0, kw_only=True)
    output_tokens: int = field(default=0, kw_only=True)
    numbers: MessageNumbers | None = field(default=None, kw_only=True)  # what `reply_to` counts in, if not in ids
    has_reasoning: bool = field(default=False, kw_only=True)  # so the output stays out of the log

    def __attrs_post_init__(self) -> None:
        _check_counts(self.takes_ms, self.cost, self.input_tokens, self.output_tokens)

    def without_reasoning(self, data: object) -> object:
        """The data that was read from this reply, less the thinking that was asked for."""
        if not self.has_reasoning or not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if key != REASONING}


@lru_cache(typed=True)  # most replies have four zeros
def _check_counts(*counts: object) -> None:
    for count in counts:
        if type(count) is not int or not 0 <= count <= limits.CREDITS:
            raise ValueError(f"a reply's time, cost and tokens are whole numbers from 0 up, not {count!r}")


Answer = Reply | str | Mapping[str, Any] | Action | TypedMove
Think = Callable[[Observation], Awaitable[Answer]]
"""A mind that costs nothing and has no effect outside, so an interrupted turn can simply be taken again."""


class TurnFailed(Exception):
    """An error by which a mind fails its turn on purpose, so no traceback is logged. The reason is stored as it is.

    `billed` is what a provider may have charged for it. None stands for the call's worst case.
    """

    def __init__(self, reason: str, *, billed: int | None = None, takes_ms: int = 0) -> None:
        super().__init__(reason)
        self.billed = billed
        self.takes_ms = takes_ms


class FailedOutside(TurnFailed):
    """A turn has failed for a cause outside the session, such as a provider's fault, and not through its mind."""


class NoAnswer(TurnFailed):
    """A call got no answer, for a cause outside the session.

    It is asked again after `retry_after_s`, if that is given. Otherwise a session in virtual time halts with the
    refusal and records no turn, and on the wall clock the turn fails.
    """

    def __init__(self, refusal: GateRefusal, *, billed: int = 0, retry_after_s: float | None = None) -> None:
        super().__init__(refusal.detail, billed=billed)
        self.refusal = refusal
        self.retry_after_s = retry_after_s


@frozen
class Call:
    """A request that is ready to go. `send` runs once `worst_case` is held and its start is durable."""

    send: Callable[[], Awaitable[Answer]]
    """Makes the request, and keeps its own time-outs. It may raise `TurnFailed`."""
    worst_case: int = 0
    """The most that it can cost, in credits."""
    paid: bool = False
    """Whether it costs real money, and so needs `max_spend` and counts against it."""
    outward: bool = field(default=True, kw_only=True)
    """False if it is answered from a record, so that nothing leaves and nothing counts against the spending cap."""
    repeatable: bool = field(default=False, kw_only=True)
    """True if its reply is stored on arrival, so that in virtual time an interrupted turn can be taken again."""
    attempt: Callable[[], AbstractAsyncContextManager[object]] = field(default=nullcontext, kw_only=True)
    """Entered around each `send`, before its start is made durable: it waits for a place, and records the attempt."""
    most_billed: Callable[[], int] | None = field(default=None, kw_only=True)
    """The worst case of the next attempt, if that can be above `worst_case`. The operator pays the excess."""

    def attempt_worst_case(self) -> int:
        return self.most_billed() if self.most_billed else self.worst_case


class CallingMind(ABC):
    """A mind that calls out of the process. It keeps its own time-outs, and an interrupted call fails its turn."""

    async def recall(self, observation: Observation) -> None:  # noqa: B027
        """Do any waiting that `plan` needs. It may be called again before a turn starts."""

    @abstractmethod
    def plan(self, observation: Observation) -> Call | GateRefusal:
        """Prepares the call without making it, or refuses to let the turn start, as in a provider's outage."""


class OverlappingMind(CallingMind):
    """A mind whose call depends on the observation alone, and can therefore be made ahead of its turn."""

    @abstractmethod
    async def plan_ahead(self, observation: Observation) -> Call | GateRefusal:
        """Recalls and plans. If `plan` later comes to the same request, its call gives the reply to this one."""


Mind = Think | CallingMind
