"""The average prediction as a predictor varies, with the others left as they are."""

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.features.encoding import Encoding
from honestfit.features.interactions.terms import level_name
from honestfit.features.layout import Layout
from honestfit.models.base import Model
from honestfit.results.audit import Effect, PairEffect

_BACKGROUND_ROWS, _POINTS, _LEVELS, _LINES = 24, 24, 10, 3


def _grid(layout: Layout, inputs: Inputs, j: int, points: int, levels: int) -> Floats:
    """Values that the rows really take: spread over a number's range, or the commonest levels."""
    values = layout.values_of(inputs, j).astype(np.float64)
    if layout.kinds[j] == "category":
        distinct, counts = np.unique(values[values >= 0], return_counts=True)
        return np.sort(distinct[np.argsort(-counts, kind="stable")[:levels]])
    values = values[~np.isnan(values)]
    if len(distinct := np.unique(values)) <= points:
        return distinct
    margin = 0.4 / points
    return np.unique(np.quantile(values, np.linspace(margin, 1 - margin, points), method="nearest"))


def _labels(layout: Layout, j: int, grid: Floats) -> tuple[str, ...]:
    if layout.kinds[j] == "category":
        levels = layout.levels[layout.categorical.index(j)]
        return tuple(level_name(levels[int(code)]) for code in grid)
    if layout.kinds[j] == "date":
        return tuple(str(np.datetime64(int(day), "D")) for day in grid)
    return tuple(f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}" for value in grid)


def main_effect(
    encoding: Encoding, model: Model, inputs: Inputs, j: int, held: tuple[int, float] | None = None
) -> Effect:
    layout = encoding.layout
    grid = _grid(layout, inputs, j, _POINTS, _LEVELS)
    background = min(len(inputs), _BACKGROUND_ROWS)
    varied = inputs.take(np.tile(np.arange(background), len(grid)))
    layout.values_of(varied, j)[:] = np.repeat(grid, background)
    if held is not None:
        layout.values_of(varied, held[0])[:] = held[1]
    predicted = model.predict(varied).reshape(len(grid), background).mean(axis=1)
    at = _labels(layout, j, grid) if layout.kinds[j] == "category" else grid
    return Effect(layout.names[j], at, predicted, layout.kinds[j] == "date")


def pair_effect(encoding: Encoding, model: Model, inputs: Inputs, j: int, k: int) -> PairEffect:
    """The predictor with more values runs along the axis, and the other one gives the lines."""
    layout = encoding.layout
    by, along = sorted((j, k), key=lambda each: len(_grid(layout, inputs, each, _POINTS, _LEVELS)))
    values = _grid(layout, inputs, by, _LINES, _LINES + 1)
    effects = [main_effect(encoding, model, inputs, along, (by, value)) for value in values]
    return PairEffect(
        layout.names[by], dict(zip(_labels(layout, by, values), effects, strict=True))
    )
