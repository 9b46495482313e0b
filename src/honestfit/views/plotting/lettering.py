"""Users' text in figures: never mathematics, and in a font that has its letters."""

from collections.abc import Sequence
from functools import cache

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.text import Text

from honestfit.views.text import one_line, shorten, shorten_apart

_BUNDLED = "DejaVu Sans"


def literal(text: str, width: int) -> str:
    """Return a text that matplotlib shows as it stands, shortened to `width` letters."""
    return no_maths(shorten(one_line(text), width))


def literals(texts: Sequence[str], width: int) -> list[str]:
    """Do as `literal` does, for texts that must still be told apart once they are shortened."""
    return [no_maths(text) for text in shorten_apart([one_line(each) for each in texts], width)]


def no_maths(text: str) -> str:
    """Escape the dollar signs, between which matplotlib would read mathematics."""
    return text.replace("$", r"\$")


def find_fonts(owner: Axes | FigureBase) -> None:
    """Give other scripts an installed font, and spell out as escapes what no font can draw."""
    for ax in owner.findobj(Axes):
        for axis in (ax.xaxis, ax.yaxis):
            # Tick labels are rewritten from their formatter at every draw.
            labels = [label.get_text() for label in axis.get_ticklabels()]
            if (drawable := [_drawable(label) for label in labels]) != labels:
                axis.set_ticklabels(drawable)
    for text in owner.findobj(Text):
        text.set_text(_drawable(text.get_text()))
        families = {_family(letter) for letter in text.get_text() if not letter.isascii()}
        if families - {_BUNDLED}:
            text.set_fontfamily([_BUNDLED, *sorted(filter(None, families))])
            # Fallback fonts often have no bold face, and matplotlib would log that.
            text.set_fontweight("normal")


def _drawable(text: str) -> str:
    return "".join(c if c.isascii() or _family(c) else ascii(c)[1:-1] for c in text)


@cache
def _family(letter: str) -> str | None:
    return next((name for name in _families() if ord(letter) in _letters(name)), None)


@cache
def _families() -> list[str]:
    installed = {
        font.name
        for font in font_manager.fontManager.ttflist
        if font.style == "normal"
        and font.weight in (400, "normal")
        # These hold placeholder boxes, or pictures that matplotlib cannot scale.
        and not any(word in font.name for word in ("Last Resort", "LastResort", "Emoji"))
    }
    return [_BUNDLED, *sorted(installed, key=lambda name: ("Sans" not in name, name))]


@cache
def _letters(family: str) -> frozenset[int]:
    try:
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()
