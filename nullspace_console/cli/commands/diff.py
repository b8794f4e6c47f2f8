import json
from pathlib import Path

import attrs
import click

from nullspace.research.forks.diffs import diff
from nullspace_console.cli import options, study_output


@click.command("diff")
@options.existing_store
@click.argument("first", required=False)
@click.argument("second", required=False)
@click.option("--other-db", type=options.PATH, help="The store of the second session, if it is another.")
@options.phrases
@options.plugins("measures of your own")
@options.as_json
def command(
    db: Path, first: str | None, second: str | None, other_db: Path | None, phrases: tuple[str, ...], as_json: bool
) -> None:
    """Show where two sessions part and how their outcomes differ. A fork alone is compared with its parent."""
    difference = diff(db, first, second, other_db=other_db, phrases=phrases)
    if as_json:
        print(json.dumps(attrs.asdict(difference)), flush=True)
    else:
        study_output.print_difference(difference)
