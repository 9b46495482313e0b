"""The look of every panel. It is set on the axes, so no global setting is touched."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from rich.cells import cell_len

from honestfit.views.plotting.lettering import literal, literals, no_maths
from honestfit.views.text import one_line, shorten_apart

Look = dict[str, Any]  # keywords for matplotlib

INK, MUTED, RULE, WASH = "#1c2430", "#5b6573", "#e3e6ea", "#f4f5f7"
# Okabe and Ito's colours, which most colour-blind readers can tell apart. Shapes differ too.
BLUE, ORANGE, GREEN, PURPLE, AMBER, SKY = (
    "#0072b2", "#d55e00", "#009e73", "#b8578d", "#e69f00", "#56b4e9",
)  # fmt: skip
SERIES = tuple(zip((BLUE, ORANGE, GREEN, PURPLE, AMBER, SKY), "os^Dvp", strict=True))
FONT_SIZE = 9.5
_NAME = 25  # letters on a line of a row's name
_LEGEND_WIDTH = 44  # in letters; long names get fewer columns
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

PARTS: dict[str, Look] = {
    "train": {"color": MUTED, "marker": "o", "markerfacecolor": "white"},
    "loo": {"color": ORANGE, "marker": "o"},
    "test": {"color": PURPLE, "marker": "s"},
    "ridge": {"color": BLUE, "marker": "D", "markersize": 4.5},
}
REFERENCE: Look = {"color": MUTED, "linewidth": 0.9, "linestyle": (0, (4, 3))}
NOTE: Look = {"color": MUTED, "fontsize": FONT_SIZE - 1, "textcoords": "offset points"}


def frame(ax: Axes, title: str = "", x: str = "", y: str = "", grid: str = "y") -> None:
    """Give a panel its title, its axis labels, and grid lines along the axes named in `grid`."""
    for side, spine in ax.spines.items():
        spine.set(visible=side == "bottom", color=MUTED, linewidth=0.8)
    ax.tick_params(colors=MUTED, labelcolor=INK, labelsize=FONT_SIZE - 0.5, length=0, pad=5)
    ax.set_axisbelow(True)
    for name, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
        if name in grid:
            axis.grid(color=RULE, linewidth=0.8)
    ax.set_xlabel(literal(x, 56), color=MUTED, fontsize=FONT_SIZE)
    ax.set_ylabel(literal(y, 36), color=MUTED, fontsize=FONT_SIZE)
    _title(ax, literal(title, 40), pad=8)


def _title(ax: Axes, text: str, pad: float) -> None:
    # A stated height spares matplotlib a slow search for one.
    ax.set_title(text, loc="left", color=INK, fontsize=FONT_SIZE + 0.5, weight="bold", pad=pad, y=1)


def legend(ax: Axes, handles: Sequence[Artist], columns: int = 2) -> None:
    """Put a key between the title and the plot, where it can hide no point."""
    names = [str(handle.get_label()) for handle in handles]
    longest = max([1, *map(len, names)])
    columns = max(1, min(columns, _LEGEND_WIDTH // longest))
    # The space keeps matplotlib from skipping a name that starts with an underscore.
    labels = [" " + name for name in literals(names, _LEGEND_WIDTH // columns)]
    ax.legend(
        handles, labels, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False,
        fontsize=FONT_SIZE - 1, labelcolor=INK, borderaxespad=0.4, borderpad=0, handlelength=1.6,
        handletextpad=0.2, columnspacing=1.0, labelspacing=0.35,
    )  # fmt: skip
    _title(ax, ax.get_title("left"), pad=10 + 12 * math.ceil(len(handles) / columns))


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label the lines at heights 0, 1, 2 and so on, from the top."""
    shown = [
        _on_two_lines(name) for name in shorten_apart(list(map(one_line, names)), 2 * _NAME - 4)
    ]
    ax.set_yticks(range(len(names)), list(map(no_maths, shown)), linespacing=1.05)
    ax.set_ylim(len(names) - 0.4, -0.6)


def _on_two_lines(name: str) -> str:
    """Break a long name after the space or colon nearest its middle, or else at its middle."""
    if cell_len(name) <= _NAME:
        return name
    breaks = [index + 1 for index, sign in enumerate(name) if sign in " :_"]
    fitting = [at for at in breaks if max(at, len(name) - at) <= _NAME + 1] or [len(name) // 2]
    at = min(fitting, key=lambda each: abs(each - len(name) / 2))
    return f"{name[:at].rstrip()}\n{name[at:]}"


def tick_label(value: float, _position: object = None) -> str:
    """Write a number plainly, or with an exponent if it is very large or very small."""
    if value and not 1e-4 <= abs(value) < 1e7:
        mantissa, power = f"{value:.9e}".split("e")
        text = f"{float(mantissa):.10g}e{int(power)}"
    else:
        # Four digits go without a comma, since they may be a year.
        text = f"{value:z,.10g}" if abs(value) >= 1e4 else f"{value:z.10g}"
    return text.replace("-", "−")


def _power_label(value: float, _position: object = None) -> str:
    return "10" + str(round(math.log10(value))).translate(_RAISED)


def plain_ticks(*axes: Axis, most: int = 5) -> None:
    """Give each axis a few round ticks, with no shared offset or multiplier."""
    for axis in axes:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(tick_label))


def log_ticks(axis: Axis) -> None:
    """Label a log axis with ordinary numbers. Call it once the data are drawn."""
    low, high = sorted(axis.get_view_interval())
    plain_ticks(axis)
    if high / low > 4:
        within = (1.0, 2.0, 5.0) if high / low < 100 else (1.0,)
        axis.set_major_locator(LogLocator(subs=within, numticks=6))
    if high / low > 1e6 and isinstance(axis, XAxis):  # side by side, long labels would touch
        axis.set_major_formatter(FuncFormatter(_power_label))
    axis.set_minor_locator(NullLocator())


def mark_p_equals_n(ax: Axes, x: float) -> None:
    """Draw and name the line at which there are as many coefficients as rows."""
    ax.axvline(x, color=MUTED, linewidth=0.9, linestyle=":")
    ax.annotate("p = n", (x, 0), (3, 5), ("data", "axes fraction"), **NOTE)
