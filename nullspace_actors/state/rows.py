"""The rows that applying an event brings about. Exports, results and transcripts are made of them."""

from typing import Literal

from attrs import frozen

from nullspace_actors.units import Credits, Millis, seconds

TurnStatus = Literal["executed", "rejected", "failed"]
WakeCause = Literal["addressed", "mentioned", "speech", "overheard", "artifact", "environment"]


class Timed:
    __slots__ = ()
    t_ms: int

    @property
    def t(self) -> float:
        """Seconds from the session's start."""
        return seconds(self.t_ms)


@frozen
class Turn(Timed):
    number: int
    cycle: int
    t_ms: Millis
    entity: str
    status: TurnStatus
    action: str | None
    reason: str | None
    charge: Credits
    ended_ms: Millis
    next_ms: Millis | None
    input_tokens: int
    output_tokens: int
    raw: str | None
    round: int | None = None
    phase: str | None = None
    tidied: tuple[str, ...] = ()


@frozen
class Message(Timed):
    id: int
    t_ms: Millis
    sender: str
    to: tuple[str, ...]
    text: str
    reply_to: int | None = None
    audience: tuple[str, ...] | None = None  # who heard it beside the sender, if not everyone
    round: int | None = None
    phase: str | None = None


@frozen
class Artifact(Timed):
    t_ms: Millis
    path: str
    version: int
    author: str
    content: str


@frozen
class ArtifactEntry:
    """An artifact's latest version. The content stays in the log, in event number `seq`."""

    path: str
    version: int
    author: str
    chars: int
    seq: int


@frozen
class WebResult(Timed):
    t_ms: Millis
    entity: str
    action: str
    request: str
    ok: bool
    text: str  # a stranger's words or, if not `ok`, why there are none


@frozen
class Transfer(Timed):
    t_ms: Millis
    from_: str
    to: str
    amount: Credits
    purpose: str


@frozen
class WakeUp(Timed):
    """A wake-up that brought an entity's next turn forward, or that was kept for the turn after its current one."""

    t_ms: Millis
    entity: str
    cause: WakeCause
    due_ms: Millis


@frozen
class Memory(Timed):
    t_ms: Millis
    entity: str
    kind: Literal["heard", "did", "note"]
    text: str


@frozen
class Happening(Timed):
    """Something other than a turn: an operator's command, or a change of state and its reason."""

    t_ms: Millis
    kind: str
    subject: str | None = None
    reason: str | None = None
    detail: str | None = None
