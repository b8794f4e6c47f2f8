"""What a report shows of one session, gathered in one pass. Its size does not grow with the session's length."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import click
from attrs import frozen

from nullspace.research.measures.built_in import LogCounts
from nullspace_actors.history.base import Event
from nullspace_actors.history.environment import Moved
from nullspace_actors.rules.schedule import IDLE_ACTIONS
from nullspace_actors.state.rows import Message, Turn
from nullspace_actors.state.session import SessionState
from nullspace_actors.tables.balances import BalanceHistory
from nullspace_console.rendering.terminal import clock_time, inert
from nullspace_console.rendering.transcript import describe_row

COLUMNS = 240
"""Into how many steps the time axis is cut."""
_MOST_MOVES = 6
_MOST_CHARS = 4_000_000
_MOST_CHARS_IN_LINE = 8_000


@frozen
class TranscriptLine:
    time: str
    text: str
    sender: str | None = None  # None for what is not speech
    to: str = ""


class SessionActivity:
    def __init__(self, log: Iterable[bytes], end_ms: int, most_lines: int) -> None:
        self.end_ms = max(end_ms, 1)
        self.lines: list[TranscriptLine] = []
        self.cut_at: str | None = None  # the time from which the transcript is left out
        self.marks: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))  # by member, then kind
        self._history = BalanceHistory()
        self.moves: set[str] = set()  # the kinds of mark for a game's moves, if there are few
        self._most_lines, self._chars = most_lines, 0
        self.counts = LogCounts(log, listen=self._add_event)
        self.balances = self._history.balances()
        if len(self.moves) > _MOST_MOVES:
            self._merge_moves()
        self.places = {name: at for at, name in enumerate(self.counts.state.known.values())}

    def _add_event(self, event: Event, rows: list[Any], state: SessionState) -> None:
        for row in rows:
            if type(row) is Turn:
                self.marks[row.entity][self._kind_of(row, event)].add(self._column_of(row.ended_ms))
            elif type(row) is Message:
                self.marks[row.sender]["spoke"].add(self._column_of(row.t_ms))
            if self.cut_at is None:
                self._transcribe(row, event)
        self._history.add(rows, state)

    def _kind_of(self, turn: Turn, event: Event) -> str:
        if turn.status != "executed":
            return turn.status
        for effect in getattr(event, "effects", ()):
            if isinstance(effect, Moved):
                kind = f"played {effect.move}"
                if kind in self.moves or len(self.moves) <= _MOST_MOVES:
                    self.moves.add(kind)
                    return kind
        return "waited" if turn.action in IDLE_ACTIONS else "acted"

    def _merge_moves(self) -> None:
        for marks in self.marks.values():
            for kind in self.moves:
                marks["acted"] |= marks.pop(kind, set())
        self.moves.clear()

    def _column_of(self, t_ms: int) -> int:
        return t_ms * COLUMNS // self.end_ms

    def _transcribe(self, row: Any, event: Event) -> None:
        time = clock_time(event.t_ms)
        if type(row) is Message:
            line = TranscriptLine(time, _shortened(row.text), inert(row.sender), _shortened(", ".join(row.to)))
        elif text := describe_row(row, event):
            line = TranscriptLine(time, _shortened(click.unstyle(text)[1:-1]))
        else:
            return
        self._chars += len(line.text) + len(line.to)
        if len(self.lines) < self._most_lines and self._chars <= _MOST_CHARS:
            self.lines.append(line)
        else:
            self.cut_at = time


def _shortened(text: str) -> str:
    rest = len(text) - _MOST_CHARS_IN_LINE
    return inert(text[:_MOST_CHARS_IN_LINE]) + (f" [and {rest:,} more characters]" if rest > 0 else "")
