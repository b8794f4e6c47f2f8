"""What the controller asks of those who embed it, and what it hands to each callback."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Generic, Protocol

import attrs

from nullspace_actors.clocks import Clock, Rank
from nullspace_actors.minds.protocol import Call, Reply
from nullspace_actors.residency.decisions import Decision, Done
from nullspace_actors.residency.limits import to_ms
from nullspace_actors.residency.state import InboxMessage, Publication
from nullspace_actors.residency.values import AgendaType, Json
from nullspace_actors.residents.board_view import BoardView
from nullspace_actors.residents.guard import Guard
from nullspace_actors.rules.gate import GateRefusal


@attrs.frozen(kw_only=True, eq=False)
class Context(Generic[AgendaType]):
    """What a callback is given. Changes to it are not saved: only what the callback returns is. Times are seconds."""

    agenda: AgendaType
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
    guard: Guard
    board: BoardView | None
    """The session that it lives in, if any."""
    _clock: Clock
    _rank: Rank

    @property
    def now(self) -> float:
        return self._clock.now_ms() / 1000

    async def sleep_until(self, t: float) -> None:
        """Sleep on the resident's clock, which in a scenario is virtual."""
        await self._clock.sleep_until(to_ms(t), self._rank)

    async def sleep(self, seconds: float) -> None:
        await self.sleep_until(self.now + seconds)


class Runtime(Protocol):
    """Makes a resident's decisions and takes its steps. Both are cancelled by a stop, and after `max_step`."""

    async def decide(self, context: Context, /) -> Decision | Mapping[str, Json]: ...

    async def execute_step(self, context: Context, step: Json, /) -> Done | Mapping[str, Json]: ...


class CallingRuntime(ABC):
    """A session's runtime whose decisions call out of the process, and cost what the call costs.

    Like any runtime in a session, it may also have `receivers`, beside the board, and an async `aclose`.
    """

    async def recall(self, context: Context) -> None:  # noqa: B027
        """Do any waiting that `plan` needs."""

    @abstractmethod
    def plan(self, context: Context) -> Call | GateRefusal:
        """Prepare the call without making it. It is sent once its worst case is held and that is durable."""

    @abstractmethod
    def interpret(self, context: Context, reply: Reply) -> Decision | Mapping[str, Json]: ...

    @abstractmethod
    async def execute_step(self, context: Context, step: Json, /) -> Done | Mapping[str, Json]: ...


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
