"""Matplotlib in the console's colours. A figure in a page follows its light or dark theme."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nullspace_console.rendering.labels import clip, clip_apart
from nullspace_console.rendering.terminal import one_line
from nullspace_console.reports.fitting import fit

Draw = Callable[[Axes], None]
Size = tuple[float, float]

CONSOLE_STYLES = Path(__file__).parents[1] / "page" / "css"
COLOURS: dict[str, str] = dict(
    re.findall(r"--([\w-]+): light-dark\((#\w{6}),", (CONSOLE_STYLES / "tokens.css").read_text("utf-8"))
)
SERIES = [colour for name, colour in COLOURS.items() if name.startswith("series-")]
FIGURE_FORMS = {"pdf": "CreationDate", "png": "Software", "svg": "Date"}
"""Each with the metadata that is left out, so that the same figure is the same file."""

_TOKENS = {colour: name for name, colour in reversed(COLOURS.items())}
_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "text.usetex": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.facecolor": "none",
    "axes.edgecolor": COLOURS["line-strong"],
    "grid.color": COLOURS["line"],
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.labelcolor"), COLOURS["text"]),
    **dict.fromkeys(("xtick.color", "ytick.color"), COLOURS["text-muted"]),
}


def label(text: str, most_chars: int = 28) -> str:
    """Text fit for a label. A leading _ gets a space in front, or Matplotlib would hide it from a legend."""
    return re.sub("^_", " _", clip(one_line(text), most_chars))


def labels(texts: Iterable[str], most_chars: int) -> dict[str, str]:
    """The label of each text, no two of them alike."""
    lines = {text: label(text, len(one_line(text))) for text in texts}
    clipped = clip_apart(lines.values(), most_chars)
    return {text: clipped[line] for text, line in lines.items()}


def inline(draw: Draw, size: Size, description: str) -> Markup:
    out = io.StringIO()
    with _drawn(draw, size, description) as figure:
        figure.savefig(
            out, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    svg = out.getvalue()
    svg = re.sub(r"<(?:g|path|use|text|rect)\b[^>]*>", _themed, svg[svg.index("<svg ") + len("<svg ") :])
    return Markup('<svg role="img" aria-label="{}" ').format(description) + Markup(svg)  # Matplotlib escapes its text


def save(draw: Draw, size: Size, out: BinaryIO, form: str) -> None:
    with _drawn(draw, size, form) as figure:
        figure.savefig(out, format=form, dpi=300, metadata={FIGURE_FORMS[form]: None})


def figure(draw: Draw, size: Size) -> Figure:
    """A figure for the user to keep. A notebook displays it, whether or not pyplot is in use."""
    with _drawn(draw, size, "figure") as drawn:
        drawn.draw_without_rendering()  # makes the ticks while the style holds

    def as_png() -> bytes:
        drawn.savefig(out := io.BytesIO(), format="png")
        return out.getvalue()

    vars(drawn)["_repr_png_"] = as_png
    return drawn


def _themed(tag: re.Match[str]) -> str:
    themed = re.sub(r"#\w{6}\b", lambda hue: f"var(--{_TOKENS[hue[0]]})" if hue[0] in _TOKENS else hue[0], tag[0])
    return re.sub(r"'DejaVu Sans'[^;\"]*", "var(--font)", themed)


@contextmanager
def _drawn(draw: Draw, size: Size, salt: str) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": salt}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # a browser has it
        figure = Figure(size, layout="constrained")
        draw(axes := figure.add_subplot())
        fit(figure, axes)
        yield figure
