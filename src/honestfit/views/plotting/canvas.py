"""Drawings as matplotlib figures, and figures as bytes."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib import rc_context, rcParams
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from honestfit.views.plotting import style
from honestfit.views.plotting.drawing import PANEL_WIDTH, Drawing
from honestfit.views.plotting.lettering import find_fonts, no_maths
from honestfit.views.text import one_line, shorten, wrap

# Without dates or random ids, the same result gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}
FORMATS = tuple(_METADATA)
_LETTERS_PER_INCH = 9.4
_FILE_SETTINGS = ("svg.", "pdf.", "ps.", "savefig.dpi", "savefig.format")


@contextmanager
def default_style() -> Iterator[None]:
    """Set aside the user's matplotlib style, but keep their choices of how files are written."""
    kept = {str(key): rcParams[key] for key in rcParams if key.startswith(_FILE_SETTINGS)}
    with matplotlib.style.context(["default", kept]):
        yield


class NotebookFigure(Figure):
    """A figure that Jupyter can show although pyplot has never heard of it.

    Matplotlib makes ticks and finds fonts only as it draws, so drawing needs the default style too.
    """

    def draw(self, renderer: RendererBase) -> None:
        with default_style():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with default_style():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        return encode(self, "png", dpi=110)


@default_style()
def assemble(drawing: Drawing) -> Figure:
    """Return a figure with the panels two to a row, under the finding as its title."""
    count = len(drawing.panels)
    columns, rows = min(count, 2), math.ceil(count / 2)
    width = PANEL_WIDTH * (2.1 if count > 1 else 1.55)
    letters = int(width * _LETTERS_PER_INCH)
    title = wrap(shorten(one_line(drawing.finding), 2 * letters), letters)
    size = (width, rows * drawing.height + 0.2 + 0.22 * len(title))
    figure = NotebookFigure(figsize=size, layout="constrained", facecolor="white")
    FigureCanvasAgg(figure)
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.1)  # type: ignore[union-attr, call-arg]
    look = {"color": style.INK, "fontsize": 12, "weight": "bold"}
    figure.suptitle(no_maths("\n".join(title)), x=0.12 / width, ha="left", **look)
    grid = figure.add_gridspec(rows, columns)
    for index, panel in enumerate(drawing.panels):
        panel(figure.add_subplot(grid[index]))
    find_fonts(figure)
    return figure


def encode(figure: Figure, format: str, dpi: int = 200) -> bytes:
    """Return the contents of an image file."""
    stream = io.BytesIO()
    settings = {"svg.fonttype": "none", "svg.hashsalt": "honestfit"}
    with rc_context(settings), any_glyphs():  # type: ignore[arg-type]
        figure.savefig(stream, format=format, dpi=dpi, metadata=_METADATA[format])
    return stream.getvalue()


@contextmanager
def any_glyphs() -> Iterator[None]:
    """Silence warnings on missing glyphs, since SVG is drawn with the reader's fonts."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
