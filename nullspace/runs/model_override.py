"""A scenario with one model in every part, in place of its scripts and minds."""

import logging
import os
import re
from typing import Any, get_args

import attrs

from nullspace.runs.estimate import dearest_calls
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
_REMARK = "Every amount but the turn cost is multiplied by"
_BRIEFS = {"entities": "directive", "residents": "role"}


def recast(scenario: Scenario, settings: Settings) -> Scenario:
    """The expectations go too, as they describe what the scripts do."""
    assert settings.model is not None
    name = str(ModelName.parse(settings.model))
    members = {
        key: [
            written if getattr(member, "remote", False) else _on_model(written, name, brief, scenario.description)
            for member, written in zip(getattr(scenario, key), _as_list(scenario.written[key]), strict=True)
        ]
        for key, brief in _BRIEFS.items()
        if getattr(scenario, key)
    }
    recast = read_scenario(scenario.written | members | {"expect": [], "descendants": []}, scenario.document)
    return recast if any(scenario.models()) else _made_affordable(recast, settings)


def _on_model(member: dict[str, Any], name: str, brief: str, description: str) -> dict[str, Any]:
    options = member["model"] if isinstance(member.get("model"), dict) else {}
    kept = {key: value for key, value in member.items() if key not in _REPLACED}
    return {brief: description[: limits.TEXT_CHARS], **kept, "model": {**options, "name": name}}


def _made_affordable(scenario: Scenario, settings: Settings) -> Scenario:
    """Amounts that were written for scripts can be too small for a single call. Their proportions are kept."""
    factor = _recorded_factor(settings.replay) if settings.replay else _factor(scenario, settings)
    if factor == 1:
        return scenario
    remark = f"{_REMARK} {factor:,}"
    log.warning("note: the scenario's own amounts cannot pay for a call of %s. %s", settings.model, remark)
    written = _scaled(scenario, scenario.written, factor) | {"description": f"{scenario.description} {remark}".strip()}
    return read_scenario(written, scenario.document)


def _factor(scenario: Scenario, settings: Settings) -> int:
    """The power of ten at which an account pays for at least as many turns as it did with scripts."""
    dearest = max(dearest_calls(scenario, settings), default=0)
    accounts = [scenario.session.compute, *(entity.compute for entity in scenario.entities)]
    if min(filter(None, accounts), default=dearest) >= dearest:
        return 1
    return int(10 ** len(str(dearest // max(1, scenario.session.turn_cost))))


def _recorded_factor(recording: str | os.PathLike[str]) -> int:
    """A replay has no prices, so it reads the factor where the recorded scenario states it."""
    with open_reader(recording) as reader:
        packed = [sessions.scenario(reader.db, stored.scenario_id) for stored in reader.sessions()[:1]]
    stated = re.search(rf"{_REMARK} ([\d,]{{1,20}})$", unpack_scenario(packed[0]).description) if packed else None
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
