"""The shape of a fold's targets, which decides in what forms they are worth fitting."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from honestfit.arrays import skewness
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.cross_fitting import cross_fitted
from honestfit.models.held_rows import held_rows, truncated_weights
from honestfit.models.linear.ridge import Ridge
from honestfit.models.targets.bounds import Bounded, learned_bounds
from honestfit.models.targets.mapped import Mapped
from honestfit.models.targets.score_maps import mean_map

Shape = Literal["ordinary", "log scale", "heavy-tailed", "two levels"]

_SKEWED, _HEAVY_TAILED = 1.0, 2.0  # skewness; the second is that of an exponential distribution
_CLEARLY_LOWER = 0.95  # a ratio of ridge's squared errors on two scales

_ERRORS: Shared[Fold, tuple[float, float]] = Shared("ridge's errors on each scale, by fold")


def shapes(rows: Rows, folds: Sequence[Fold], *, quick: bool = False) -> list[Shape]:
    """Return the shape of each fold's training targets.

    A target with a floor at 0 is "heavy-tailed" by its skewness alone, and is fitted on several
    scales. A milder one is fitted on the "log scale" if ridge regression clearly gains from that on
    held-out rows.

    With `quick`, one scale must do. A heavy tail then gets the log scale unless ridge clearly
    loses by it, and a milder target keeps its own.
    """
    bounds = learned_bounds(rows, folds)
    found = {fold: _by_moments(rows, fold, ends) for fold, ends in zip(folds, bounds, strict=True)}
    mild = [fold for fold, shape in found.items() if shape == "log scale"]
    heavy = [fold for fold, shape in found.items() if shape == "heavy-tailed"]
    found |= dict.fromkeys(mild, "ordinary")
    for fold, (own, logged) in _ridge_errors(rows, heavy if quick else mild).items():
        takes_log = own >= _CLEARLY_LOWER * logged if quick else logged < _CLEARLY_LOWER * own
        found[fold] = "log scale" if takes_log else "ordinary"
    return [found[fold] for fold in folds]


def _by_moments(rows: Rows, fold: Fold, bounds: tuple[float, float]) -> Shape:
    y = rows.sample.y[rows.sample.in_cells(fold.train)]
    if bounds == (0, 1) and np.isin(y, bounds).all():
        return "two levels"
    if bounds[0] != 0 or not len(y) or (skew := skewness(y)) <= _SKEWED:
        return "ordinary"
    return "heavy-tailed" if skew > _HEAVY_TAILED else "log scale"


def _ridge_errors(rows: Rows, folds: list[Fold]) -> dict[Fold, tuple[float, float]]:
    """Return ridge's squared error on inner held-out rows, fitted on the own and the log scale."""
    known = rows.shared[_ERRORS]
    if new := [fold for fold in folds if fold not in known]:
        ridge, held = Ridge(1, gaps=True, clamp=True), held_rows(rows)
        w = truncated_weights(rows)
        forms = Bounded(ridge), Mapped(ridge, "log1p", mean_map)
        for fold, *fits in zip(new, *(cross_fitted(f, rows, new) for f in forms), strict=True):
            own, logged = (np.nansum(w * (held.y - fit.out_of_fold) ** 2) for fit in fits)
            known[fold] = float(own), float(logged)
    return {fold: known[fold] for fold in folds}
