"""The simple slopes of a formula's products, as lines with 95% bands."""

from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from honestfit.results.formulas import FormulaFit, Moderation
from honestfit.results.ladder import LadderResult
from honestfit.views.plotting import style
from honestfit.views.plotting.drawing import Drawing
from honestfit.views.wording import formulas, names

_MOST_PANELS = 4
_LEVEL_SPREAD = 0.5  # the share of a level's row over which its points are spread


def slopes(result: LadderResult) -> Drawing | None:
    """Draw the products of the last formula that has any."""
    for fit in reversed(result.formulas):
        if shown := [each for each in fit.moderation if each.lines][:_MOST_PANELS]:
            panels = [partial(_panel, _predicted(result, fit), each) for each in shown]
            caption = (
                f"Predictions of {fit.formula}, with 95% bands from its {fit.errors} errors. "
                "Other columns are at their means. A moderator that is a number is shown at its "
                "mean and one standard deviation to each side."
            )
            return Drawing(formulas.moderation(shown[0]), caption, panels)
    return None


def _predicted(result: LadderResult, fit: FormulaFit) -> str:
    if fit.family == "binomial":
        return f"probability of {formulas.event(result)}"
    return f"predicted {names.target(result.run)}"


def _panel(predicted: str, found: Moderation, ax: Axes) -> None:
    levels = next(iter(found.lines.values())).at
    if isinstance(levels, tuple):
        style.frame(ax, found.product, predicted, grid="x")
        handles = _points(found, ax)
        style.name_rows(ax, levels)
        style.plain_ticks(ax.xaxis, most=4)
    else:
        style.frame(ax, found.product, found.column, predicted)
        handles = _bands(found, ax)
        style.plain_ticks(ax.xaxis, ax.yaxis)
        if found.is_date:
            days = np.linspace(levels[0], levels[-1], 3).round()
            ax.set_xticks(days, [str(np.datetime64(int(day), "D")) for day in days])
    style.legend(ax, handles, columns=3)


def _bands(found: Moderation, ax: Axes) -> list[Artist]:
    handles: list[Artist] = []
    for (label, line), (colour, marker) in zip(found.lines.items(), style.SERIES, strict=False):
        ax.fill_between(line.at, line.low, line.high, color=colour, alpha=0.15, linewidth=0)
        look: style.Look = {"color": colour, "marker": marker, "markevery": [0, -1]}
        handles += ax.plot(line.at, line.predicted, label=label, markersize=5, **look)
    return handles


def _points(found: Moderation, ax: Axes) -> list[Artist]:
    handles: list[Artist] = []
    series = list(zip(found.lines.items(), style.SERIES, strict=False))
    for place, ((label, line), (colour, marker)) in enumerate(series):
        heights = np.arange(len(line.at)) + _LEVEL_SPREAD * ((place + 0.5) / len(series) - 0.5)
        ax.hlines(heights, line.low, line.high, color=colour, linewidth=1.6)
        handles += ax.plot(line.predicted, heights, marker, color=colour, label=label)
    return handles
