"""The families of a generalised linear model, each with its canonical link.

With linear predictor η and cumulant function b, a row's log-likelihood is w(yη - b(η)) plus a term
free of η. The mean is b'(η), and the variance function is b''(η).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, gammaln, logit, xlogy

from honestfit.arrays import LARGEST_LOG, Floats
from honestfit.models.newton import Expansion


@dataclass(frozen=True, eq=False)
class Family:
    """A distribution for the target. Its mean must lie strictly between `low` and `high`."""

    name: str
    low: float
    high: float
    link: Callable[[Floats], Floats]
    mean: Callable[[Floats], Floats]
    # From η: the cumulant, the mean and the variance, which share their exponentials.
    moments: Callable[[Floats], tuple[Floats, Floats, Floats]]
    # From y and w: the log-likelihood of each row at a mean equal to y, and its part free of η.
    saturated: Callable[[Floats, Floats], tuple[Floats, Floats]]

    def expansion(self, y: Floats, w: Floats, eta: Floats) -> Expansion:
        """Return Σ w(b(η) - yη), which is the negative log-likelihood, and its derivatives in η."""
        cumulant, mean, variance = self.moments(eta)
        return Expansion(float(w @ (cumulant - y * eta)), w * (mean - y), w * variance)


def _identity(values: Floats) -> Floats:
    return values


def _gaussian_moments(eta: Floats) -> tuple[Floats, Floats, Floats]:
    return eta**2 / 2, eta, np.ones_like(eta)


def _gaussian_saturated(y: Floats, w: Floats) -> tuple[Floats, Floats]:
    constant = np.log(w / (2 * np.pi)) / 2
    return constant, constant - w * y**2 / 2


def _binomial_moments(eta: Floats) -> tuple[Floats, Floats, Floats]:
    odds = np.exp(-np.abs(eta))  # of the rarer outcome, so that nothing overflows
    likelier = 1 / (1 + odds)
    rarer = odds * likelier
    return np.maximum(eta, 0) + np.log1p(odds), np.where(eta > 0, likelier, rarer), likelier * rarer


def _binomial_saturated(y: Floats, w: Floats) -> tuple[Floats, Floats]:
    """As in R, y is a share of w trials."""
    successes, failures = w * y, w * (1 - y)
    choices = gammaln(w + 1) - gammaln(successes + 1) - gammaln(failures + 1)
    return choices + xlogy(successes, y) + xlogy(failures, 1 - y), choices


def _poisson_mean(eta: Floats) -> Floats:
    return np.asarray(np.exp(np.minimum(eta, LARGEST_LOG)))


def _poisson_moments(eta: Floats) -> tuple[Floats, Floats, Floats]:
    mean = _poisson_mean(eta)
    return mean, mean, mean


def _poisson_saturated(y: Floats, w: Floats) -> tuple[Floats, Floats]:
    constant = -w * gammaln(y + 1)
    return constant + w * (xlogy(y, y) - y), constant


GAUSSIAN = Family(
    "gaussian", -math.inf, math.inf, _identity, _identity, _gaussian_moments, _gaussian_saturated
)
BINOMIAL = Family("binomial", 0.0, 1.0, logit, expit, _binomial_moments, _binomial_saturated)
POISSON = Family(
    "poisson", 0.0, math.inf, np.log, _poisson_mean, _poisson_moments, _poisson_saturated
)
FAMILIES = {family.name: family for family in (GAUSSIAN, BINOMIAL, POISSON)}
