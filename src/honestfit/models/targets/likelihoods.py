"""Penalised likelihoods, maximised by iteratively reweighted least squares."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from honestfit.arrays import Floats

_MOST_STEPS, _MOST_HALVINGS = 40, 30
_LEAST_GAIN = 1e-3  # in log likelihood
_LARGEST_LOG = 300.0


class Expansion(NamedTuple):
    """Minus a log likelihood, and its quadratic approximation in each row's linear predictor."""

    loss: float
    descent: Floats  # minus the first derivative
    curvature: Floats


Likelihood = Callable[[Floats], Expansion]


def bernoulli(y: Floats, w: Floats) -> Likelihood:
    """Return the likelihood of logistic regression."""

    def expand(linear: Floats) -> Expansion:
        probability = expit(linear)
        loss = float(w @ (np.logaddexp(0, linear) - y * linear))
        return Expansion(loss, w * (y - probability), w * probability * (1 - probability))

    return expand


def poisson(y: Floats, w: Floats) -> Likelihood:
    """Return the likelihood of Poisson regression. Divide `w` by any dispersion."""

    def expand(linear: Floats) -> Expansion:
        mean = np.exp(np.minimum(linear, _LARGEST_LOG))
        return Expansion(float(w @ (mean - y * linear)), w * (y - mean), w * mean)

    return expand


def laplace(y: Floats, w: Floats, spread: float) -> Likelihood:
    """Return the likelihood of median regression, whose errors have the mean size `spread`.

    The absolute value has no curvature, so each step minimises the parabola that touches it.
    """

    def expand(linear: Floats) -> Expansion:
        sizes = np.abs(y - linear)
        curvature = w / spread / np.maximum(sizes, 1e-3 * spread)
        return Expansion(float(w @ sizes) / spread, curvature * (y - linear), curvature)

    return expand


def maximise(
    likelihood: Likelihood,
    basis: Floats,
    precision: Floats,
    start: Floats,
    offset: Floats | float = 0.0,
) -> tuple[Floats, Floats]:
    """Return the posterior mode of β, and the log posterior's curvature near it.

    The linear predictor is offset + β · basis, for a `basis` of shape (columns, rows). The prior is
    Gaussian about 0 with this `precision`. A Newton step is halved until it gains.
    """

    def at(coefficients: Floats) -> tuple[float, Expansion]:
        expansion = likelihood(offset + coefficients @ basis)
        return expansion.loss + float(coefficients @ precision @ coefficients) / 2, expansion

    coefficients, (loss, expansion) = start, at(start)
    for _ in range(_MOST_STEPS):
        weighted = basis * np.sqrt(expansion.curvature)
        hessian = weighted @ weighted.T + precision
        hessian += np.diag(1e-10 * hessian.diagonal() + 1e-300)
        descent = basis @ expansion.descent - precision @ coefficients
        step = np.linalg.solve(hessian, descent)
        for _ in range(_MOST_HALVINGS):
            if (trial := at(coefficients + step))[0] <= loss:
                break
            step /= 2
        else:
            break
        gain, coefficients, (loss, expansion) = loss - trial[0], coefficients + step, trial
        if gain < _LEAST_GAIN:
            break
    return coefficients, hessian
