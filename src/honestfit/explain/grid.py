"""The values at which a predictor is set, and rows with predictors set to them."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk, Inputs
from honestfit.features.interactions.terms import level_name
from honestfit.features.layout import Layout

# A number or a level's code, for each of the predictors that are set.
Setting = Mapping[int, float]


def grid(layout: Layout, inputs: Inputs, j: int, points: int, levels: int) -> Floats:
    """Return values that the rows really take: a number's quantiles, or the commonest levels."""
    values = layout.values_of(inputs, j).astype(np.float64)
    if layout.kinds[j] == "category":
        distinct, counts = np.unique(values[values >= 0], return_counts=True)
        return np.sort(distinct[np.argsort(-counts, kind="stable")[:levels]])
    values = values[~np.isnan(values)]
    if len(distinct := np.unique(values)) <= points:
        return distinct
    margin = 0.3 / points  # the ends stop short of the extremes, where few rows inform the fit
    shares = np.linspace(margin, 1 - margin, points)
    quantiles = np.unique(np.quantile(values, shares, method="nearest"))
    if len(quantiles) > points // 2:
        return quantiles
    # Most rows share one value, such as 0, so the grid is spread over the distinct values.
    spread = np.quantile(distinct, shares[1:], method="nearest")
    return np.unique(np.append(spread, np.quantile(values, 0.5, method="nearest")))


def labels(layout: Layout, j: int, values: Floats) -> tuple[str, ...]:
    """Return distinct values of a predictor as people read them, with digits enough to differ."""
    if layout.kinds[j] == "category":
        levels = layout.levels[layout.categorical.index(j)]
        return tuple(level_name(levels[int(code)]) for code in values)
    if layout.kinds[j] == "date":
        return tuple(np.datetime_as_string(as_times(values), unit="auto").tolist())
    for digits in range(3, 18):
        texts = tuple(_rounded(value, digits) for value in values)
        if len(set(texts)) == len(texts):
            break
    return texts


def _rounded(value: float, digits: int) -> str:
    """Write a number to so many significant digits, or whole if that avoids an exponent."""
    if not 10**digits <= abs(value) < 1e9:
        return f"{value:.{digits}g}"
    # Four digits go without a comma, since they may be a year.
    return f"{value:.0f}" if abs(value) < 1e4 else f"{value:,.0f}"


def as_times(days: Floats) -> NDArray[np.datetime64]:
    """Convert days since 1970 to dates and times."""
    return np.round(days * 86_400_000).astype(np.int64).astype("datetime64[ms]")


def with_settings(layout: Layout, rows: Chunk, settings: Sequence[Setting]) -> Chunk:
    """Return a copy of the rows for each setting in turn. All settings name the same predictors."""
    copies = rows.take(np.tile(np.arange(len(rows)), len(settings)))
    for j in settings[0]:
        layout.values_of(copies, j)[:] = np.repeat([each[j] for each in settings], len(rows))
    return copies
