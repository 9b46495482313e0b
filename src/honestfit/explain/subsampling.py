"""Means over many rows, estimated from few of them by the methods of survey sampling.

Predictions are costly, but some quantities are already known for every row. The regression
estimator uses these auxiliaries, so that only the part of a prediction that they cannot explain
has any sampling error (Särndal, Swensson and Wretman 1992, chapter 6).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints

_RANK_TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class Subsample:
    """Some rows, with weights under which they represent all the rows."""

    rows: Ints
    weights: Floats  # they sum to 1, and a few may be negative
    values: Floats  # (quantities, rows)
    errors: Floats  # the standard error of each quantity's mean

    @property
    def means(self) -> Floats:
        return self.values @ self.weights


def calibrate(weights: Floats, auxiliaries: Floats, means: Floats) -> Floats:
    """Return the nearest weights that give the auxiliaries, of shape (k, rows), these means."""
    scaled = auxiliaries * np.abs(weights)
    shortfall = means - auxiliaries @ weights
    multipliers = np.linalg.lstsq(scaled @ auxiliaries.T, shortfall, rcond=_RANK_TOLERANCE)[0]
    return np.asarray(weights + multipliers @ scaled)


def subsample(
    evaluate: Callable[[Ints], Floats],
    auxiliaries: Floats,
    weights: Floats,
    *,
    tolerance: float,
    fewest: int,
    rng: np.random.Generator,
) -> Subsample:
    """Evaluate ever more rows, until the standard error of every mean is within `tolerance`.

    `evaluate` maps the positions of some rows to values of shape (quantities, those rows). Rows are
    drawn by priority sampling (Duffield, Lund and Thorup 2007), under which a larger sample extends
    a smaller one. Rows with unusual auxiliaries are favoured, so that a rare kind is not missed.
    """
    total = len(weights)
    if total <= fewest:
        values = evaluate(np.arange(total))
        return Subsample(np.arange(total), weights, values, np.zeros(len(values)))
    basis = _orthonormal_basis(auxiliaries, weights)
    size = np.abs(weights) * (1 + np.mean(basis**2, axis=0))
    priority = size / (1 - rng.random(total))
    order = np.argsort(-priority)
    values = evaluate(order[:fewest])
    while (count := values.shape[1]) < total:
        rows = order[:count]
        inclusion = np.minimum(size[rows] / priority[order[count]], 1)
        design_weights = weights[rows] / inclusion
        errors = _standard_errors(values, basis[:, rows], design_weights, inclusion)
        if errors.max() <= tolerance:
            calibrated = calibrate(design_weights, basis[:, rows], basis @ weights)
            return Subsample(rows, calibrated, values, errors)
        values = np.hstack([values, evaluate(order[count : 2 * count])])
    return Subsample(order, weights[order], values, np.zeros(len(values)))


def _orthonormal_basis(auxiliaries: Floats, weights: Floats) -> Floats:
    """Return a constant and uncorrelated combinations of the auxiliaries, each of variance 1."""
    centred = auxiliaries - (auxiliaries @ weights)[:, None]
    spread = np.sqrt(centred**2 @ np.abs(weights))
    varies = spread > _RANK_TOLERANCE * np.abs(auxiliaries).max(axis=1)
    standard = centred[varies] / spread[varies, None]
    variances, directions = np.linalg.eigh((standard * np.abs(weights)) @ standard.T)
    kept = variances > _RANK_TOLERANCE
    components = (directions[:, kept] / np.sqrt(variances[kept])).T @ standard
    return np.vstack([np.ones(len(weights)), components])


def _standard_errors(values: Floats, basis: Floats, weights: Floats, inclusion: Floats) -> Floats:
    """Return √Σ(1 − π)(w e)², for inclusion probabilities π and the regression's residuals e."""
    root = np.sqrt(np.abs(weights))
    coefficients = np.linalg.lstsq((basis * root).T, (values * root).T, rcond=None)[0]
    residuals = values - coefficients.T @ basis
    degrees_per_row = max(len(weights) - len(basis), 1) / len(weights)
    return np.asarray(np.sqrt((residuals * weights) ** 2 @ (1 - inclusion) / degrees_per_row))
