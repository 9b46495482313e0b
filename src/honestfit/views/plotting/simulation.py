"""Simulated errors against p/n."""

from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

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


def bias_variance(result: SimulationResult) -> Drawing:
    caption = (
        "Error on new rows is the noise (dashed) plus bias² plus variance. Both panels have the "
        "same log axis; values too small for it are drawn at a hundredth of the noise."
    )
    panels = [partial(_parts_panel, result, fit) for fit in ("unshrunk", "shrunk")]
    return Drawing(simulation.shrinkage(result).heading, caption, panels)


def _parts_panel(result: SimulationResult, fit: str, ax: Axes) -> None:
    title = "Least squares" if fit == "unshrunk" else "Ridge, tuned by leave-one-out"
    unit, top = _unit(result), max(size.unshrunk.new_mse.value for size in result.sizes)
    ax.set(yscale="log", ylim=(unit / 500, 1.6 * max(top, unit)))
    handles: list[Artist] = []
    for name in ("new_mse", "bias2", "variance"):
        values = [max(found.value, unit / 100) for found in _along(result, fit, name)]
        colour, marker = _LOOKS[name]
        look: style.Look = {"color": colour, "marker": marker, "markersize": 4, "linewidth": 1.6}
        handles += ax.plot(_ratios(result), values, label=simulation.MEASURES[name], **look)
    style.log_ticks(ax.yaxis)
    _finish(result, title, handles, ax)


def theory(result: SimulationResult) -> Drawing:
    caption = (
        "Points are simulated, with bars of two Monte Carlo errors; lines are the formulas. "
        "Errors near p = n run off the top of the chart."
    )
    panels = [partial(_theory_panel, result), partial(_r2_panel, result)]
    return Drawing(simulation.theory(result).heading, caption, panels)


def _theory_panel(result: SimulationResult, ax: Axes) -> None:
    errors = [size.unshrunk.new_mse.value for size in result.sizes]
    top = 1.1 * min(max(errors), max(6 * _unit(result), 1.2 * errors[0]))
    handles: list[Artist] = []
    for name in ("train_mse", "fixed_mse", "new_mse"):
        found, (colour, marker) = _along(result, "unshrunk", name), _LOOKS[name]
        values = [each.value if each.value < top else np.nan for each in found]
        bars = [2 * each.se for each in found]
        ax.errorbar(_ratios(result), values, bars, fmt=marker, color=colour, ms=4, elinewidth=1)
        ax.plot(
            _ratios(result), np.array([each.theory for each in found], float), color=colour, lw=1.2
        )
        handles.append(
            Line2D([], [], color=colour, marker=marker, ms=4, label=simulation.MEASURES[name])
        )
    ax.set_ylim(-0.12 * top, top)
    style.plain_ticks(ax.yaxis)
    _finish(result, "Least squares beside theory", handles, ax)


def _r2_panel(result: SimulationResult, ax: Axes) -> None:
    style.frame(ax, "Noise columns raise R² on own rows", "coefficients per row, p/n", "R²")
    values = [found.value for found in _along(result, "unshrunk", "train_r2")]
    ax.plot(_ratios(result), values, markersize=4, linewidth=1.6, **style.PARTS["train"])
    ax.axhline(1, **style.REFERENCE)
    start = (result.signals + 1) / result.rows
    if start < max(_ratios(result)):
        ax.axvspan(start, max(_ratios(result)), color=style.WASH, linewidth=0, zorder=0)
        words = "every column added here is noise"
        ax.annotate(words, (start, 0), (5, 6), ("data", "axes fraction"), **style.NOTE)
    ax.set_ylim(0, 1.06)
    style.plain_ticks(ax.xaxis, ax.yaxis)


def _finish(result: SimulationResult, title: str, handles: list[Artist], ax: Axes) -> None:
    style.frame(ax, title, "coefficients per row, p/n", "mean squared error")
    ax.axhline(result.noise, **style.REFERENCE)
    if max(_ratios(result)) >= 1:
        style.mark_p_equals_n(ax, 1)
    style.plain_ticks(ax.xaxis)
    style.legend(ax, handles, columns=3)


def _unit(result: SimulationResult) -> float:
    return result.noise or 1.0


def _ratios(result: SimulationResult) -> list[float]:
    return [size.p_over_n for size in result.sizes]


def _along(result: SimulationResult, fit: str, name: str) -> list[Measured]:
    return [simulation.measure(getattr(size, fit), name) for size in result.sizes]
