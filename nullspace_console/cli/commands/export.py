import io
import sys
from contextlib import nullcontext
from pathlib import Path

import click

from nullspace.extras import require_extra
from nullspace.research.tables import open_table
from nullspace_actors.errors import BadInput
from nullspace_console.cli import options
from nullspace_console.cli.exporting import WRITERS
from nullspace_console.cli.outputs import replacing

_FORMS = [*WRITERS, "parquet"]


@click.command("export")
@options.existing_store
@click.option("--table", required=True, help="turns, messages, memories, ledger, calls, measures, summary, ...")
@click.option("--format", "form", type=click.Choice(_FORMS), help="The default is the suffix of --out, or else jsonl.")
@click.option("--session", help="Only this session.")
@click.option("--out", "-o", type=options.PATH, help="Write to this file.")
@options.by_group
@options.phrases
@options.plugins("measures of your own")
def command(
    db: Path,
    table: str,
    form: str | None,
    session: str | None,
    out: Path | None,
    by: str | None,
    phrases: tuple[str, ...],
) -> None:
    """Write a table's rows to standard output, in order. Times are seconds from the session's start."""
    suffix = out.suffix.lower().removeprefix(".") if out else ""
    form = form or (suffix if suffix in _FORMS else "jsonl")
    if form == "parquet":
        require_extra("data", "Parquet", "pyarrow")
        if out is None and sys.stdout.isatty():
            raise BadInput("Parquet is not text; give a file with --out")
    with (
        open_table(db, table, session=session, phrases=phrases, by=by) as tidy,
        replacing(out) if out else nullcontext(sys.stdout.buffer) as file,
    ):
        if form == "parquet":
            from nullspace_console.cli.parquet import write_parquet

            write_parquet(file, tidy)
        else:
            text = io.TextIOWrapper(file, "utf-8", newline="")
            WRITERS[form](text, list(tidy.columns), tidy.rows)
            text.detach()
        file.flush()
