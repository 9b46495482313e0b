"""What both forms of the prior do about copied rows, gross errors and extrapolation."""

import math
from collections.abc import Sequence

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.data.splits.copies import whole_row_keys
from honestfit.data.target import Target
from honestfit.features.moments import ColumnMoments
from honestfit.features.rows import Rows

# A residual is believed up to this multiple of the largest that ordinary rows have.
_GROSS_MULTIPLE = 4.0
# How far a line runs into a heavy tail, in standard deviations per squared signal-to-noise ratio.
_TAIL_REACH = 0.02
_COLLINEAR_INFLATION = 10.0  # the usual bar for a variance inflation factor
_ROWS_FOR_COLLINEARITY = 2000


def distinct_training_rows(rows: Rows, cells: Sequence[int]) -> tuple[Ints, Floats]:
    """Return the positions in `rows.sample` to fit on, and their weights.

    Copies of a row become one row with their summed weight. They then count in the fit as much as
    they do in a score, but the likelihood cannot read their agreement as proof of no noise.
    """
    sample = rows.sample
    index = np.flatnonzero(sample.in_cells(cells))
    if rows.splits.copies is None:
        return index, sample.w[index]
    keys = whole_row_keys(sample.numbers, sample.codes, sample.y)[index]
    _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    weights, in_order = np.bincount(copy_of, sample.w[index]), np.argsort(first)
    return index[first[in_order]], np.asarray(weights[in_order], dtype=np.float64)


def gross_error_threshold(residuals: Floats) -> float:
    """Return the size at which a residual is capped before it can move the fitted mean.

    Up to 2 + √n/3 of the n rows may be gross errors, such as slipped decimal points. The threshold
    lies so far beyond the other rows that a long tail of real values still counts in full.
    """
    sizes = np.sort(np.abs(residuals))
    suspects = min(2 + math.isqrt(len(sizes)) // 3, len(sizes) // 8)
    ordinary = float(sizes[-1 - suspects]) if len(sizes) else 0.0
    return _GROSS_MULTIPLE * ordinary if ordinary else math.inf


def line_limits(numbers: Floats, signal_to_noise: float, target: Target) -> Floats:
    """Return where each number's straight-line effect stops, in shape (2, numeric predictors).

    `numbers` holds the training rows. A line extends without end, with two exceptions:

    - New rows land far out in a heavy tail, where few rows have shown that the effect stays
      straight. There the line stops sooner the noisier the fit is, and at once for a logged target,
      in which it would be exponential growth.
    - A slope that trades off against those of collinear predictors means little alone. It goes on
      for one more training range, which is enough for a trend but not for a typing slip.
    """
    count = numbers.shape[1]
    moments = ColumnMoments.of(numbers, np.ones(count))
    ends = np.where(moments.varies, [moments.low, moments.high], moments.mean)
    sd = np.where(moments.varies, moments.sd, 1.0)
    trust = 0.0 if target.is_logged else _TAIL_REACH * signal_to_noise**2
    reach = np.where(_in_heavy_tail((ends - moments.mean) / sd, count), trust * sd, np.inf)
    spaced = numbers[:, :: 1 + count // _ROWS_FOR_COLLINEARITY]
    collinear = _collinear((spaced - moments.mean[:, None]) / sd[:, None]) & moments.varies
    reach = np.minimum(reach, np.where(collinear, ends[1] - ends[0], np.inf))
    return np.asarray(ends + np.array([[-1], [1]]) * reach)


def _in_heavy_tail(z_scores: Floats, rows: int) -> Bools:
    """Say which z-scores are half a unit past √(2 log n), about the largest of n Gaussians."""
    return np.asarray(np.abs(z_scores) > np.sqrt(2 * np.log(max(rows, 1))) + 0.5)


def _collinear(z_scores: Floats) -> Bools:
    """Say which predictors the others all but determine. With too few rows to tell, none is."""
    predictors, rows = z_scores.shape
    if 2 * predictors > rows:
        return np.zeros(predictors, dtype=bool)
    filled = np.nan_to_num(z_scores)
    correlations = filled @ filled.T / rows
    inverse = np.linalg.inv(correlations + 1e-8 * np.eye(predictors))
    return np.asarray(correlations.diagonal() * inverse.diagonal() > _COLLINEAR_INFLATION)
