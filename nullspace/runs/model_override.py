"""A scenario with one model in every part, in place of its scripts and minds."""

import os
import re
from typing import Any, get_args

import attrs

from nullspace.settings import Settings
from nullspace_actors import limits
from nullspace_actors.scenario.loading import read_scenario, unpack_scenario
from nullspace_actors.scenario.model_names import ModelName
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.scenario.questions import KeylessJudge, is_keyless
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.scenario.templates.assignments import assign
from nullspace_actors.units import Credits
from nullspace_actors.validation import key_of
from stores import open_reader, sessions

_REPLACED = ("script", "repeat", "mind", "runtime", "answers")
_AIM_KEYS = {"entities": "directive", "residents": "role"}


def override_model(scenario: Scenario, settings: Settings) -> Scenario:
    """Puts every member on `settings.model`. The expectations are dropped, as they describe what the scripts do."""
    assert settings.model is not None
    model = {"name": str(ModelName.parse(settings.model)), **settings.model_options}
    members = {
        key: [
            written if getattr(member, "remote", False) else _on_model(written, model, aim_key, scenario.description)
            for member, written in zip(getattr(scenario, key), _as_list(scenario.written[key]), strict=True)
        ]
        for key, aim_key in _AIM_KEYS.items()
        if getattr(scenario, key)
    }
    written: dict[str, Any] = scenario.written | members | {"expect": [], "descendants": []}
    if scenario.needs_narrator:
        written["narrator"] = _narrator_on(written.get("narrator"), model)
    for key, judges in judges_on_model(scenario, settings).items():
        written = assign(Scenario, written, key, judges)
    changed = read_scenario(written, scenario.document)
    return changed if any(scenario.models()) else _with_operator_paying(changed, settings)


def judges_on_model(scenario: Scenario, settings: Settings) -> dict[str, object]:
    """By key path, each panel with `settings.model` in place of its scripts and minds.

    A judge that is a model already stays, since it is the instrument by which models are compared.
    """
    model = {"name": str(ModelName.parse(settings.model or "")), **settings.model_options}
    panels: dict[str, object] = {}
    for question, written in zip(scenario.questions, _as_list(scenario.written.get("questions", ())), strict=False):
        if any(isinstance(judge, KeylessJudge) for judge in question.judges):
            kept = [judge for judge in _as_list(written["judge"]) if not is_keyless(judge)]
            has_model = any(judge.name == model["name"] for judge in question.judges if isinstance(judge, ModelSpec))
            panels[f"questions.{question.name}.judge"] = kept if has_model else [model, *kept]
    return panels


def _narrator_on(written: object, model: dict[str, object]) -> dict[str, object]:
    kept = {key: value for key, value in model.items() if key not in ("system", "prompt", "reasoning")}
    return (written if isinstance(written, dict) else {}) | kept


def _on_model(member: dict[str, Any], model: dict[str, object], aim_key: str, description: str) -> dict[str, Any]:
    options = member["model"] if isinstance(member.get("model"), dict) else {}
    kept = {key: value for key, value in member.items() if key not in _REPLACED}
    return {aim_key: description[: limits.TEXT_CHARS], **kept, "model": options | model}


def _with_operator_paying(scenario: Scenario, settings: Settings) -> Scenario:
    """Amounts that were written for scripts keep their meaning, because the operator pays for the tokens."""
    recorded = _first_scenario(settings.replay) if settings.replay else None
    if recorded and not recorded.session.operator_pays_tokens:
        return _as_format_1_ran_it(scenario, recorded)
    return read_scenario(assign(Scenario, scenario.written, "session.operator_pays_tokens", True), scenario.document)


def _first_scenario(recording: str | os.PathLike[str]) -> Scenario | None:
    with open_reader(recording) as reader:
        stored = reader.sessions()
        return unpack_scenario(sessions.scenario(reader.db, stored[0].scenario_id)) if stored else None


def _as_format_1_ran_it(scenario: Scenario, recorded: Scenario) -> Scenario:
    """In a recording of format 1 the session paid, from amounts multiplied by a factor that its description states."""
    stated = re.search(r"Every amount but the turn cost is multiplied by ([\d,]{1,20})$", recorded.description)
    if stated is None:
        return scenario
    written = _scaled(scenario, scenario.written, int(stated[1].replace(",", "")))
    return read_scenario(written | {"description": recorded.description}, scenario.document)


def _scaled(value: Any, written: Any, factor: int) -> Any:
    """What was written, with each amount of money in it replaced, beside the value that was read from it."""
    if isinstance(value, tuple) and value:
        return [_scaled(*pair, factor) for pair in zip(value, _as_list(written), strict=True)]
    if not attrs.has(type(value)) or not (isinstance(written, dict) or hasattr(value, "shorthand")):
        return written
    changed = dict(written) if isinstance(written, dict) else {key_of(value.shorthand): written}
    for field in attrs.fields(type(value)):
        key, part = key_of(field.name), getattr(value, field.name)
        if key in changed and part is not None and key != "turn_cost":
            is_money = Credits in (field.type, *get_args(field.type))
            changed[key] = min(part * factor, limits.CREDITS) if is_money else _scaled(part, changed[key], factor)
    return changed


def _as_list(written: Any) -> list[Any]:
    return list(written) if isinstance(written, list | tuple) else [written]
