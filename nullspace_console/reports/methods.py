"""A paragraph that says how a study was run, for a paper's methods. It states only what the store recorded."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs
import orjson

from nullspace.research.measures.model_use import use_by_model
from nullspace.research.measures.taking import Measurer
from nullspace.research.study import Study
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.scenario.questions import JUDGE_CONTEXT_BYTES
from nullspace_console.rendering.labels import GridLabels, clip, show_parameter
from nullspace_console.rendering.studies import show_quality
from nullspace_console.rendering.terminal import count
from stores import PackedRows, StoredSession
from stores import settings as stored_settings
from stores.answers import count_missing, read_questions
from stores.calls.attempts import answer_dates, read_attempts

_MOST_LISTED = 8
_USES = {"turn": "turns", "decision": "residents' decisions", "question": "questions", "judge": "judging"}
_TEMPLATES = ("system", "prompt")


def describe_methods(measurer: Measurer, study: Study) -> str:
    names = {cell.session for cell in study.cells}
    stored = PackedRows(each for each in measurer.reader.each_session() if each.name in names)
    sentences = [_design(measurer, study), *_models(measurer, stored), *_quality(measurer, study, stored)]
    if len(study.cells) > 1:
        clustered = ", clustered by case" if len(study.cases) > 1 else ""
        sentences.append(f"Intervals are 95% confidence intervals{clustered}, not adjusted for multiple comparisons.")
    return " ".join(sentences)


def _design(measurer: Measurer, study: Study) -> str:
    version, points = stored_settings.get(measurer.reader.db, "version"), study.by_point()
    factors = [count(len(study.cases), "case")] if study.cases else []
    labels = GridLabels(study)
    for key in labels.varied:
        values = dict.fromkeys(labels.value(key, point.cells[0].parameters.get(key)) for point in points)
        factors.append(f"{count(len(values), 'value')} of {key} ({_listed(values)})")
    if replicates := max(cell.replicate or 0 for cell in study.cells):
        factors.append(count(replicates, "replicate"))
    design = f": {' by '.join(factors)}" if factors else ""
    pairing = ", paired so that the conditions shared their randomness" if study.paired else ""
    seeds = _listed(str(seed) for seed in sorted({each.seed for each in study.sessions}))
    runtime = f"Nullspace Actors {version}" if version else "Nullspace Actors"
    ran = count(len(study.cells) + study.deleted_cells, "session")
    return f"We ran {ran} in {runtime}, from seed {seeds}{design}{pairing}."


def _models(measurer: Measurer, stored: Sequence[StoredSession]) -> Iterator[str]:
    uses = use_by_model(attempt for session in stored for attempt in read_attempts(measurer.reader, session))
    dates = {date for session in stored for date in answer_dates(measurer.reader.db, session.id)}
    if not uses:
        yield "No language model was called."
        return
    options = _options(measurer, stored)
    for model, use in uses.items():
        served = f"served as {_listed(use.served_by)}" if use.served_by else "whose server named no model"
        failed = f", of which {use.failed:,} failed" if use.failed else ""
        stated = f", with {'; or '.join(options[model])}" if model in options else ""
        purposes = _listed(_USES.get(purpose, f"a {purpose}") for purpose in use.purposes)
        yield f"{model}, {served}, was used for {purposes} ({count(use.calls, 'call')}{failed}){stated}."
        if use.differences:
            yield f"Its requests were adapted to the server: {_listed(sorted(use.differences))}."
    if not dates:
        yield "The dates of the calls were not recorded."
    else:
        span = f"on {min(dates)}" if len(dates) == 1 else f"from {min(dates)} to {max(dates)}"
        yield f"The replies were given {span} (UTC)."


def _options(measurer: Measurer, stored: Sequence[StoredSession]) -> dict[str, dict[str, None]]:
    """By model, each set of options that it was given. The judges include those that were asked afterwards."""
    specs = dict.fromkeys(spec for session in stored for spec in measurer.scenarios.outline(session).models)
    stated = [attrs.asdict(spec, filter=lambda field, value: value != field.default) for spec in specs]
    panels = {each.judge_options for session in stored for each in read_questions(measurer.reader.db, session.id)}
    stated += [judge for panel in sorted(panels) for judge in orjson.loads(panel) if "name" in judge]
    options: dict[str, dict[str, None]] = {}
    for each in stated:
        if each.keys() <= attrs.fields_dict(ModelSpec).keys():
            options.setdefault(str(ModelSpec(name=each["name"]).model), {})[_describe_options(each)] = None
    return options


def _describe_options(stated: dict[str, Any]) -> str:
    parts = [
        f"its own {key} template" if key in _TEMPLATES else f"{key}={clip(show_parameter(value), 80)}"
        for key, value in stated.items()
        if key != "name" and (key, value) != ("context_bytes", JUDGE_CONTEXT_BYTES)
    ]
    return f"{', '.join(parts)} and otherwise default options" if parts else "default options"


def _quality(measurer: Measurer, study: Study, stored: Sequence[StoredSession]) -> Iterator[str]:
    each = [cell.quality for cell in study.cells]
    finished, short = sum(cell.finished for cell in study.cells), sum(one.short for one in each)
    if study.deleted_cells:
        yield f"We deleted {count(study.deleted_cells, 'session')} afterwards, leaving {len(each):,}."
    if finished < len(each):
        yield f"{count(len(each) - finished, 'session')} had not finished and counted in no mean, leaving {finished:,}."
    if short:
        yield f"{count(short, 'session')} ended early through dormancy or suspension."
    missing, asked = count_missing(measurer.reader.db, [session.id for session in stored])
    shares = [
        (sum(one.rejected_turns for one in each), sum(one.turns for one in each), "turn", "rejected"),
        (sum(one.missed_moves for one in each), sum(one.moves for one in each), "move", "missed"),
        (missing, asked, "answer", "missing"),
    ]
    has_decisions = sum(one.turns for one in each) > study.turns
    for part, whole, noun, what in shares:
        if whole:
            amount = f"{part:,} ({show_quality(part / whole)})" if part else "none"
            things = f"{whole:,} turns and residents' decisions" if noun == "turn" and has_decisions else None
            yield f"Of {things or count(whole, noun)}, {amount} {'was' if part < 2 else 'were'} {what}."


def _listed(items: Iterable[str]) -> str:
    words = list(items)
    if len(words) > _MOST_LISTED:
        words[_MOST_LISTED - 1 :] = [f"{len(words) - _MOST_LISTED + 1:,} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
