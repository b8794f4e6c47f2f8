"""A session's transcript, line by line."""

from collections.abc import Iterable, Iterator
from typing import Any

from nullspace_actors.actions.base import Changes, can_change, is_only_talk
from nullspace_actors.history.base import Event
from nullspace_actors.history.environment import Moved
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.state.rows import Artifact, Happening, Message, Turn
from nullspace_actors.state.session import SessionState
from nullspace_actors.tables import fold_with_rows
from nullspace_console.rendering.terminal import clock_time, inert, one_line, styled

_INDENT = " " * 10
_OUTCOMES = {"rejected": "was rejected", "failed": "failed"}
_QUIET_HAPPENINGS = ("opened", "ended")


def transcript(log: Iterable[bytes], state: SessionState) -> Iterator[str]:
    """Folds the events into `state`, and gives their lines, which are safe for a terminal."""
    for event, rows in fold_with_rows(log, state):
        for row in rows:
            if line := describe_row(row, event):
                yield f"{styled(f'{clock_time(event.t_ms):>8}', dim=True)}  {line}"


def describe_row(row: Any, event: Event) -> str | None:
    match row:
        case Message():
            to = f" to {one_line(', '.join(row.to))}" if row.to else ""
            # The bar keeps a later line of the text from passing as a line of the transcript.
            text = inert(row.text.strip("\n")).replace("\n", f"\n{_INDENT}| ")
            return f"{styled(one_line(row.sender), bold=True)}{to}: {text}"
        case Artifact():
            return _aside(f"{row.author} wrote {row.path} (version {row.version})")
        case Turn(status="rejected" | "failed"):
            return styled(one_line(f"({row.entity}'s turn {_OUTCOMES[row.status]}: {row.reason})"), fg="yellow")
        case Turn() if any(isinstance(effect, Moved) and effect.sealed for effect in getattr(event, "effects", ())):
            return None  # shown when the round is revealed
        case Turn(action=action) if isinstance(event, TurnEnded) and _needs_own_line(action):
            done = filter(None, (effect.recollection() for effect in event.effects))
            return _aside(f"{row.entity} {' '.join(done).removeprefix('I ').removesuffix('.')[:300] or action}")
        case Happening(kind="phase_began"):
            return _aside(f"{row.detail}: {row.subject}")
        case Happening() if row.kind not in _QUIET_HAPPENINGS:
            about = "; ".join(part for part in (row.reason, row.detail) if part)
            return _aside(f"{row.subject or 'session'} {row.kind.replace('_', ' ')}" + (f": {about}" if about else ""))
    return None


def _needs_own_line(action: str | None) -> bool:
    """Speech and files have rows of their own, and waiting is left out."""
    return not is_only_talk(action) and not can_change([action or ""], Changes.FILES)


def _aside(text: str) -> str:
    return styled(f"({one_line(text)})", dim=True)
