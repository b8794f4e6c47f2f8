import shlex
from pathlib import Path

import click

from nullspace.shipped import shipped_scenarios
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote
from nullspace_console.cli import options
from nullspace_console.rendering import terminal


@click.command("new")
@click.argument("name", default="starter")
@click.argument("file", type=options.PATH, required=False)
@click.option("--list", "listing", is_flag=True, help="List the shipped scenarios.")
def command(name: str, file: Path | None, listing: bool) -> None:
    """Write a starter scenario, or the shipped one called NAME, to FILE.

    FILE defaults to NAME.yaml. `nullspace new mine.yaml` writes the starter to mine.yaml.
    """
    shipped = shipped_scenarios()
    if listing:
        rows = [(each, path.read_text("utf-8").partition("\n")[0].removeprefix("# ")) for each, path in shipped.items()]
        return terminal.say(terminal.table(("name", "what it shows"), rows))
    if file is None and name.endswith((".yaml", ".yml")):
        name, file = "starter", Path(name)
    if name not in shipped:
        advice = f"For a starter of that name: nullspace new {shlex.quote(name + '.yaml')}"
        raise BadInput(f"no shipped scenario is called {quote(name)}; {suggest(name, shipped)}\n{advice}")
    file = file or Path(f"{name}.yaml")
    try:
        with file.open("xb") as out:
            out.write(shipped[name].read_bytes())
    except OSError as error:
        raise BadInput(f"cannot write {file}: {error.strerror}") from None
    terminal.say(f"Wrote {file}. Run it with: nullspace run {shlex.quote(str(file))}")
