"""A scenario with one model in every part, in place of its scripts and minds."""

import logging
import os
import re
from typing import Any, get_args

import attrs

from nullspace.runs.estimate import worst_case_calls
from nullspace.settings import Settings
from nullspace_actors import limits
from nullspace_actors.scenario.loading import read_scenario, unpack_scenario
from nullspace_actors.scenario.model_names import ModelName
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.units import Credits
from nullspace_actors.validation import key_of
from stores import open_reader, sessions

log = logging.getLogger("nullspace")

_REPLACED = ("script", "repeat", "mind", "runtime")
_AIM_KEYS = {"entities": "directive", "residents": "role"}


def override_model(scenario: Scenario, settings: Settings) -> Scenario:
    """Puts every member on `settings.model`. The expectations are dropped, as they describe what the scripts do."""
    assert settings.model is not None
    name = str(ModelName.parse(settings.model))
    members = {
        key: [
            written if getattr(member, "remote", False) else _on_model(written, name, aim_key, scenario.description)
            for member, written in zip(getattr(scenario, key), _as_list(scenario.written[key]), strict=True)
        ]
        for key, aim_key in _AIM_KEYS.items()
        if getattr(scenario, key)
    }
    changed = read_scenario(scenario.written | members | {"expect": [], "descendants": []}, scenario.document)
    return changed if any(scenario.models()) else _made_affordable(changed, settings)


def _on_model(member: dict[str, Any], name: str, aim_key: str, description: str) -> dict[str, Any]:
    options = member["model"] if isinstance(member.get("model"), dict) else {}
    kept = {key: value for key, value in member.items() if key not in _REPLACED}
    return {aim_key: description[: limits.TEXT_CHARS], **kept, "model": {**options, "name": name}}


def _made_affordable(scenario: Scenario, settings: Settings) -> Scenario:
    """Multiplies amounts that were written for scripts, if they cannot pay for a single call."""
    factor = _format_1_scale_factor(settings.replay) if settings.replay else _scale_factor(scenario, settings)
    if factor == 1:
        return scenario
    remark = f"Every amount but the turn cost is multiplied by {factor:,}"
    log.warning("note: the scenario's own amounts cannot pay for a call of %s. %s", settings.model, remark)
    written = _scaled(scenario, scenario.written, factor) | {"description": f"{scenario.description} {remark}".strip()}
    return read_scenario(written, scenario.document)


def _scale_factor(scenario: Scenario, settings: Settings) -> int:
    """The power of ten at which an account pays for at least as many turns as it did with scripts."""
    costliest = max(worst_case_calls(scenario, settings), default=0)
    accounts = [scenario.session.compute, *(entity.compute for entity in scenario.entities)]
    if min(filter(None, accounts), default=costliest) >= costliest:
        return 1
    return int(10 ** len(str(costliest // max(1, scenario.session.turn_cost))))


def _format_1_scale_factor(recording: str | os.PathLike[str]) -> int:
    """Reads the factor from the end of the recorded scenario's description, the only place where format 1 has it."""
    with open_reader(recording) as reader:
        packed = [sessions.scenario(reader.db, stored.scenario_id) for stored in reader.sessions()[:1]]
    description = unpack_scenario(packed[0]).description if packed else ""
    stated = re.search(r"Every amount but the turn cost is multiplied by ([\d,]{1,20})$", description)
    return int(stated[1].replace(",", "")) if stated else 1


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
