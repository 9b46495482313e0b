"""Which candidate to return, and the optimism that choosing it adds to its score.

Candidates are listed from the simplest, which is the mean, to the most flexible. Taking the best
held-out score would chase noise, so one of them is the default, and another displaces it only if
one of these holds:

- It is better by two paired standard errors.
- It is simpler, and far better. Few units can leave even a large lead short of two standard errors,
  and that is no reason to return the model that is both more complex and worse.
- It comes after the default, which it builds on, and is better by one standard error. Such a model
  is as likely to be better as worse before any row is seen, so less evidence is needed.
"""

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.evaluate.intervals import CLEAR_LOG_RATIO

_STANDARD_ERRORS, _STANDARD_ERRORS_TO_EXTEND = 2.0, 1.0
# As shares of the mean's loss, which under squared error are differences in R². On 40 units,
# smaller leads are mostly noise, above all for the best of many flexible fits.
_FAR_BETTER_IF_PLAIN, _FAR_BETTER_IF_FLEXIBLE = 0.1, 0.2
_RESAMPLES = 200
# In log(RSS). A resample may lack the only units on which a candidate errs, and would then count
# without limit.
_LARGEST_EXCESS = 2.0


def choose(losses: Floats, default: int, floor: float, plain: int = 3) -> int:
    """Return the position of the candidate to use, given `losses` of shape (candidates, units).

    Losses below `floor` are rounding error, so among exact fits the simplest wins. The first
    `plain` candidates have no products or curves.
    """
    once_each = np.ones((1, losses.shape[1]))
    return int(_winners(np.maximum(losses, floor), default, plain, once_each)[0])


def optimism(
    losses: Floats, squared: Floats, default: int, floor: float, seed: int, plain: int = 3
) -> float:
    """Estimate how much lower log(RSS) looks for having been chosen, by Efron's bootstrap.

    The choice is repeated on resamples of the units, and each winner's resampled error is compared
    with its error on all units.

    `losses` decide the choice and `squared` are the squared errors; often they are the same.
    """
    units = losses.shape[1]
    draws = np.random.default_rng(seed).integers(units, size=(_RESAMPLES, units))
    counts = np.array([np.bincount(draw, minlength=units) for draw in draws], dtype=np.float64)
    winners = _winners(np.maximum(losses, floor), default, plain, counts)
    squared = np.maximum(squared, max(floor, 1e-300))
    understatement = np.log(squared.sum(axis=1)) - np.log(counts @ squared.T)
    excess = understatement[np.arange(_RESAMPLES), winners]
    excess -= understatement[:, choose(losses, default, floor, plain)]
    return max(0.0, float(excess.clip(-_LARGEST_EXCESS, _LARGEST_EXCESS).mean()))


def _winners(losses: Floats, default: int, plain: int, counts: Floats) -> Ints:
    """Return the candidate chosen in each resample.

    `counts` has shape (resamples, units), and says how often each unit is drawn.
    """
    totals = counts @ losses.T
    gains, position = totals[:, [default]] - totals, np.arange(len(losses))
    clearly_better = _lower_mean(losses, default, counts, _STANDARD_ERRORS)
    clearly_better |= _lower_ratio(losses, default, counts)
    far = np.where(position < plain, _FAR_BETTER_IF_PLAIN, _FAR_BETTER_IF_FLEXIBLE)
    far_better = gains > far * totals[:, [0]]
    # Square roots show a small gain on most units, which a few huge losses would hide.
    probably_better = _lower_mean(losses, default, counts, _STANDARD_ERRORS_TO_EXTEND)
    probably_better |= _lower_mean(np.sqrt(losses), default, counts, _STANDARD_ERRORS) & (gains > 0)
    displaces = clearly_better | np.where(position < default, far_better, probably_better)
    best = np.argmin(np.where(displaces, totals, np.inf), axis=1)
    return np.where(displaces.any(axis=1), best, default)


def _lower_mean(losses: Floats, default: int, counts: Floats, standard_errors: float) -> Bools:
    """Mark the candidates whose mean loss is below the default's by so many paired errors."""
    units = losses.shape[1]
    gains = losses[default] - losses
    gains /= np.abs(gains).max(axis=1, keepdims=True).clip(min=1e-300)
    mean = counts @ gains.T / units
    variance = np.maximum(counts @ (gains**2).T / units - mean**2, 0) / (units - 1)
    return np.asarray(mean > standard_errors * np.sqrt(variance))


def _lower_ratio(losses: Floats, default: int, counts: Floats) -> Bools:
    """Mark the candidates whose total loss is a clearly small fraction of the default's.

    One huge loss inflates the standard error of a difference as much as the difference itself. The
    log of a ratio escapes that. By the delta method, its variance is the sum of the squared
    differences between each unit's shares of the two totals.
    """
    totals = counts @ losses.T + 1e-300
    scaled = losses / losses.max(axis=1, keepdims=True).clip(min=1e-300)
    sums = counts @ scaled.T + 1e-150
    products = counts @ (scaled * scaled[default]).T / (sums * sums[:, [default]])
    variance = counts @ (scaled**2).T / sums**2 - 2 * products + products[:, [default]]
    log_ratio = np.log(totals[:, [default]]) - np.log(totals)
    needed = np.maximum(_STANDARD_ERRORS * np.sqrt(np.abs(variance)), CLEAR_LOG_RATIO)
    return np.asarray(log_ratio > needed)
