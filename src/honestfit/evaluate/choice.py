"""Which candidate to return, and how much choosing it flatters its score."""

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.evaluate.intervals import CLEAR_LOG_RATIO

_STANDARD_ERRORS = 2.0
_RESAMPLES = 200


def _winners(losses: Floats, default: int, counts: Floats) -> Ints:
    """Return the candidate chosen for each row of `counts`, which says how often each unit is
    drawn.
    """
    units = losses.shape[1]
    gains = losses[default] - losses
    gains /= np.abs(gains).max(axis=1, keepdims=True).clip(min=1e-300)
    mean = counts @ gains.T / units
    variance = np.maximum(counts @ (gains**2).T / units - mean**2, 0) / (units - 1)
    clearly_better = mean > _STANDARD_ERRORS * np.sqrt(variance)
    # One huge loss inflates the error of a difference as much as the difference. Not so a ratio.
    totals = counts @ losses.T + 1e-300
    shares = losses / losses.max(axis=1, keepdims=True).clip(min=1e-300)
    sums = counts @ shares.T + 1e-150
    products = counts @ (shares * shares[default]).T / (sums * sums[:, [default]])
    spread = np.sqrt(
        np.abs(counts @ (shares**2).T / sums**2 - 2 * products + products[:, [default]])
    )
    ratio = np.log(totals[:, [default]]) - np.log(totals)
    clearly_better |= ratio > np.maximum(_STANDARD_ERRORS * spread, CLEAR_LOG_RATIO)
    best = np.argmin(np.where(clearly_better, totals, np.inf), axis=1)
    return np.where(clearly_better.any(axis=1), best, default)


def choose(losses: Floats, default: int, floor: float) -> int:
    """Return the default, unless another candidate beats it by two paired standard errors.

    `losses` has shape (candidates, units), simplest candidate first. Losses below `floor` are
    rounding error, so among exact fits the simplest wins.
    """
    return int(_winners(np.maximum(losses, floor), default, np.ones((1, losses.shape[1])))[0])


def optimism(losses: Floats, squared: Floats, default: int, floor: float, seed: int) -> float:
    """Estimate how much lower log(RSS) looks for having been chosen, by Efron's bootstrap.

    The choice is repeated on resamples of the units, and each winner's resampled error is compared
    with its error on all units.

    `losses` decide the choice and `squared` are the squared errors; often they are the same.
    """
    units = losses.shape[1]
    draws = np.random.default_rng(seed).integers(units, size=(_RESAMPLES, units))
    counts = np.array([np.bincount(draw, minlength=units) for draw in draws], dtype=np.float64)
    winners = _winners(np.maximum(losses, floor), default, counts)
    squared = np.maximum(squared, max(floor, 1e-300))
    flattery = np.log(squared.sum(axis=1)) - np.log(counts @ squared.T)
    chosen = flattery[np.arange(_RESAMPLES), winners]
    return max(0.0, float(np.mean(chosen - flattery[:, choose(losses, default, floor)])))
