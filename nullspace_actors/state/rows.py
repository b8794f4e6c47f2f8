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
    """One entity's turn, and how it went. A row of the table `turns`."""

    number: int
    """Its number in the session, from 1."""
    cycle: int
    t_ms: Millis
    """When it started."""
    entity: str
    status: TurnStatus
    action: str | None
    """The kind of action that was chosen, such as `speak`."""
    reason: str | None
    """Why it was rejected or failed."""
    charge: Credits
    """What the session paid for it."""
    ended_ms: Millis
    next_ms: Millis | None
    """When the entity was then due again, if ever."""
    input_tokens: int
    output_tokens: int
    raw: str | None
    """The mind's own output, if the turn was rejected."""
    round: int | None = None
    phase: str | None = None
    tidied: tuple[str, ...] = ()
    """What had to be tidied in the output before it could be read."""


@frozen
class Message(Timed):
    """Something that was said. A row of the table `messages`."""

    id: int
    """Its number in the session, from 1."""
    t_ms: Millis
    sender: str
    to: tuple[str, ...]
    """Who was addressed. Empty means everyone."""
    text: str
    reply_to: int | None = None
    """The id of the message that it answers."""
    audience: tuple[str, ...] | None = None  # who heard it beside the sender, if not everyone
    round: int | None = None
    phase: str | None = None


@frozen(kw_only=True)
class LiveMessage(Message):
    """A message as a listener to a live session gets it."""

    seen: int
    """The id of the last message that its sender could have seen. Later ones came while it was thinking."""


@frozen
class Artifact(Timed):
    """One version of a shared text file. A row of the table `artifacts`."""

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
    """The answer to an entity's `browse` or `search`. A row of the table `web`."""

    t_ms: Millis
    entity: str
    action: str
    request: str
    ok: bool
    text: str  # a stranger's words or, if not `ok`, why there are none


@frozen
class Transfer(Timed):
    """A movement of credits between two accounts. A row of the table `ledger`."""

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
    """Something that an entity remembers having heard, done or noted. A row of the table `memories`."""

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
