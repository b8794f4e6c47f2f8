"""Puts a report together. The page has no script and loads nothing, and its policy forbids both."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import jinja2
from attrs import frozen
from markupsafe import Markup

from nullspace.research.forks.diffs import Difference, diff
from nullspace.research.measures.built_in import Values
from nullspace.research.measures.taking import Measurer
from nullspace.research.study import Study
from nullspace_actors.units import dollars
from nullspace_actors.version import VERSION
from nullspace_console.rendering import labels, status, studies, terminal
from nullspace_console.reports import canvas, effects, methods, provenance, session_figures
from nullspace_console.reports.activity import SessionActivity
from nullspace_console.reports.columns import column_blocks
from nullspace_console.reports.study_figures import measures_to_draw, study_figures
from stores import StoredSession

_HERE = Path(__file__).parent
_STYLES = (canvas.CONSOLE_STYLES / "tokens.css", canvas.CONSOLE_STYLES / "base.css", _HERE / "report.css")
_FORKS_SHOWN = 3


@frozen(kw_only=True)
class ReportOptions:
    measures: Sequence[str]
    x: str | None
    sessions: Sequence[str]
    phrases: Sequence[str]
    lines: int


def render(measurer: Measurer, study: Study, options: ReportOptions) -> Iterator[str]:
    stored = measurer.reader.packed_sessions()
    forks = [each for each in stored if "parent" in each.labels]
    in_full = [measurer.reader.session(name) for name in options.sessions] or _default_sessions(stored, forks)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE), autoescape=True, undefined=jinja2.StrictUndefined, finalize=_inert
    )
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters.update(show=studies.show, estimate=studies.show_estimate, column_blocks=column_blocks)
    environment.filters.update(clip=labels.clip, count=terminal.count, clock=terminal.clock_time, dollars=dollars)
    environment.filters.update(legend=studies.quality_legend)
    environment.filters.update(status_line=status.status_line, session_quality=studies.describe_session_quality)
    return environment.get_template("report.html").generate(
        title=studies.name_of_study(measurer),
        warnings=studies.study_warnings(study),
        description=measurer.scenarios.whole(stored[0]).description,
        styles=Markup("\n".join(path.read_text("utf-8") for path in _STYLES)),
        study=study,
        methods=methods.describe_methods(measurer, study),
        results=_results(measurer, study, options),
        in_full=[_session(measurer, study, each, options) for each in in_full],
        summaries=chain(study.sessions, [measurer.reader.summary(each) for each in forks]),
        session_count=len(study.sessions) + len(forks),
        origin=provenance.trace(measurer, stored),
        version=VERSION,
    )


def _inert(value: object) -> object:
    return terminal.inert(value) if type(value) is str else value


def _default_sessions(stored: Sequence[StoredSession], forks: Sequence[StoredSession]) -> list[StoredSession]:
    """The latest forks with their parents, or else the first session."""
    names = {name for each in forks[-_FORKS_SHOWN:] for name in (each.name, each.labels["parent"])}
    return [each for each in stored if each.name in names] if names else list(stored[:1])


def _results(measurer: Measurer, study: Study, options: ReportOptions) -> dict[str, dict[str, Any]]:
    """The figures and the table of each section that has any. A single session has no means or contrasts."""
    kinds = ("answers", "means", "contrasts", "groups") if len(study.cells) > 1 else ("answers", "groups")
    sections: dict[str, dict[str, Any]] = {kind: {"figures": [], "table": None, "left_out": {}} for kind in kinds}
    for each in study_figures(measurer, study, options.measures, options.x):
        if each.kind in sections:
            svg = canvas.inline(each.draw, each.size, f"{each.measure}: {each.caption}")
            sections[each.kind]["figures"].append((each.measure, each.caption, svg))
            sections[each.kind]["left_out"] |= dict.fromkeys(each.left_out)
    drawn = measures_to_draw(study, options.measures)
    if "means" in sections:
        sections["means"]["table"] = studies.summary_rows(study, _first(drawn, studies.rank_measures(study)))
        if sections["contrasts"]["figures"]:
            sections["contrasts"]["table"] = studies.contrast_rows(study, drawn)
    if len(study.by_group) > 1:
        of_groups = _first(drawn, studies.rank_group_measures(study))
        sections["groups"]["table"] = studies.rows_by_group(study, of_groups, studies.summary_rows)
    return {kind: section for kind, section in sections.items() if any(section.values())}


def _first(drawn: Sequence[str], known: Sequence[str]) -> list[str]:
    """The known measures, with those that are drawn in front."""
    return list(dict.fromkeys([*(name for name in drawn if name in known), *known]))


def _session(measurer: Measurer, study: Study, stored: StoredSession, options: ReportOptions) -> dict[str, Any]:
    summary = measurer.reader.summary(stored)
    activity = SessionActivity(measurer.reader.log(stored), summary.t_ms, options.lines)
    shown, measured = session_figures.shown_members(activity), measurer.read(stored, with_entities=True)
    difference = diff(study.db, stored.name, phrases=options.phrases) if "parent" in stored.labels else None

    def figure(draw: Any, size: canvas.Size, title: str) -> Markup:
        return canvas.inline(partial(draw, activity=activity), size, f"{title} of {stored.name}")

    circle = session_figures.interactions_size(activity)
    return {
        "summary": summary,
        "activity": activity,
        "shown": shown,
        "labels": stored.labels,
        "measured": measured,
        "members": _members(measured.entities),
        "timeline": figure(session_figures.draw_timeline, (10.6, 0.9 + 0.2 * max(len(shown), 3)), "Timeline"),
        "interactions": summary.messages and figure(session_figures.draw_interactions, circle, "Interactions"),
        "spending": summary.spent and figure(session_figures.draw_spending, effects.SIZE, "Spending"),
        "difference": difference,
        "changes": difference and _changes(difference),
    }


def _members(entities: dict[str, Values]) -> tuple[list[str], list[list[object]]]:
    names = list(dict.fromkeys(key for values in entities.values() for key, v in values.items() if v is not None))
    return ["entity", *names], [[entity, *map(values.get, names)] for entity, values in entities.items()]


def _apart(*texts: str) -> list[str]:
    return list(map(labels.clip_apart(texts, 60).__getitem__, texts))


def _changes(difference: Difference) -> list[list[object]]:
    setup = [[key, *_apart(*map(labels.show_parameter, pair))] for key, pair in difference.setup.items()]
    return [*map(list, setup), *([name, *pair] for name, pair in difference.measures.items())]
