"""The shape of a fold's targets, which decides in what forms they are worth fitting."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from honestfit.arrays import skewness
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.cross_fitting import cross_fitted
from honestfit.models.held_rows import held_rows
from honestfit.models.linear.ridge import Ridge
from honestfit.models.targets.bounds import Bounded, learned_bounds
from honestfit.models.targets.mapped import Mapped
from honestfit.models.targets.score_maps import mean_map

Shape = Literal["ordinary", "skewed", "heavy-tailed", "two levels"]

_SKEWED, _HEAVY_TAILED = 1.0, 2.0  # skewness; the second is that of an exponential distribution
_LEAST_GAIN = 0.05  # the share of ridge's squared error that a log scale must remove

_LOG_HELPS: Shared[Fold, bool] = Shared("whether ridge gains from a log scale, by fold")


def shapes(rows: Rows, folds: Sequence[Fold], *, quick: bool = False) -> list[Shape]:
    """Return the shape of each fold's training targets.

    A target with a floor at 0 is "heavy-tailed" by its skewness alone. A milder one is "skewed"
    only if a log scale helps ridge regression on held-out rows, which `quick` does not try.
    """
    bounds = learned_bounds(rows, folds)
    found = {fold: _by_moments(rows, fold, ends) for fold, ends in zip(folds, bounds, strict=True)}
    mild = [fold for fold, shape in found.items() if shape == "skewed"]
    helped = [] if quick else _helped_by_log(rows, mild)
    found |= {fold: "ordinary" for fold in mild if fold not in helped}
    return [found[fold] for fold in folds]


def _by_moments(rows: Rows, fold: Fold, bounds: tuple[float, float]) -> Shape:
    y = rows.sample.y[rows.sample.in_cells(fold.train)]
    if bounds == (0, 1) and np.isin(y, bounds).all():
        return "two levels"
    if bounds[0] != 0 or not len(y) or (skew := skewness(y)) <= _SKEWED:
        return "ordinary"
    return "heavy-tailed" if skew > _HEAVY_TAILED else "skewed"


def _helped_by_log(rows: Rows, folds: list[Fold]) -> list[Fold]:
    """Return the folds in which ridge predicts inner held-out rows better from a log scale."""
    known = rows.shared[_LOG_HELPS]
    if new := [fold for fold in folds if fold not in known]:
        ridge, held = Ridge(1, gaps=True, clamp=True), held_rows(rows)
        forms = Bounded(ridge), Mapped(ridge, "log1p", mean_map)
        for fold, *fits in zip(new, *(cross_fitted(f, rows, new) for f in forms), strict=True):
            own, logged = (np.nansum(held.w * (held.y - fit.out_of_fold) ** 2) for fit in fits)
            known[fold] = bool(logged < (1 - _LEAST_GAIN) * own)
    return [fold for fold in folds if known[fold]]
