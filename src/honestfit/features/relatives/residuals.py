"""The quick regressions whose residuals show whether rows have errors in common."""

from collections.abc import Sequence

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.features.moments import z_scores

_MOST_PREDICTORS = 30
_LARGEST_RESIDUAL = 3.0  # in standard deviations
_BACKFITTING_SWEEPS = 4
_MOST_KNOTS, _ROWS_PER_KNOT = 6, 40
_ROWS_PER_UNIT = 5  # what is assumed until the units are known


def net_of(values: Floats, scores: Floats, categories: Sequence[Ints]) -> Floats:
    """Return the residuals of each column of `values` on z-scores and on categories.

    Categories are removed by backfitting, which needs no indicator columns however many levels
    they have.
    """
    gram = scores @ scores.T + 1e-8 * scores.shape[1] * np.eye(len(scores))
    residuals = values - values.mean(axis=1, keepdims=True)
    for _ in range(_BACKFITTING_SWEEPS if categories else 1):
        residuals -= np.linalg.solve(gram, scores @ residuals.T).T @ scores
        for level in categories:
            counts = np.maximum(np.bincount(level), 1)
            for column in residuals:
                column -= (np.bincount(level, column) / counts)[level]
    return np.asarray(residuals)


def linear_spline(values: Floats) -> Floats:
    """Return z-scores that span piecewise linear functions of `values`, with knots at quantiles."""
    count = int(np.clip(len(values) // _ROWS_PER_KNOT, 1, _MOST_KNOTS))
    knots = np.quantile(values[~np.isnan(values)], np.linspace(0, 1, count, endpoint=False))
    return z_scores(np.maximum(values - knots[:, None], 0))


def plain_residuals(rows: Chunk, units: int | None = None) -> Floats:
    """Return what a linear regression misses, winsorized, in standard deviations of the target.

    As many coefficients as there are `units` could absorb every unit's effect. So the regression
    takes one number for every three units, those most correlated with the target, and only the
    categories that have no more levels than that.
    """
    most = (units or len(rows) // _ROWS_PER_UNIT) // 3
    scores, y = z_scores(rows.numbers), z_scores(rows.y[None])
    strongest = np.argsort(-np.abs(scores @ y[0]), kind="stable")[: min(most, _MOST_PREDICTORS)]
    categories = [
        codes + 1 for codes in rows.codes if np.count_nonzero(np.bincount(codes + 1)) <= most
    ]
    return winsorized(net_of(y, scores[strongest], categories)).ravel()


def winsorized(residuals: Floats) -> Floats:
    """Pull in each column's extremes, so that a few rows cannot make a correlation."""
    limit = _LARGEST_RESIDUAL * residuals.std(axis=1, keepdims=True)
    clipped = residuals.clip(-limit, limit)
    return np.asarray(clipped - clipped.mean(axis=1, keepdims=True))
