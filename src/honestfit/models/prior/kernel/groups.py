"""Keeping the prior from learning subjects through predictors that barely vary within them.

A random effect for each unit lets differences within units decide the slopes. That is efficient
when those differences move the target. But where they are only measurement noise, they flatten the
function at every subject, which leaves wiggles between subjects to explain the rest. Such a
predictor is replaced in training by its unit's mean, as in Mundlak's (1978) between estimator.
"""

from dataclasses import replace

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.data.keys import row_keys

_LEAST_INTRACLASS_CORRELATION = 2 / 3
_NEGLIGIBLE_SHARE = 0.01  # of the target's variance
_DEGREE = 3
_MOST_STRETCHES = 200


def in_stretches(train: Chunk) -> Chunk:
    """Make each short stretch of a series a unit, so that a random walk can follow its errors.

    Slopes then come mostly from changes between nearby rows, as in generalised least squares.
    """
    position = np.argsort(np.argsort(train.row))
    return replace(train, unit=position * min(_MOST_STRETCHES, len(train)) // len(train))


def between_units(train: Chunk) -> Chunk:
    """Average such predictors within units, and merge the rows of a unit that are then alike."""
    unit = np.unique(train.unit, return_inverse=True)[1]
    numbers = train.numbers.copy()
    for values in numbers:
        known = ~np.isnan(values)
        if _varies_only_between(values[known], train.y[known], unit[known]):
            values[known] = _unit_means(values[known], unit[known])
    keys = row_keys(numbers, np.vstack([train.codes, unit]))
    _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) > unit.max() + 1:
        return replace(train, numbers=numbers)
    weights = np.bincount(merged, train.w)
    y = np.bincount(merged, train.w * train.y) / weights
    # A unit's mean is hardly less noisy than one of its rows, since they share most of their noise.
    mean_weights = weights / np.bincount(merged)
    return replace(replace(train, numbers=numbers).take(first), y=y, w=mean_weights)


def _unit_means(values: Floats, unit: Ints) -> Floats:
    return np.asarray(np.bincount(unit, values)[unit] / np.bincount(unit)[unit])


def _varies_only_between(x: Floats, y: Floats, unit: Ints) -> bool:
    """Say whether x lies mostly between units, and its changes within them explain little of y."""
    within_df = len(x) - len(np.unique(unit))
    if within_df <= _DEGREE or not np.ptp(x):
        return False
    z = (x - x.mean()) / x.std()
    powers = np.array([z**k - _unit_means(z**k, unit) for k in range(1, _DEGREE + 1)])
    if powers[0] @ powers[0] / within_df > 1 - _LEAST_INTRACLASS_CORRELATION:
        return False
    changes = y - _unit_means(y, unit)
    fitted = np.linalg.lstsq(powers.T, changes)[0] @ powers
    by_chance = 3 * _DEGREE * (changes @ changes) / within_df
    return bool(fitted @ fitted <= by_chance + _NEGLIGIBLE_SHARE * len(y) * y.var())
