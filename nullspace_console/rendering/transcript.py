"""A session's story, line by line."""

from collections.abc import Iterable, Iterator
from typing import Any

from nullspace_actors.history.base import Event
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.state.rows import Artifact, Happening, Message, Turn
from nullspace_actors.state.session import SessionState
from nullspace_actors.tables import fold_with_rows
from nullspace_console.rendering.terminal import clock_time, inert, one_line, styled

_INDENT = " " * 10
_QUIET_HAPPENINGS = ("opened", "ended")


def transcript(log: Iterable[bytes], state: SessionState) -> Iterator[str]:
    """Inert lines for the events, which it folds into `state`. Waiting is left out."""
    for event, facts in fold_with_rows(log, state):
        for fact in facts:
            if line := tell_fact(fact, event):
                yield f"{styled(f'{clock_time(event.t_ms):>8}', dim=True)}  {line}"


def tell_fact(fact: Any, event: Event) -> str | None:
    match fact:
        case Message():
            to = f" to {one_line(', '.join(fact.to))}" if fact.to else ""
            # The bar keeps a later line of the text from passing as a line of the transcript.
            text = inert(fact.text.strip("\n")).replace("\n", f"\n{_INDENT}| ")
            return f"{styled(one_line(fact.sender), bold=True)}{to}: {text}"
        case Artifact():
            return _aside(f"{fact.author} wrote {fact.path} (version {fact.version})")
        case Turn(status="rejected" | "failed"):
            return styled(one_line(f"({fact.entity}'s turn {_FATES[fact.status]}: {fact.reason})"), fg="yellow")
        case Turn(action="env_act") if isinstance(event, TurnEnded) and getattr(event.effects[0], "sealed", False):
            return None  # told when the round is revealed
        case Turn(action=action) if isinstance(event, TurnEnded) and action not in _TOLD_OTHERWISE:
            deeds = [deed for effect in event.effects if (deed := effect.recollection())]
            return _aside(f"{fact.entity} {' '.join(deeds).removeprefix('I ').removesuffix('.')[:300] or action}")
        case Happening() if fact.kind not in _QUIET_HAPPENINGS:
            about = "; ".join(part for part in (fact.reason, fact.detail) if part)
            return _aside(
                f"{fact.subject or 'session'} {fact.kind.replace('_', ' ')}" + (f": {about}" if about else "")
            )
    return None


def _aside(text: str) -> str:
    return styled(f"({one_line(text)})", dim=True)


_FATES = {"rejected": "was rejected", "failed": "failed"}
_TOLD_OTHERWISE = ("speak", "wait", "rest", "write_artifact")
