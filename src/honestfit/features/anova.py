"""One-way analysis of variance: do the rows of a level have something in common?"""

import numpy as np
from scipy.special import fdtrc

from honestfit.arrays import Floats, Ints

_STANDARD_ERRORS = 4.0  # so strict because many groupings of one table may be tried


def f_test_p_value(labels: Ints, values: Floats) -> float:
    """Return the p-value of the F test that `values` have the same mean under every label."""
    _, level, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(values) or not np.ptp(values):
        return 1.0
    between, within = _mean_squares(level, sizes, values)
    f = between / max(within, 1e-12 * between)
    return float(fdtrc(len(sizes) - 1, len(values) - len(sizes), f))


def intraclass_correlation(unit: Ints, residuals: Floats) -> float:
    """Return the correlation of residuals within units, or 0 unless it is clearly positive.

    The estimate uses the rows that are not alone in their unit. It counts as clear when log F is
    four standard errors above 0.
    """
    related = np.bincount(unit)[unit] > 1
    _, level, sizes = np.unique(unit[related], return_inverse=True, return_counts=True)
    rows, units = len(level), len(sizes)
    if units < 3:
        return 0.0
    between, within = _mean_squares(level, sizes, residuals[related])
    error_of_log_f = np.sqrt(2 / (units - 1) + 2 / (rows - units))
    if between <= within * np.exp(_STANDARD_ERRORS * error_of_log_f):
        return 0.0
    typical_size = (rows - sizes @ sizes / rows) / (units - 1)
    return float((between - within) / (between + (typical_size - 1) * within))


def _mean_squares(level: Ints, sizes: Ints, values: Floats) -> tuple[float, float]:
    """Return the mean squares between and within the levels, which have `sizes` rows each."""
    means = np.bincount(level, values) / sizes
    between = sizes @ (means - values.mean()) ** 2 / (len(sizes) - 1)
    within = np.sum((values - means[level]) ** 2) / (len(values) - len(sizes))
    return float(between), float(within)
