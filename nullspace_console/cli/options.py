"""Flags that several commands share."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs
import click

from nullspace.plugins import load_plugins
from nullspace.settings import Settings
from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.templates.assignments import parse_value, split_pairs

Decorated = Callable[..., Any]
PATH = click.Path(path_type=Path)

scenario_file = click.argument("file", type=PATH)
existing_store = click.option("--db", type=PATH, required=True, help="The store's file.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print only one JSON object on standard output.")
limit = click.option("--limit", type=click.IntRange(1), metavar="N", help="Take only the first N of the cases.")
by_group = click.option("--by", type=click.Choice(["group"]), help="Split the measures by the entities' groups.")
phrases = click.option("--phrase", "phrases", multiple=True, help="Also measure how far this phrase has spread.")


def together(*flags: Callable[[Decorated], Decorated]) -> Callable[[Decorated], Decorated]:
    """Several flags as one decorator."""
    return lambda command: functools.reduce(lambda inner, flag: flag(inner), reversed(flags), command)


def plugins(registered: str) -> Callable[[Decorated], Decorated]:
    """The flag `--plugin`, which loads its files before the command runs."""
    return click.option(
        "--plugin",
        type=PATH,
        multiple=True,
        expose_value=False,
        callback=lambda _context, _option, paths: load_plugins(paths),
        help=f"A Python file that registers {registered}.",
    )


def _read_values(context: click.Context, option: click.Parameter, pairs: Sequence[str]) -> dict[str, Any]:
    context.meta[f"typed {option.name}"] = pairs  # for the command that goes on after a halt
    return {key: parse_value(key, text) for key, text in split_pairs("--set", pairs).items()}


set_values = click.option(
    "--set",
    "values",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_read_values,
    help="Sets a parameter, or a key by its path, such as session.compute.",
)

server_flags = together(
    click.option("--port", type=click.IntRange(0, 65_535), help="The default is 8765; 0 takes any free one."),
    click.option("--host", "address", default="127.0.0.1", show_default=True, help="The address to listen on."),
    click.option("--allow-host", "names", metavar="NAME", multiple=True, help="Another name that it is reached by."),
    click.option(
        "--max-streams", type=click.IntRange(1), help="How many streams may be open at once. The default is 2,048."
    ),
    click.option(
        "--log-level",
        type=click.Choice(["debug", "info", "warning", "error"]),
        default="info",
        help="`debug` adds a line for each request.",
    ),
)

_operator_flags = together(
    click.option("--plugin", "plugins", type=PATH, multiple=True, help="A Python file that registers your own code."),
    click.option("--accept-changed-code", is_flag=True, help="Go on with a store although your code has changed."),
    click.option(
        "--max-spend", metavar="AMOUNT", help="Switch paid models on, up to this in all: credits, or '$2.50'."
    ),
    click.option("--allow-web", is_flag=True, help="Let browse and search read the real web."),
    click.option("--allow-download", is_flag=True, help="Let `recall: embeddings` fetch its model, once."),
    click.option("--search-url", metavar="URL", help="The SearXNG server that search uses."),
    click.option(
        "--allow-address", "allow_addresses", metavar="IP", multiple=True, help="A private address or range to allow."
    ),
    click.option("--model", metavar="PROVIDER/NAME", help="Run on this model, in place of scripts and minds."),
    click.option("--temperature", type=float, help="For --model."),
    click.option("--effort", metavar="LEVEL", help="For --model: how hard it thinks, such as low or high."),
    click.option("--max-output-tokens", type=int, help="For --model: its longest reply, with any reasoning."),
    click.option("--price", "prices", metavar="MODEL=IN/OUT", multiple=True, help="Dollars per million tokens."),
    click.option("--model-concurrency", type=click.IntRange(1, 10_000), help="The most calls at once to a provider."),
    click.option("--model-timeout", "model_timeout_s", metavar="DURATION", help="How long one model call may take."),
    click.option("--tools", type=PATH, help="A JSON file of the MCP tools that residents may call."),
    click.option("--replay", type=PATH, metavar="DB", help="Answer every model call from this earlier run."),
    click.option("--trace", is_flag=True, help="Send an OpenTelemetry span for each turn and call."),
    click.option("--trace-text", is_flag=True, help="For --trace: put prompts and replies in the spans."),
)


def operator_settings(command: Decorated) -> Decorated:
    """Adds the operator's flags, and passes them to the command as one `settings` value."""

    @functools.wraps(command)
    def with_settings(**arguments: Any) -> Any:
        flags = {name: arguments.pop(name) for name in attrs.fields_dict(Settings) if name in arguments}
        flags["plugins"] = load_plugins(flags["plugins"])
        if flags["max_spend"] is not None and flags["max_spend"].startswith("."):
            raise BadInput("the shell may have taken the $ from --max-spend; quote the amount, as in '$2.50'")
        return command(settings=Settings(**flags), **arguments)

    return _operator_flags(with_settings)
