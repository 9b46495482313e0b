"""One row's prediction, as steps from the base value."""

from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import Any

import narwhals
import numpy as np
from matplotlib.axes import Axes

from honestfit.errors import InputError
from honestfit.views import numbers
from honestfit.views.plotting import style
from honestfit.views.plotting.drawing import Drawing, list_height
from honestfit.views.text import shorten

_MOST_STEPS = 10


def contributions(model: Any, row: Any) -> Drawing:
    """Draw a waterfall of the row's Shapley values, largest first, with the smallest summed."""
    frame = model.explain(row)
    if frame.height != 1:
        raise InputError(f"The figure shows one row, but {frame.height:,} were given. Pick one.")
    base, *values, prediction = frame.row(0)
    own_values = _values_by_name(row)
    ranked = sorted(zip(frame.columns[1:-1], values, strict=True), key=lambda step: -abs(step[1]))
    steps = [(_label(name, own_values), value) for name, value in ranked]
    if len(steps) > _MOST_STEPS:
        steps, rest = steps[: _MOST_STEPS - 1], steps[_MOST_STEPS - 1 :]
        steps.append((f"{len(rest):,} others", sum(value for _, value in rest)))
    finding = f"{ranked[0][0]} moves this prediction most"
    caption = "The base is the mean prediction for made-up rows that resemble the training rows."
    panel = partial(_waterfall, base, steps, prediction)
    return Drawing(finding, caption, [panel], list_height(len(steps) + 2))


def _values_by_name(row: Any) -> Mapping[str, Any]:
    """Return the row's values by name, or nothing for a bare array."""
    row = row[0] if isinstance(row, list) else row
    frame = narwhals.from_native(row, pass_through=True)
    if isinstance(frame, narwhals.DataFrame):
        return frame.rows(named=True)[0]
    if hasattr(row, "items"):  # a dict or a pandas Series
        return {name: np.ravel(value)[0] for name, value in row.items()}
    return {}


def _label(name: str, own_values: Mapping[str, Any]) -> str:
    """Name a predictor with its value in the row, if that is known."""
    if name not in own_values:
        return name
    value = own_values[name]
    if not isinstance(value, str) and str(value) in ("None", "nan", "NaT", "<NA>"):
        value = "(missing)"
    elif isinstance(value, Real) and not isinstance(value, bool):
        value = style.tick_label(float(f"{value:.5g}"))
    return f"{shorten(name, 20)} = {shorten(str(value), 14)}"


def _waterfall(base: float, steps: list[tuple[str, float]], prediction: float, ax: Axes) -> None:
    style.frame(ax, x="prediction", grid="x")
    values = np.array([value for _, value in steps])
    edges = base + np.append(0, np.cumsum(values))
    heights = np.arange(1, len(steps) + 1)
    colours = np.where(values >= 0, style.ORANGE, style.BLUE).tolist()
    ax.barh(heights, values, 0.62, left=edges[:-1], color=colours)
    ax.vlines(edges, np.arange(len(edges)), np.arange(len(edges)) + 1, style.MUTED, linewidth=0.8)
    ax.plot([base, prediction], [0, len(edges)], "o", color=style.INK, markersize=5)
    reach = float(np.ptp(edges)) or max(abs(base), 1.0)
    notes = [("+" if value > 0 else "") + numbers.amount(value, reach) for value in values]
    notes = [numbers.amount(base, reach), *notes, numbers.amount(prediction, reach)]
    right_ends = [base, *np.maximum(edges[:-1], edges[1:]), prediction]
    for height, (note, end) in enumerate(zip(notes, right_ends, strict=True)):
        ax.annotate(note.replace("-", "−"), (end, height), (6, 0), va="center", **style.NOTE)
    style.name_rows(ax, ["base", *(name for name, _ in steps), "prediction"])
    ax.set_xlim(edges.min() - 0.05 * reach, edges.max() + 0.22 * reach)
    style.plain_ticks(ax.xaxis, most=4)
