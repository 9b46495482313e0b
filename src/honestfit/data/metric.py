"""The losses by which a model can be chosen."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats


@dataclass(frozen=True)
class Metric:
    """A loss for each row, the constant that minimises it, and the score made from its mean.

    Squared error is measured on the scale that is fitted, and other losses in the user's units.
    """

    name: str
    loss: Callable[[Floats, Floats], Floats]  # of the truth and the predictions
    best_constant: Callable[[Floats, Floats], float]  # of the truth and the weights
    takes_root: bool = False
    lowest_target: float = -math.inf  # below which the loss is undefined
    constant_name: str = "the mean"  # what to call the best constant

    @property
    def is_squared_error(self) -> bool:
        """Whether it ranks models as R² does."""
        return self.loss is _squared_error

    def score(self, mean_loss: float) -> float:
        """Return the figure that is reported for a mean loss, which may be its root."""
        return math.sqrt(mean_loss) if self.takes_root else mean_loss


def _squared_error(truth: Floats, predicted: Floats) -> Floats:
    return (truth - predicted) ** 2


def _absolute_error(truth: Floats, predicted: Floats) -> Floats:
    return np.abs(truth - predicted)


def _squared_log_error(truth: Floats, predicted: Floats) -> Floats:
    return _squared_error(np.log1p(truth), np.log1p(np.maximum(predicted, 0)))


def _mean(truth: Floats, weights: Floats) -> float:
    return float(np.average(truth, weights=weights))


def _median(truth: Floats, weights: Floats) -> float:
    return float(np.quantile(truth, 0.5, weights=weights, method="inverted_cdf"))


def _mean_of_logs(truth: Floats, weights: Floats) -> float:
    return math.expm1(_mean(np.log1p(truth), weights))


R2 = Metric("r2", _squared_error, _mean)
RMSE = Metric("rmse", _squared_error, _mean, takes_root=True)
MAE = Metric("mae", _absolute_error, _median, constant_name="the median")
RMSLE = Metric(
    "rmsle",
    _squared_log_error,
    _mean_of_logs,
    takes_root=True,
    lowest_target=0.0,
    constant_name="the best constant",
)
METRICS = {metric.name: metric for metric in (R2, RMSE, MAE, RMSLE)}
