"""Simulated errors against p/n."""

from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from honestfit.results.simulation import Measured, SimulationResult
from honestfit.views.plotting import style
from honestfit.views.plotting.drawing import Drawing
from honestfit.views.wording import simulation

_LOOKS = {
    "train_mse": (style.MUTED, "o"),
    "fixed_mse": (style.GREEN, "s"),
    "new_mse": (style.ORANGE, "o"),
    "bias2": (style.PURPLE, "^"),
    "variance": (style.BLUE, "v"),
}
_X_AS_DATA = ("data", "axes fraction")


def bias_variance(result: SimulationResult) -> Drawing:
    """Draw the error on new rows and its two parts against p, without and with ridge."""
    caption = (
        "Error on new rows is the noise (dashed) plus bias² plus variance. Bands are two Monte "
        "Carlo errors wide on each side, and the bias² of least squares is exact. Its variance is "
        "infinite at p = n, so the curves leave the chart there."
    )
    panels = [partial(_least_squares_panel, result), partial(_ridge_panel, result)]
    return Drawing(simulation.trade_off(result), caption, panels, height=4.0)


def _least_squares_panel(result: SimulationResult, ax: Axes) -> None:
    _draw_parts(result, "unshrunk", "Least squares", ax)
    best = result.best
    if best is not result.sizes[0]:
        ax.axvspan(ax.get_xlim()[0], best.p, color=style.WASH, linewidth=0, zorder=0)
        for words, side, shift in (("underfits", "right", -5), ("overfits", "left", 5)):
            ax.annotate(words, (best.p, 1), (shift, -12), _X_AS_DATA, ha=side, **style.NOTE)
        _mark("lowest error", (best.p, best.unshrunk.new_mse.value), 44, ax)
    if crossing := _crossing(result):
        _mark("bias² = variance", crossing, -30, ax)


def _ridge_panel(result: SimulationResult, ax: Axes) -> None:
    _draw_parts(result, "shrunk", "Ridge, tuned by leave-one-out", ax)


def _draw_parts(result: SimulationResult, fit: str, title: str, ax: Axes) -> None:
    """Draw the error and its two parts. A log axis of p gives the small models room."""
    p, top = [size.p for size in result.sizes], _top(result)
    ax.set(xscale="log", xlim=(0.85 * p[0], 1.15 * p[-1]), ylim=(-0.12 * top, top))
    handles: list[Artist] = []
    for name in ("new_mse", "bias2", "variance"):
        found, (colour, marker) = _along(result, fit, name), _LOOKS[name]
        values, errors = np.array([(each.value, 2 * each.se) for each in found]).T
        if fit == "unshrunk" and name != "bias2":
            unbounded = [result.is_unbounded(size) for size in result.sizes]
            values[unbounded], errors[unbounded] = 100 * top, np.nan
        look: style.Look = {"color": colour, "marker": marker, "markersize": 3.5, "linewidth": 1.6}
        handles += ax.plot(p, values, label=simulation.MEASURES[name], **look)
        ax.fill_between(p, values - errors, values + errors, color=colour, alpha=0.2, linewidth=0)
    style.frame(ax, title, "coefficients, p (log axis)", "mean squared error")
    ax.axhline(result.noise, **style.REFERENCE)
    ax.annotate("noise", (p[0], result.noise), (8, 3), **style.NOTE)
    style.mark_p_equals_n(ax, result.rows)
    style.log_ticks(ax.xaxis)
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    style.plain_ticks(ax.yaxis)
    style.legend(ax, handles, columns=3)


def _top(result: SimulationResult) -> float:
    """Return a height that shows the U, the end of the fall after p = n, and all of ridge."""
    first, last = (result.sizes[end].unshrunk.new_mse.value for end in (0, -1))
    return max(1.5 * first, 1.5 * last, *(1.1 * size.shrunk.new_mse.value for size in result.sizes))


