"""Answers as a table for a terminal."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from statistics import fmean

from nullspace_actors.tables.answers import Answer, AnswerValue
from nullspace_console.rendering import terminal

_MOST_ROWS = 40
_MOST_CHARS = 200
_MOST_COUNTED = 6

Counts = Counter[AnswerValue | None]
"""How often each answer was given. None stands for those that are missing."""


def answers_table(by_session: Mapping[str, Sequence[Answer]]) -> str:
    """Each answer if there are few, and otherwise a line for each question and moment."""
    rows = list(islice(((name, row) for name, answers in by_session.items() for row in answers), _MOST_ROWS + 1))
    if len(rows) > _MOST_ROWS:
        return tally_table(row for answers in by_session.values() for row in answers)
    first = 0 if len(by_session) > 1 else 1
    lines = [(name, row.question, row.when, row.respondent, _shown(row))[first:] for name, row in rows]
    return terminal.table(("session", "question", "when", "respondent", "answer")[first:], lines)


def tally_table(rows: Iterable[Answer]) -> str:
    """For each question and moment: how many answered, and their mean or their most common answers."""
    groups: dict[str, dict[str, tuple[Answer, Counts]]] = {}
    for row in rows:
        _, counts = groups.setdefault(row.question, {}).setdefault(row.when, (row, Counter()))
        counts[row.answer] += 1
    lines = [_tally(first, counts) for moments in groups.values() for first, counts in moments.values()]
    table = terminal.table(("question", "when", "answered", "missing", "answers"), lines[:_MOST_ROWS])
    more = f"\n... and {len(lines) - _MOST_ROWS:,} more, in the table `answers`" if len(lines) > _MOST_ROWS else ""
    return table + more


def _tally(first: Answer, counts: Counts) -> tuple[object, ...]:
    missing = counts.pop(None, 0)
    given = list(counts.elements())
    numbers = [answer for answer in given if isinstance(answer, int | float)]
    if not given:
        said = _shown(first)
    elif len(given) == 1:
        said = _cut(str(given[0]))
    elif len(numbers) == len(given):
        said = f"mean {fmean(numbers):.4g}"
    elif len(counts) <= _MOST_COUNTED:
        said = ", ".join(f"{_cut(str(answer), 30)}: {number:,}" for answer, number in counts.most_common())
    else:
        said = f"{len(counts):,} different"
    return first.question, first.when, len(given), missing, said


def _shown(row: Answer) -> str:
    return _cut(f"(missing: {row.reason})" if row.answer is None else str(row.answer))


def _cut(text: str, most_chars: int = _MOST_CHARS) -> str:
    return text if len(text) <= most_chars else text[: most_chars - 3] + "..."
