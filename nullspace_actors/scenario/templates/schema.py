"""What an editor should accept beyond plain scenario data."""

from typing import Any

from nullspace_actors.scenario.templates.populations import Population
from nullspace_actors.validation.schema import Schema, schema_of

_PLACEHOLDER = {"type": "string", "pattern": r"\$"}


def allow_templates(scenario: Schema) -> Schema:
    entity = scenario["properties"]["entities"]["items"]
    entity["properties"] |= schema_of(Population, written=True)["properties"]
    entity["anyOf"] = [{"required": entity.pop("required")}, {"required": ["personas"]}]
    _allow_placeholders(scenario)
    return scenario


def _allow_placeholders(schema: Any) -> None:
    if isinstance(schema, list):
        for member in schema:
            _allow_placeholders(member)
    elif isinstance(schema, dict):
        _allow_placeholders([schema.get("items"), schema.get("anyOf")])
        for key, each in schema.get("properties", {}).items():
            _allow_placeholders(each)
            if "const" not in each and ("string" not in each.get("type", ()) or "enum" in each):
                description = {"description": each.pop("description")} if "description" in each else {}
                schema["properties"][key] = {"anyOf": [each, _PLACEHOLDER], **description}
