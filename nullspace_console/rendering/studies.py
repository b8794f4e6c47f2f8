"""A study's measures and parameters as text, for the command line and for reports."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from attrs import asdict

from nullspace.research.measures.built_in import BUILT_IN
from nullspace.research.measures.contrasts import Contrast
from nullspace.research.measures.quality import Quality
from nullspace.research.measures.summary import Estimate, quality_columns
from nullspace.research.measures.taking import Measurer
from nullspace.research.study import GridPoint, Study
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.units import count, quote
from nullspace_console.rendering.labels import GridLabels, clip_apart, show_parameter
from stores import sessions
from stores import settings as stored_settings

Rows = tuple[list[str], list[list[object]]]
"""A header, and the rows under it."""

QUALITY_LEGEND = {
    "missing": "cells with no value",
    "unfinished": "cells that have not finished, which are in no mean",
    "short": "cells that ended early through dormancy, suspension or a stop",
    "rejected": "the share of turns that were rejected",
    "missed": "the share of moves that were not made",
    "unanswered": "the share of answers that are missing",
}
_MOST_NAMED = 5
_MOST_FAULTS = 10
_USUAL = ("turns", "messages", "silence", "reply_delay", "survival", "spent")


def show(value: Any) -> str:
    """A measure to three figures or so, or a parameter."""
    if type(value) in (int, float):
        return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"
    return show_parameter(value)


def show_estimate(estimate: Estimate) -> str:
    return show(_without_noise(estimate.mean, estimate)) + _show_interval(estimate)


def show_contrast(contrast: Contrast) -> str:
    difference = _without_noise(contrast.difference, contrast)
    return ("+" if (difference or 0) > 0 else "") + show(difference) + _show_interval(contrast)


def _without_noise(value: float | None, result: Estimate | Contrast) -> float | None:
    """Zero, for what rounding has left of values that cancel."""
    if value is None or result.low is None or result.high is None:
        return value
    return 0 if abs(value) < 1e-12 * (result.high - result.low) else value


def _show_interval(result: Estimate | Contrast) -> str:
    if result.low is None or result.high is None or math.isclose(result.low, result.high, abs_tol=1e-14):
        return ""
    return f" [{show(result.low)}, {show(result.high)}]"


def show_quality(value: float) -> str:
    """A count, or a share as a percentage that never rounds to 0% or 100%."""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.0%}" if value in (0, 1) or 0.01 <= value <= 0.99 else "<1%" if value < 0.01 else ">99%"


def describe_quality(columns: Mapping[str, Any]) -> str:
    """Those of a summary's columns of quality that are not zero, as in "2 short, 40% rejected"."""
    return ", ".join(f"{show_quality(columns[key])} {key}" for key in QUALITY_LEGEND if columns.get(key))


def describe_mean_quality(point: GridPoint, measure: str) -> str:
    """What one mean should be read with; empty if there is nothing."""
    estimate = point.estimate_of(measure)
    lacking = {"missing": estimate.missing - estimate.unfinished, "unanswered": missing_answers([point], measure)}
    return describe_quality(asdict(estimate, recurse=False) | lacking)


def study_warnings(study: Study) -> list[str]:
    """What a reader should know before trusting any of its figures."""
    warnings = [f"Mixed code: {change}" for change in study.code_changes]
    if study.deleted_cells:
        warnings.append(f"No figure counts the {count(study.deleted_cells, 'cell')} deleted from this sweep.")
    for names, trouble in (
        ([cell.session for cell in study.cells if not cell.finished], "did not finish, and no mean counts them"),
        (list(dict.fromkeys(each.session for each in study.unmet)), "did not meet the scenario's expectations"),
        (list(study.none_executed), "had turns, and executed none"),
        (list(study.none_narrated), "had a narrator that never gave a valid reply"),
        (list(dict.fromkeys(name for name, _ in study.blocked_by_errors)), "had a resident blocked by an error"),
    ):
        if names:
            listed = ", ".join(names[:_MOST_NAMED]) + (", ..." if len(names) > _MOST_NAMED else "")
            warnings.append(f"{count(len(names), 'session')} {trouble}: {listed}")
    faults = [f"In {count(cells, 'session')}, {fault}" for fault, cells in study.faults.items()]
    if len(faults) > _MOST_FAULTS:
        faults[_MOST_FAULTS:] = [f"Measures failed in {count(len(faults) - _MOST_FAULTS, 'more way')}."]
    return warnings + faults


def name_of_study(measurer: Measurer) -> str:
    db = measurer.reader.db
    if sweep := stored_settings.get(db, "sweep"):
        return str(sweep["name"])
    return measurer.scenarios.whole(sessions.first(db)).name_without_case if sessions.count(db) else measurer.db.stem


def describe_session_quality(quality: Quality | None) -> str:
    """What one session's measures should be read with; empty if there is nothing."""
    if quality is None:
        return ""
    notes = (
        (quality.short, "it ended early through dormancy, suspension or a stop"),
        (quality.rejected, f"{show_quality(quality.rejected)} of its turns were rejected"),
        (quality.missed, f"{show_quality(quality.missed)} of its moves were missed"),
    )
    return "; ".join(note for applies, note in notes if applies)


def quality_legend(header: Sequence[str]) -> str:
    """Explains the columns of quality in a header that `summary_rows` gave."""
    return "; ".join(f"{key}: {QUALITY_LEGEND[key]}" for key in header if key in QUALITY_LEGEND)


