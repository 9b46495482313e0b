"""Whether rows that look related also have errors in common."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.features.relatives.measurements import nearest

FEWEST_UNITS = 8
_MOST_PREDICTORS = 30
_LARGEST_RESIDUAL = 3.0  # in standard deviations
_BACKFITTING_SWEEPS = 4
_STANDARD_ERRORS = 4.0
_PROBES, _OUTSIDERS = 400, 6
_LEAST_OF_RESIDUALS = 0.15
LEAST_OF_TARGET = 0.002  # of its variance: a smaller leak cannot show in R²
_MOST_KNOTS, _ROWS_PER_KNOT = 6, 40


def as_levels(values: Floats | Ints) -> Ints:
    """Number the distinct values from 0, in ascending order."""
    return np.unique(values, return_inverse=True)[1]


def can_be_held_out(unit: Ints) -> bool:
    """Say whether there are enough units, and none that holds a fifth of the rows.

    A few large clusters are kinds of row, such as species, and new rows will be of the same kinds.
    """
    sizes = np.bincount(unit)
    return bool(np.count_nonzero(sizes) >= FEWEST_UNITS and sizes.max() < len(unit) / 5)


def standardised(values: Floats) -> Floats:
    """Return the z-scores of each column of (columns, rows), with gaps and constants as 0."""
    known = ~np.isnan(values)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    centred = np.where(known, values, 0.0)
    centred -= centred.sum(axis=1, keepdims=True) / counts
    centred *= known
    spread = np.sqrt(np.vecdot(centred, centred)[:, None] / counts)
    return np.asarray(centred / np.where(spread > 0, spread, np.inf))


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


def broken_line(values: Floats) -> Floats:
    """Return z-scores that span piecewise linear functions of `values`, with knots at quantiles."""
    count = int(np.clip(len(values) // _ROWS_PER_KNOT, 1, _MOST_KNOTS))
    knots = np.quantile(values[~np.isnan(values)], np.linspace(0, 1, count, endpoint=False))
    return standardised(np.maximum(values - knots[:, None], 0))


def plain_residuals(rows: Chunk, units: int) -> Floats:
    """Return what a linear regression misses, winsorized, in standard deviations of the target.

    As many coefficients as there are `units` could absorb every unit's effect. So the regression
    takes one number for every three units, those most correlated with the target, and only the
    categories that have no more levels than that.
    """
    most = units // 3
    scores, y = standardised(rows.numbers), standardised(rows.y[None])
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


def intraclass_correlation(unit: Ints, residuals: Floats) -> float:
    """Return the correlation of residuals within units, or 0 unless it is clearly positive.

    This is the one-way analysis of variance estimate, over the rows that have a relative. It counts
    as clear when log F is four standard errors above 0.
    """
    related = np.bincount(unit)[unit] > 1
    level, values = as_levels(unit[related]), residuals[related]
    sizes = np.bincount(level)
    rows, units = len(values), len(sizes)
    if units < 3:
        return 0.0
    means = np.bincount(level, values) / sizes
    between = sizes @ (means - values.mean()) ** 2 / (units - 1)
    within = np.sum((values - means[level]) ** 2) / (rows - units)
    error = np.sqrt(2 / (units - 1) + 2 / (rows - units))
    if between <= within * np.exp(_STANDARD_ERRORS * error):
        return 0.0
    size = (rows - sizes @ sizes / rows) / (units - 1)
    return float((between - within) / (between + (size - 1) * within))


@dataclass(frozen=True)
class Leak:
    """The shares of the residuals' variance that a row's neighbours and its relatives explain.

    A curve that the regression missed is shared by all nearby rows, whatever their unit. A unit's
    own effect stops at its edge, and only that flatters a model under shuffled folds.
    """

    by_neighbours: float  # the nearest rows of other units
    by_relatives: float  # the rest of its own unit, in addition
    residual_variance: float  # as a share of the target's

    @classmethod
    def of(cls, rows: Chunk, points: Floats, unit: Ints) -> "Leak":
        sizes = np.bincount(unit)
        residuals = plain_residuals(rows, len(sizes))
        if not intraclass_correlation(unit, residuals):
            return cls(0.0, 0.0, float(residuals.var()))
        probes = np.arange(min(len(rows), _PROBES))
        outsiders = residuals[nearest(points, probes, _OUTSIDERS, unit)]
        neighbours = np.average(outsiders, axis=1, weights=1 / np.arange(1, _OUTSIDERS + 1))
        relatives = (np.bincount(unit, residuals)[unit] - residuals) / sizes[unit]
        own = standardised(residuals[None, probes])
        known = standardised(np.array([neighbours, relatives[probes]]))
        by_neighbours = max(float(np.mean(own * known[0])), 0.0) ** 2
        by_both = 1 - float(net_of(own, known, []).var())
        return cls(by_neighbours, by_both - by_neighbours, float(residuals.var()))

    def matters(self, least_of_target: float = LEAST_OF_TARGET) -> bool:
        """Say whether relatives explain much, and more than neighbours do."""
        enough = self.by_relatives > max(_LEAST_OF_RESIDUALS, self.by_neighbours)
        return enough and self.by_relatives * self.residual_variance > least_of_target
