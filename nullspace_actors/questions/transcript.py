"""What a judge reads: all that was said, written and played. It holds no directive, note or reasoning."""

from collections.abc import Iterable, Iterator
from typing import Literal

from attrs import frozen

from nullspace_actors.history.base import Event
from nullspace_actors.history.cycles import Left
from nullspace_actors.history.environment import Moved
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.state.rows import Artifact, Message, Timed
from nullspace_actors.state.session import SessionState


@frozen
class TranscriptEntry(Timed):
    """One thing that was said, written or played, as a judge is shown it."""

    t_ms: int
    round: int | None
    actor: str
    kind: Literal["said", "wrote", "played", "left"]
    text: str = ""  # the speech, the file's content or the move
    to: tuple[str, ...] = ()
    heard_by_all: bool = True
    path: str = ""


def transcript_lines(event: Event, rows: Iterable[object], state: SessionState) -> Iterator[TranscriptEntry]:
    """The lines for an event, from the rows that it brought about and the state after it."""
    for row in rows:
        if isinstance(row, Message):
            yield TranscriptEntry(row.t_ms, state.round, row.sender, "said", row.text, row.to, row.audience is None)
        elif isinstance(row, Artifact):
            yield TranscriptEntry(row.t_ms, state.round, row.author, "wrote", row.content, path=row.path)
    if isinstance(event, TurnEnded):
        for effect in event.effects:
            if isinstance(effect, Moved):
                yield TranscriptEntry(event.t_ms, state.round, event.entity, "played", str(effect.move))
            elif isinstance(effect, Left):
                yield TranscriptEntry(event.t_ms, state.round, event.entity, "left")
