"""The losses that trees can minimise, each with its link and its derivatives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, logit, xlogy

from honestfit.arrays import Floats

ObjectiveName = Literal["squared", "absolute", "poisson", "logistic"]
_TINY = 1e-12


@dataclass(frozen=True)
class Objective:
    """Trees add up to a score, and `inverse_link` turns the score into a prediction."""

    start: Callable[[Floats, Floats], float]  # the best constant score, of y and the weights
    inverse_link: Callable[[Floats], Floats]
    loss: Callable[[Floats, Floats], Floats]  # of y and the predictions
    # Of y and the predictions: minus the loss's slope by the score, and its curvature.
    derivatives: Callable[[Floats, Floats], tuple[Floats, Floats]]
    largest_step: float = np.inf  # of one leaf, since Newton's method overshoots on a link


def _mean(y: Floats, w: Floats) -> float:
    return float(np.average(y, weights=w))


def _median(y: Floats, w: Floats) -> float:
    return float(np.quantile(y, 0.5, weights=w, method="inverted_cdf"))


def _absolute_derivatives(y: Floats, predicted: Floats) -> tuple[Floats, Floats]:
    """The absolute loss has no curvature, so steps are sized by the mean absolute error."""
    errors = y - predicted
    return np.sign(errors) * np.abs(errors).mean(), np.ones(len(y))


def _poisson_deviance(y: Floats, mean: Floats) -> Floats:
    least = _TINY * (float(y.mean()) or 1.0)  # in the target's own units, which may be very small
    return np.asarray(2 * (xlogy(y, y / np.maximum(mean, least)) - y + mean))


def _log_loss(y: Floats, probability: Floats) -> Floats:
    probability = np.clip(probability, _TINY, 1 - _TINY)
    return np.asarray(-xlogy(y, probability) - xlogy(1 - y, 1 - probability))


OBJECTIVES: dict[str, Objective] = {
    "squared": Objective(
        start=_mean,
        inverse_link=np.asarray,
        loss=lambda y, mean: (y - mean) ** 2,
        derivatives=lambda y, mean: (y - mean, np.ones(len(y))),
    ),
    "absolute": Objective(
        start=_median,
        inverse_link=np.asarray,
        loss=lambda y, median: np.abs(y - median),
        derivatives=_absolute_derivatives,
    ),
    "poisson": Objective(
        start=lambda y, w: float(np.log(_mean(y, w) or np.finfo(np.float64).tiny)),
        inverse_link=np.exp,
        loss=_poisson_deviance,
        derivatives=lambda y, mean: (y - mean, mean),
        largest_step=2.0,
    ),
    "logistic": Objective(
        start=lambda y, w: float(logit(np.clip(_mean(y, w), _TINY, 1 - _TINY))),
        inverse_link=expit,
        loss=_log_loss,
        derivatives=lambda y, probability: (y - probability, probability * (1 - probability)),
        largest_step=4.0,
    ),
}
