"""Answers as numbers, by moment and group. The console and the report both draw these."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from nullspace.research.measures.answers import choice_suffix
from nullspace_actors.tables.answers import Answer, AskedQuestion

Score = Callable[[Answer], float]
Split = dict[tuple[str, str | None], list[Answer]]
"""One session's answers to one question, by moment and group."""


def split_answers(rows: Sequence[Answer], groups: Mapping[str, Sequence[str]]) -> Split:
    """Judges, and entities that are in no group, are under None."""
    joined: dict[str, list[str | None]] = {}
    for name, members in groups.items():
        for member in members:
            joined.setdefault(member, []).append(name)
    split: Split = {}
    for row in rows:
        for group in joined.get(row.respondent, [None]):
            split.setdefault((row.when, group), []).append(row)
    return split


def mean_score(rows: Sequence[Answer], score: Score) -> float | None:
    """Of the answers that are not missing. One stays as it is, so that a yes or no is summarized as a chance."""
    scores = [score(row) for row in rows if row.answer is not None]
    return fmean(scores) if len(scores) > 1 else next(iter(scores), None)


def scores_of(name: str, versions: Sequence[AskedQuestion]) -> dict[str, Score]:
    """By measure, what makes a number of an answer: the answer itself, or whether it is right or is some choice."""
    choices = list(dict.fromkeys(choice for each in versions for choice in each.choices))
    is_numeric = not any(isinstance(choice, str) for choice in choices)
    right_answers = {each.correct for each in versions}
    # A mean says little where each case has a right number of its own.
    if None not in right_answers and (not is_numeric or len(right_answers) > 1):
        return {f"{name}:correct": lambda row: int(bool(row.correct))}
    if is_numeric:
        return {name: lambda row: float(row.answer or 0)}
    shown = choices[:1] if len(choices) == 2 else choices
    return {name + choice_suffix(choice): _is_choice(choice) for choice in shown}


def _is_choice(choice: object) -> Score:
    return lambda row: int(row.answer == choice)
