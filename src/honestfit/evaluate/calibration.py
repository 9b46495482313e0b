"""The calibration of held-out predictions, and the AUC for a target with two levels."""

import numpy as np
from scipy.special import logit

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.evaluate.t_intervals import NORMAL_QUANTILE
from honestfit.models.targets.likelihoods import bernoulli, maximise
from honestfit.results.scores import CalibrationCurve

_MOST_BINS, _ROWS_PER_BIN = 10, 15
_LEAST_PROBABILITY = 1e-4  # a prediction of exactly 0 or 1 has no log odds


def auc(y: Floats, w: Floats, predicted: Floats) -> float | None:
    """Return the chance that a row with 1 is predicted higher than a row with 0; ties count half.

    It is None unless both levels occur.
    """
    rank = np.unique(predicted, return_inverse=True)[1]
    ones, zeros = np.bincount(rank, w * y), np.bincount(rank, w * (1 - y))
    if not (pairs := ones.sum() * zeros.sum()):
        return None
    return float(ones @ (np.cumsum(zeros) - zeros / 2) / pairs)


def calibration_line(
    y: Floats, w: Floats, predicted: Floats, *, probabilities: bool
) -> tuple[float, float] | None:
    """Return the intercept and slope of the truth on the predictions, which should be 0 and 1.

    For probabilities it is a logistic regression on their log odds. It is None where there is no
    finite answer: if either side is constant, or the probabilities separate the two levels.
    """
    w = w / w.mean()
    if probabilities:
        predicted = logit(np.clip(predicted, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    if not np.ptp(predicted) or not np.ptp(y):
        return None
    if not probabilities:
        centre = np.average(predicted, weights=w)
        offsets, mean = predicted - centre, np.average(y, weights=w)
        slope = float((w * offsets) @ (y - mean) / ((w * offsets) @ offsets))
        return float(mean - slope * centre), slope
    if auc(y, w, predicted) in (0.0, 1.0):
        return None
    basis = np.array([np.ones(len(y)), predicted])
    line, _ = maximise(bernoulli(y, w), basis, np.zeros((2, 2)), np.zeros(2))
    return float(line[0]), float(line[1])


def calibration_curve(rows: Chunk, predicted: Floats, *, probabilities: bool) -> CalibrationCurve:
    """Sort the rows into bins of about equal size by their prediction, and average each bin."""
    count = int(np.clip(len(rows) // _ROWS_PER_BIN, 2, _MOST_BINS))
    edges = np.quantile(predicted, np.arange(1, count) / count)
    bins = np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]
    weights = np.asarray(np.bincount(bins, rows.w), np.float64)
    observed = np.bincount(bins, rows.w * rows.y) / weights
    errors = _standard_errors(rows, bins, observed, weights)
    low, high = observed - NORMAL_QUANTILE * errors, observed + NORMAL_QUANTILE * errors
    if probabilities:
        # Wilson's interval, at the number of independent rows that would give the same error.
        sizes = weights**2 / np.bincount(bins, rows.w**2)
        np.divide(observed * (1 - observed), errors**2, out=sizes, where=errors > 1e-9)
        low, high = _wilson_interval(observed, sizes)
    return CalibrationCurve(np.bincount(bins, rows.w * predicted) / weights, observed, low, high)


def _standard_errors(rows: Chunk, bins: Ints, means: Floats, weights: Floats) -> Floats:
    """Return the error of each bin's mean, allowing for rows that share a unit."""
    units = np.unique(rows.unit, return_inverse=True)[1]
    by_unit = np.zeros((len(means), units.max() + 1))
    np.add.at(by_unit, (bins, units), rows.w * (rows.y - means[bins]))
    return np.asarray(np.linalg.norm(by_unit, axis=1) / weights)


def _wilson_interval(shares: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Return Wilson's 95% score interval for proportions, each observed in `sizes` trials."""
    prior_weight = NORMAL_QUANTILE**2 / sizes
    centre = (shares + prior_weight / 2) / (1 + prior_weight)
    half_width = np.sqrt(prior_weight * shares * (1 - shares) + prior_weight**2 / 4) / (
        1 + prior_weight
    )
    return centre - half_width, centre + half_width
