from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from nullspace.extras import require_extra
from nullspace.research.measures.taking import Measurer
from nullspace.research.study import Study, assemble
from nullspace_actors.errors import BadInput
from nullspace_console.cli import options
from nullspace_console.cli.outputs import replacing
from nullspace_console.rendering import studies, terminal
from stores import open_reader


@click.command("report")
@options.existing_store
@click.option("--out", "-o", type=options.PATH, help="The HTML file. The default is the store's path, with .html.")
@click.option("--measure", "measures", multiple=True, help="A measure to draw. The default is the first six.")
@click.option("--x", metavar="PARAMETER", help="The x axis. The default is the parameter with most values.")
@click.option("--figure", type=options.PATH, help="Also save the first measure's figure, as .pdf, .png or .svg.")
@click.option("--session", "sessions", multiple=True, help="A session to show in full. The default is the first.")
@click.option("--lines", type=click.IntRange(0), default=10_000, show_default=True, help="Of each transcript.")
@options.phrases
@options.plugins("measures of your own")
def command(db: Path, out: Path | None, figure: Path | None, **flags: Any) -> None:
    """Write one self-contained HTML file about a run or a sweep."""
    require_extra("report", "a report", "matplotlib", "jinja2")
    from nullspace_console.reports.page import ReportOptions, render

    chosen = ReportOptions(**flags)
    with open_reader(db) as reader:
        measurer = Measurer(reader, db.absolute(), chosen.phrases)
        study = assemble(measurer)
        if not study.cells:
            raise BadInput(f"{db} holds no session")
        studies.check_measures([study], chosen.measures)
        page = render(measurer, study, chosen)
        if figure:
            _save_figure(figure, study, chosen.measures or studies.rank_measures(study), chosen.x)
        out = out or db.with_suffix(".html")
        with replacing(out) as file:
            file.writelines(part.encode() for part in page)
    terminal.say(f"Wrote {out}")


def _save_figure(path: Path, study: Study, measures: Sequence[str], x: str | None) -> None:
    from nullspace_console.reports import canvas, effects

    if (form := path.suffix.lower().removeprefix(".")) not in canvas.FIGURE_FORMS:
        raise BadInput(f"a figure is a .pdf, .png or .svg file, which {path} is not")
    if not measures:
        raise BadInput("no session has finished, so there is nothing to draw")
    with replacing(path) as file:
        canvas.save(partial(effects.Layout(study, x).draw, measure=measures[0]), effects.SIZE, file, form)
    terminal.say(f"Wrote {path}")
