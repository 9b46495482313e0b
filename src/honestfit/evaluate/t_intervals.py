"""The parts that the 95% t intervals of scores and of importance share."""

import math

import numpy as np
from scipy.special import stdtrit

from honestfit.arrays import Floats

NORMAL_QUANTILE = 1.96


def t_quantile(degrees: float) -> float:
    """Return how many standard errors a 95% t interval reaches to each side."""
    return float(stdtrit(degrees, 0.975))


def standard_error(influence: Floats) -> float:
    """Return an estimate's standard error, given each independent unit's first-order effect."""
    units = len(influence)
    return float(np.linalg.norm(influence)) * math.sqrt(units / max(units - 1, 1))


def effective_degrees(influence: Floats) -> float:
    """Return the degrees of freedom of `standard_error`, which fall when a few units dominate.

    For n units, Satterthwaite's approximation is 2n/(kurtosis - 1). It is kept between 2 and n - 1.
    """
    units, length = len(influence), float(np.linalg.norm(influence))
    kurtosis = units * float(np.sum((influence / length) ** 4)) if length else 1.0
    return min(max(2 * units / max(kurtosis - 1, 1e-9), 2), units - 1)