def _crossing(result: SimulationResult) -> tuple[float, float] | None:
    """Return the point at which the drawn lines of bias² and variance meet."""
    after = result.crossing
    if after is None or after is result.sizes[0] or result.is_unbounded(after):
        return None
    pair = result.sizes[result.sizes.index(after) - 1], after
    excess = [size.unshrunk.variance.value - size.unshrunk.bias2.value for size in pair]
    log_p = np.interp(0, excess, np.log([size.p for size in pair]))
    height = np.interp(0, excess, [size.unshrunk.bias2.value for size in pair])
    return float(np.exp(log_p)), float(height)


def _mark(words: str, point: tuple[float, float], rise: float, ax: Axes) -> None:
    ax.plot(*point, "o", color=style.INK, markerfacecolor="none", markersize=10)
    line = {"arrowstyle": "-", "color": style.MUTED, "linewidth": 0.8, "shrinkB": 6}
    look: style.Look = style.NOTE | {"color": style.INK}
    ax.annotate(words, point, (0, rise), ha="center", arrowprops=line, **look)


def theory(result: SimulationResult) -> Drawing:
    """Draw the simulated errors beside their formulas, and R² as noise columns are added."""
    caption = (
        "Points are simulated, with bars of two Monte Carlo errors; lines are the formulas. "
        "Errors near p = n run off the top of the chart."
    )
    panels = [partial(_theory_panel, result), partial(_r2_panel, result)]
    return Drawing(simulation.theory(result).heading, caption, panels)


def _theory_panel(result: SimulationResult, ax: Axes) -> None:
    errors = [size.unshrunk.new_mse.value for size in result.sizes]
    top = 1.1 * min(max(errors), max(6 * result.noise, 2 * _top(result)))
    handles: list[Artist] = []
    for name in ("train_mse", "fixed_mse", "new_mse"):
        found, (colour, marker) = _along(result, "unshrunk", name), _LOOKS[name]
        values = [each.value if each.value < top else np.nan for each in found]
        bars = [2 * each.se for each in found]
        ax.errorbar(_ratios(result), values, bars, fmt=marker, color=colour, ms=4, elinewidth=1)
        expected = np.array([each.theory for each in found], float)
        label = simulation.MEASURES[name]
        ax.plot(_ratios(result), expected, color=colour, lw=1.2)
        handles.append(Line2D([], [], color=colour, marker=marker, ms=4, label=label))
    ax.set_ylim(-0.12 * top, top)
    style.plain_ticks(ax.yaxis)
    style.frame(
        ax, "Least squares beside theory", "coefficients per row, p/n", "mean squared error"
    )
    ax.axhline(result.noise, **style.REFERENCE)
    style.mark_p_equals_n(ax, 1)
    style.plain_ticks(ax.xaxis)
    style.legend(ax, handles, columns=3)


def _r2_panel(result: SimulationResult, ax: Axes) -> None:
    style.frame(ax, "Noise columns raise R² on own rows", "coefficients per row, p/n", "R²")
    values = [found.value for found in _along(result, "unshrunk", "train_r2")]
    ax.plot(_ratios(result), values, markersize=4, linewidth=1.6, **style.PARTS["train"])
    ax.axhline(1, **style.REFERENCE)
    start = (result.signals + 1) / result.rows
    if start < max(_ratios(result)):
        ax.axvspan(start, max(_ratios(result)), color=style.WASH, linewidth=0, zorder=0)
        words = "every column added here is noise"
        ax.annotate(words, (start, 0), (5, 6), _X_AS_DATA, **style.NOTE)
    ax.set_ylim(0, 1.06)
    style.plain_ticks(ax.xaxis, ax.yaxis)


def _ratios(result: SimulationResult) -> list[float]:
    return [size.p_over_n for size in result.sizes]


def _along(result: SimulationResult, fit: str, name: str) -> list[Measured]:
    return [getattr(size, fit)[name] for size in result.sizes]
