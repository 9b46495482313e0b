"""Penalised likelihoods of rows that are held in memory, and their maximisation."""

from collections.abc import Callable
from functools import partial

import numpy as np

from honestfit.arrays import Floats
from honestfit.models.formula.families import BINOMIAL, POISSON
from honestfit.models.newton import Expansion, NewtonSearch

_MOST_TRIALS = 70
_DECREMENT = 1e-3  # twice the gain in log-likelihood that is not worth another step
_JITTER = 1e-10  # a share of the Hessian's diagonal, added so that collinear columns can be solved

Likelihood = Callable[[Floats], Expansion]  # of each row's linear predictor


def bernoulli(y: Floats, w: Floats) -> Likelihood:
    """Return the likelihood of logistic regression."""
    return partial(BINOMIAL.expansion, y, w)


def poisson(y: Floats, w: Floats) -> Likelihood:
    """Return the likelihood of Poisson regression. Divide `w` by any dispersion."""
    return partial(POISSON.expansion, y, w)


def laplace(y: Floats, w: Floats, spread: float) -> Likelihood:
    """Return the likelihood of median regression, whose errors have the mean size `spread`.

    The absolute value has no curvature, so each step minimises the parabola that touches it.
    """

    def expansion(linear: Floats) -> Expansion:
        sizes = np.abs(y - linear)
        curvature = w / spread / np.maximum(sizes, 1e-3 * spread)
        return Expansion(float(w @ sizes) / spread, curvature * (linear - y), curvature)

    return expansion


def maximise(
    likelihood: Likelihood,
    basis: Floats,
    precision: Floats,
    start: Floats,
    offset: Floats | float = 0.0,
) -> tuple[Floats, Floats]:
    """Return the posterior mode of β, and the log posterior's curvature near it.

    The linear predictor is offset + β · basis, for a `basis` of shape (columns, rows). The prior is
    Gaussian about 0 with this `precision`.
    """
    search = NewtonSearch(start, precision, _DECREMENT)
    for _ in range(_MOST_TRIALS):
        expansion = likelihood(offset + search.trial @ basis)
        hessian = expansion.hessian(basis)
        hessian += np.diag(_JITTER * (hessian + precision).diagonal() + 1e-300)
        search.advance(expansion.loss, expansion.gradient(basis), hessian)
        if search.converged:
            break
    return search.estimate, search.hessian