def rank_measures(study: Study) -> list[str]:
    """The measures that have a value, the likeliest to matter first: phrases, answers, then those that vary."""
    finished = [cell.measures for cell in study.cells if cell.finished]
    values = {
        name: tuple(each.get(name) for each in finished) for name in dict.fromkeys(e.measure for e in study.summary)
    }
    chances = {each.measure for each in study.summary if each.interval == "wilson"}
    names = [name for name in values if set(values[name]) - {None}]
    names.sort(key=lambda name: _USUAL.index(name) if name in _USUAL else len(_USUAL))
    first_with = {values[name]: name for name in reversed(names)}

    def rank(name: str) -> tuple[bool, ...]:
        adds_nothing = len(set(values[name])) < 2 or (name in BUILT_IN and first_with[values[name]] != name)
        is_a_phrase = name.startswith(("spread:", "reach:"))
        question, _, suffix = name.partition(":")
        is_an_answer = f"{question}:missing" in values
        is_main = is_an_answer and suffix in ("correct", "change", "")
        kind = suffix == "missing", not is_a_phrase, not is_main, not is_an_answer
        return *kind, adds_nothing, name in BUILT_IN, name not in chances

    return sorted(names, key=rank)


def main_measures(study: Study) -> list[str]:
    """Where questions were asked, their measures are the study's result. Otherwise all are, in order of rank."""
    ranked = rank_measures(study)
    answers = [name for name in ranked if f"{name.partition(':')[0]}:missing" in ranked and ":missing" not in name]
    return answers or ranked


def check_measures(parts: Iterable[Study], wanted: Sequence[str]) -> None:
    known = dict.fromkeys(each.measure for study in parts for each in study.summary)
    for name in wanted:
        if name not in known:
            raise BadInput(f"unknown measure {quote(name)}; {suggest(name, known)}")


def summary_rows(study: Study, measures: Sequence[str]) -> Rows:
    """A header, and a row for each point. A column of quality is there if it is not zero at some point.

    `n` is the most cells that any of these measures rests on. One that rests on fewer gives its own.
    """
    labels, points, rows = GridLabels(study), study.by_point(), []
    qualities = [quality_columns(point.cells) for point in points]
    noted = [key for key in QUALITY_LEGEND if any(quality.get(key) for quality in qualities)]
    # In a worker's store, parameters need not tell the rows apart.
    has_names = len({labels.point(point.cells[0].parameters, labels.varied) for point in points}) < len(points)
    for point, quality in zip(points, qualities, strict=True):
        by_name = {each.measure: each for each in point.estimates if each.measure in measures}
        values = [labels.value(key, point.cells[0].parameters.get(key)) for key in labels.varied]
        values += [_name_of_point(point)] if has_names else []
        most = max((each.n for each in by_name.values()), default=0)
        means = [
            _show_with_notes(by_name[name], most, missing_answers([point], name)) if name in by_name else ""
            for name in measures
        ]
        rows.append([*values, most, *(show_quality(quality[key]) for key in noted), *means])
    return [*labels.varied, *(["session"] if has_names else []), "n", *noted, *measures], rows


def _name_of_point(point: GridPoint) -> str:
    first, *others = point.cells
    return f"{first.session} and {len(others):,} more" if others else first.session


def contrast_rows(study: Study, measures: Sequence[str]) -> Rows:
    """A header, and a row for each comparison. A column of quality is there if it is not zero in some row."""
    contrasts, labels, rows = study.contrasts_of(measures), GridLabels(study, 24), []
    noted = [key for key in QUALITY_LEGEND if any(getattr(each, key, 0) for each in contrasts)]
    for start in range(0, len(contrasts), max(len(measures), 1)):
        row = contrasts[start : start + len(measures)]
        most = max(each.n for each in row)
        shown = [show_contrast(each) + (f" (n={each.n:,})" if 0 < each.n < most else "") for each in row]
        quality = [show_quality(getattr(row[0], key)) for key in noted]
        rows.append([labels.contrast(row[0]), most, *quality, *shown])
    return ["contrast", "n", *noted, *measures], rows


def rows_by_group(study: Study, measures: Sequence[str], rows_of: Callable[[Study, Sequence[str]], Rows]) -> Rows:
    """The rows that `summary_rows` or `contrast_rows` gives for each group, after a column for the group."""
    tables = {group: rows_of(part, measures) for group, part in study.by_group.items()}
    header = next(iter(tables.values()))[0]
    names = clip_apart(tables)
    return ["group", *header], [[names[group], *row] for group, (_, rows) in tables.items() for row in rows]


def rank_group_measures(study: Study) -> list[str]:
    """The measures that some group has, in the order of `rank_measures`."""
    found = dict.fromkeys(name for part in study.by_group.values() for name in rank_measures(part))
    return list(dict.fromkeys([*(name for name in rank_measures(study) if name in found), *found]))


def missing_answers(points: Iterable[GridPoint], measure: str) -> float:
    """The share of answers that are missing at these points, if the measure comes from a question."""
    name = f"{measure.partition(':')[0]}:missing"
    shares = [each.mean or 0 for point in points for each in point.estimates if each.measure == name != measure]
    return sum(shares) / max(len(shares), 1)


def _show_with_notes(estimate: Estimate, n_of_row: int, unanswered: float) -> str:
    """It names the finished cells that have no value. The unfinished ones have a column."""
    lacking = estimate.missing - estimate.unfinished
    notes = [f"n={estimate.n:,}"] if estimate.n < n_of_row else []
    notes += [f"{lacking:,} missing"] if lacking else []
    notes += [f"{show_quality(unanswered)} unanswered"] if unanswered else []
    return f"{show_estimate(estimate)} ({', '.join(notes)})".lstrip() if notes else show_estimate(estimate)
