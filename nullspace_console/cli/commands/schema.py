import json

import click

from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.scenario.templates.schema import allow_templates
from nullspace_actors.validation.schema import schema_of


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of scenario files, for editors."""
    schema = allow_templates(schema_of(Scenario, written=True))
    schema["properties"]["$schema"] = {"type": "string"}
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Nullspace Actors scenario"}
    print(json.dumps(heading | schema, indent=2))
