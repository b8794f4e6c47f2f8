"""Flags that several commands share."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from nullspace.plugins import load_plugins as load_plugins
from nullspace_actors.errors import BadInput

Decorated = Callable[..., Any]
PATH = click.Path(path_type=Path)

scenario_file = click.argument("file", type=PATH)
existing_store = click.option("--db", type=PATH, required=True, help="The store's file.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")


def _read_values(_context: object, _option: object, pairs: Sequence[str]) -> dict[str, Any]:
    from nullspace_actors.scenario.templates.assignments import parse_value, split_pairs

    return {key: parse_value(key, text) for key, text in split_pairs("--set", pairs).items()}


set_values = click.option(
    "--set",
    "values",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_read_values,
    help="Sets a parameter, or a key by its path, such as session.compute.",
)

_OPERATOR_FLAGS = [
    click.option("--plugin", "plugins", type=PATH, multiple=True, help="A Python file that registers your own code."),
    click.option(
        "--max-spend", metavar="AMOUNT", help="Switch paid models on, up to this in all: credits, or '$2.50'."
    ),
    click.option("--allow-web", is_flag=True, help="Let browse and search read the real web."),
    click.option("--search-url", metavar="URL", help="The SearXNG server that search uses."),
    click.option(
        "--allow-address", "allow_addresses", metavar="IP", multiple=True, help="A private address or range to allow."
    ),
    click.option("--model", metavar="PROVIDER/NAME", help="Run on this model, in place of scripts and minds."),
    click.option("--price", "prices", metavar="MODEL=IN/OUT", multiple=True, help="Dollars per million tokens."),
    click.option("--model-concurrency", type=click.IntRange(1, 10_000), help="Calls at once to each provider."),
    click.option("--model-timeout", "model_timeout_s", metavar="DURATION", help="How long one model call may take."),
    click.option("--tools", type=PATH, help="A JSON file of the MCP tools that residents may call."),
    click.option("--replay", type=PATH, metavar="DB", help="Answer every model call from this earlier run."),
]


def operator_settings(command: Decorated) -> Decorated:
    """Adds the operator's flags, and passes them to the command as one `settings` value."""

    @functools.wraps(command)
    def with_settings(**arguments: Any) -> Any:
        import attrs

        from nullspace.settings import Settings

        flags = {name: arguments.pop(name) for name in attrs.fields_dict(Settings) if name in arguments}
        flags["plugins"] = load_plugins(flags["plugins"])
        if flags["max_spend"] is not None and flags["max_spend"].startswith("."):
            raise BadInput("the shell may have taken the $ from --max-spend; quote the amount, as in '$2.50'")
        return command(settings=Settings(**flags), **arguments)

    for flag in reversed(_OPERATOR_FLAGS):
        with_settings = flag(with_settings)
    return with_settings
