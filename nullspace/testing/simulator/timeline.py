"""What happened in a run, in order. Entries are put into words only if somebody asks."""

from typing import Any

import orjson
import trio

from nullspace.testing.checker.invariants import seconds
from nullspace.testing.simulator.user_code import Stack, describe_call
from nullspace_actors.units import quote

_SHOWN_FIELDS = (
    "token",
    "status",
    "action",
    "callback",
    "result",
    "reason",
    "delivery",
    "by",
    "key",
    "to",
    "why",
    "what",
    "text",
)
_AROUND_A_FAULT = (4, 5)
_LAST = 8


class Timeline:
    def __init__(self, clock: trio.abc.Clock) -> None:
        self._clock = clock
        self._entries: list[tuple[float, str, str | bytes | Stack]] = []
        self._open = True

    def note(self, who: str, what: str | bytes) -> None:
        """Adds an entry: a sentence, or the bytes of a record that was just committed."""
        if self._open:
            self._entries.append((self._clock.current_time(), who, what))

    def note_line(self, who: str, stack: Stack) -> None:
        """Adds the line that the user's code has reached, unless the last entry says the same."""
        lines = tuple((code, 0, line) for code, _, line in stack[-2:])  # two instructions of a line read the same
        entry = (self._clock.current_time(), who, lines)
        if self._open and self._entries[-1:] != [entry]:
            self._entries.append(entry)

    def close(self) -> None:
        self._open = False

    def lines(self, *, whole: bool = False) -> list[str]:
        """The entries as text. Unless `whole`, only those around each fault and at the end."""
        count = len(self._entries)
        shown = set(range(0 if whole else max(count - _LAST, 0), count))
        for place, (_, _, what) in enumerate(self._entries):
            if isinstance(what, str) and what.startswith("FAULT"):
                shown.update(range(max(place - _AROUND_A_FAULT[0], 0), min(place + _AROUND_A_FAULT[1] + 1, count)))
        lines = []
        for place in sorted(shown):
            if place and place - 1 not in shown:
                lines.append(f"{'...':>10}")
            t, who, what = self._entries[place]
            lines.append(f"{seconds(t * 1000):>10}  {who:<10}  {_describe(what)}")
        return lines


def _describe(what: str | bytes | Stack) -> str:
    if isinstance(what, tuple):
        return f"is at {describe_call(what)}"
    return what if isinstance(what, str) else f"commits {describe_record(what)}"


def describe_record(body: bytes) -> str:
    record: dict[str, Any] = orjson.loads(body)
    if "fact" in record:
        record |= record["fact"]
        record.pop("status", None)
    elif record["k"] == "turn" and record.get("effects"):
        record = record["effects"][0] | record
    subject = record.get("entity") or record.get("resident") or record.get("sender")
    details = [f"{key}={quote(record[key], 40)}" for key in _SHOWN_FIELDS if record.get(key)]
    flags = ["uncertain"] if record.get("uncertain") else []
    return " ".join([record["k"], *([f"of {subject}"] if subject else []), *details, *flags])
