"""What the controller asks of those who embed it, and what it hands to each callback."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Generic, Protocol

import attrs

from nullspace_actors.clocks import Clock, Rank
from nullspace_actors.minds.model_access import CallsModels, ModelAccess
from nullspace_actors.minds.protocol import Call, Reply
from nullspace_actors.residency.decisions import Decision, Done
from nullspace_actors.residency.limits import to_ms
from nullspace_actors.residency.state import InboxMessage, Publication
from nullspace_actors.residency.values import AgendaType, Json
from nullspace_actors.residents.board_view import BoardView
from nullspace_actors.residents.catching_up import CatchingUpClock
from nullspace_actors.residents.guard import Guard
from nullspace_actors.rules.gate import GateRefusal


@attrs.frozen(kw_only=True, eq=False)
class Context(CallsModels, Generic[AgendaType]):
    """What a callback is given. Changes to it are not saved: only what the callback returns is. Times are seconds."""

    agenda: AgendaType
    """A copy of the saved agenda. The first is `{}`. Annotate the context as `Context[YourAgenda]` to type it."""
    previous: Json
    """The result of the last completed step."""
    messages: tuple[InboxMessage, ...]
    """What was said to the resident. A message comes again until a decision that saw it has led to a save."""
    interrupted_step: Json
    """The step that was under way when the last run was cut short, if any. It may have had effects."""
    publications: tuple[Publication, ...]
    """Those settled since the last save, such as an interrupted step's. The agenda knows nothing of them."""
    decision: int
    """Counts the resident's decisions from 1, across runs. A step has the number of the decision that chose it."""
    interruptions: int
    """How many of the earlier decisions came to nothing because the process shut down or died."""
    began: float
    """When this callback began, on the resident's clock."""
    guard: Guard
    """Checks that the run may still act, and publishes."""
    board: BoardView | None
    """The session that it lives in, if any."""
    _clock: Clock | CatchingUpClock
    _rank: Rank
    _access: ModelAccess | None = attrs.field(default=None, repr=False)

    @property
    def now(self) -> float:
        """The time on the resident's clock: Unix time, or its session's own."""
        return self._clock.now_ms() / 1000

    async def sleep_until(self, t: float) -> None:
        """Sleep on the resident's clock, which in a scenario is virtual."""
        await self._clock.sleep_until(to_ms(t), self._rank)

    async def sleep(self, seconds: float) -> None:
        """Sleep for so long on the resident's clock."""
        await self.sleep_until(self.now + seconds)


class Runtime(Protocol):
    """A resident's own code, which makes its decisions and takes its steps. A stop or `max_step` cancels either."""

    async def decide(self, context: Context, /) -> Decision | Mapping[str, Json]:
        """Choose what to do next: take a step, replace the agenda, or wait."""

    async def execute_step(self, context: Context, step: Json, /) -> Done | Mapping[str, Json]:
        """Carry out the step that `decide` chose, and give its result."""


class CallingRuntime(ABC):
    """A runtime for a session's resident, each of whose decisions is one call out of the process.

    `plan` states the call's worst case, which is held before the call is sent, and `interpret` makes a decision of the
    reply. The session is charged what the call costs. It may also have `receivers`, and an async `aclose`.
    """

    async def recall(self, context: Context) -> None:  # noqa: B027
        """Do any waiting that `plan` needs."""

    @abstractmethod
    def plan(self, context: Context) -> Call | GateRefusal:
        """Prepare the call without making it. It is sent once its worst case is held and that is durable."""

    @abstractmethod
    def interpret(self, context: Context, reply: Reply) -> Decision | Mapping[str, Json]:
        """Make a decision of the `Reply` that the call's `send` returned."""

    @abstractmethod
    async def execute_step(self, context: Context, step: Json, /) -> Done | Mapping[str, Json]:
        """Carry out the step that `interpret` chose, and give its result."""


class Budget(Protocol):
    """Pays for decisions. The controller calls `hold` before each, and `charge` if the runtime answers."""

    async def hold(self, context: Context) -> None:
        """Set aside the most that this decision can cost, or raise `Refused` with the result to end the run."""

    def charge(self) -> None:
        """The runtime answered, validly or not."""

    def release(self) -> None:
        """The run is ending: give back whatever is still held."""


class Unmetered:
    async def hold(self, context: Context) -> None:
        pass

    def charge(self) -> None:
        pass

    def release(self) -> None:
        pass
