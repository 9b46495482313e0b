"""Panels as inline SVG, one picture each, so that the page can rearrange them."""

import re
from typing import NamedTuple

from markupsafe import Markup, escape
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from honestfit.views.plotting.canvas import any_glyphs, encode
from honestfit.views.plotting.drawing import PANEL_WIDTH, Drawing, Panel
from honestfit.views.text import one_line

POINTS_PER_INCH = 72
# Matplotlib escapes angle brackets in text, so these patterns only ever meet its own tags.
_TAG = re.compile(r"<[^>]+>")
_ID = re.compile(r'(\bid="|href="#|url\(#)')
_DECIMALS = re.compile(r'((?:="| )-?\d+\.\d\d)\d+')


class Picture(NamedTuple):
    """A figure on the page: the SVG of each panel, and one caption."""

    caption: str
    panels: list[Markup]


def picture(name: str, drawing: Drawing) -> Picture:
    """Draw every panel of a figure. `name` must be unique on the page."""
    panels = [
        as_svg(draw(panel, drawing.height), f"{name}{index}", drawing.finding)
        for index, panel in enumerate(drawing.panels)
    ]
    return Picture(drawing.caption, panels)


def draw(panel: Panel, height: float) -> Axes:
    """Draw one panel on a figure of its own, and fix its layout."""
    figure = Figure(figsize=(PANEL_WIDTH, height), dpi=POINTS_PER_INCH)
    FigureCanvasSVG(figure)
    ax = figure.add_subplot()
    panel(ax)
    # A figure that owns its layout engine is drawn twice whenever it is saved.
    with any_glyphs():
        ConstrainedLayoutEngine().execute(figure)
    return ax


def as_svg(ax: Axes, name: str, description: str) -> Markup:
    """Return a panel's SVG, with `name` before every id so that ids are unique on the page."""
    assert isinstance(ax.figure, Figure)
    text = encode(ax.figure, "svg").decode()
    drawn = text[text.index('<g id="figure_1">') :]
    drawn = _TAG.sub(lambda tag: _DECIMALS.sub(r"\1", _ID.sub(rf"\1{name}-", tag.group())), drawn)
    width, height = ax.figure.get_size_inches() * POINTS_PER_INCH
    label = escape(one_line(f"{ax.get_title('left')}. {description}".lstrip(". ")))
    opening = f'<svg viewBox="0 0 {width:g} {height:g}" role="img" aria-label="{label}">'
    return Markup(opening + re.sub(r">\s+<", "><", drawn))
