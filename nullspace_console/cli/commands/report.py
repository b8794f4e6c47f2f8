from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nullspace.extras import require_extra
from nullspace.research.measures.taking import Measurer
from nullspace.research.study import assemble
from nullspace_actors.errors import BadInput
from nullspace_console.cli import options
from nullspace_console.cli.outputs import replacing
from nullspace_console.rendering import studies, terminal
from stores import open_reader

if TYPE_CHECKING:
    from nullspace_console.reports.study_figures import StudyFigure


@click.command("report")
@options.existing_store
@click.option("--out", "-o", type=options.PATH, help="The HTML file. The default is the store's path, with .html.")
@click.option("--measure", "measures", multiple=True, help="A measure to draw. The default is the first six.")
@click.option("--x", metavar="PARAMETER", help="The x axis. The default is the parameter with most values.")
@click.option("--figure", type=options.PATH, help="Also save the first figure, as .pdf, .png or .svg.")
@click.option("--kind", type=click.Choice(["answers", "means", "contrasts", "groups"]), help="Of the figure to save.")
@click.option("--session", "sessions", multiple=True, help="A session to show in full. The default is the first.")
@click.option("--lines", type=click.IntRange(0), default=10_000, show_default=True, help="Of each transcript.")
@options.phrases
@options.plugins("measures of your own")
def command(db: Path, out: Path | None, figure: Path | None, kind: str | None, **flags: Any) -> None:
    """Write one self-contained HTML file about a run or a sweep."""
    require_extra("report", "a report", "matplotlib", "jinja2")
    from nullspace_console.reports.page import ReportOptions, render
    from nullspace_console.reports.study_figures import study_figures

    if kind and not figure:
        raise BadInput("--kind chooses the figure that --figure saves; give that a file")
    chosen = ReportOptions(**flags)
    with open_reader(db) as reader:
        measurer = Measurer(reader, db.absolute(), chosen.phrases)
        study = assemble(measurer, packed=True)
        if not study.cells:
            raise BadInput(f"{db} holds no session")
        studies.check_measures([study, *study.by_group.values()], chosen.measures)
        page = render(measurer, study, chosen)
        if figure:
            figures = study_figures(measurer, study, chosen.measures, chosen.x)
            _save_figure(figure, figures, kind or ("means" if chosen.measures or chosen.x else None))
        out = out or db.with_suffix(".html")
        with replacing(out) as file:
            file.writelines(part.encode() for part in page)
    terminal.say(f"Wrote {out}")


def _save_figure(path: Path, figures: Iterator["StudyFigure"], kind: str | None) -> None:
    from nullspace_console.reports import canvas
    from nullspace_console.reports.study_figures import first_of_kind

    if (form := path.suffix.lower().removeprefix(".")) not in canvas.FIGURE_FORMS:
        raise BadInput(f"a figure is a .pdf, .png or .svg file, which {path} is not")
    first = first_of_kind(figures, kind)
    with replacing(path) as file:
        canvas.save(first.draw, first.size, file, form)
    terminal.say(f"Wrote {path}")
