"""Where a store's scenarios came from: the file, the flags and the data files. A report's recipe is made of these."""

from pathlib import Path
from typing import Any

import yaml

from nullspace.settings import Settings
from nullspace_actors.scenario.loading import is_as_in_its_file
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.scenario.spelling import spell_data, spell_value
from nullspace_actors.scenario.templates.template import Template


def describe_origin(template: Template, flags: list[str], limit: int | None, settings: Settings) -> dict[str, Any]:
    """Call it once the template has been filled in, since only then has it read its data files."""
    pairs = [("--set", f"{key}={spell_value(value)}") for key, value in template.chosen.items()]
    pairs += [(f"--{key.replace('_', '-')}", str(value)) for key, value in settings.model_options.items()]
    pairs += [(flag, str(value)) for flag, value in (("--model", settings.model), ("--limit", limit)) if value]
    words = [*flags, *(word for pair in pairs for word in pair)]
    return {"source": _source(template), "flags": words, "files": template.files.checksums}


def origin_of_cases(
    scenario: Scenario, seed: int | None, limit: int | None, settings: Settings
) -> dict[str, Any] | None:
    """None for a run of one scenario, since the store holds that whole."""
    if scenario.template is None or not scenario.template.has_many_cases:
        return None
    return describe_origin(scenario.template, [] if seed is None else ["--seed", str(seed)], limit, settings)


def _source(template: Template) -> tuple[str, str] | None:
    """A file's name and text. One is made for a scenario that was built or amended in Python."""
    if template.document and is_as_in_its_file(template):
        return Path(template.document.source).name, template.document.text
    try:
        return "scenario.yaml", spell_data(template.data)
    except yaml.YAMLError:
        return None
