"""How much wider prediction intervals must be when their errors come from only a few units."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.data.splits.folds import Splits
from honestfit.features.anova import intraclass_correlation

_UPPER_END = 0.95  # of a 90% interval, the usual one


def widening(splits: Splits, held_out: Chunk, residuals: Floats) -> float:
    """Return the factor by which to multiply the calibrated errors.

    The part of an error that a unit shares has been seen only once in each of G units. A normal
    interval from G draws is t/z · sqrt(1 + 1/G) times as wide as one with a known variance, and
    that factor is applied to the shared part. In one series, all of the error is shared.
    """
    unit = np.unique(held_out.unit, return_inverse=True)[1]
    if splits.scheme != "groups" or (units := int(unit.max()) + 1) < 3:
        return 1.0
    shared = 1.0 if splits.serial else intraclass_correlation(unit, residuals)
    factor = stdtrit(units - 1, _UPPER_END) / ndtri(_UPPER_END) * math.sqrt(1 + 1 / units)
    return math.sqrt(1 - shared + shared * factor**2)
