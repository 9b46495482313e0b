"""95% intervals for a loss such as MAE, and for the difference of two, from sums by unit."""

import math
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.metric import Metric
from honestfit.evaluate.t_intervals import effective_degrees, standard_error, t_quantile
from honestfit.results.scores import AS_GOOD_SHARE, Difference, LossEstimate


@dataclass(frozen=True, eq=False)
class Losses:
    """The weighted loss of several predictions, summed over the rows of each independent unit."""

    metric: Metric
    sums: Floats  # (predictions, units)
    weights: Floats  # (units,)

    def score(self, j: int) -> float:
        """Return prediction j's MAE or RMSLE."""
        return self.metric.score(float(self.sums[j].sum() / self.weights.sum()))

    def estimate(self, j: int, factor: float = 1.0) -> LossEstimate:
        """Return prediction j's score times `factor`, with a t interval for its logarithm."""
        score, units = self.score(j) * factor, len(self.weights)
        if units < 3:
            return LossEstimate(self.metric.name, score, None, None)
        ratio = math.exp(_half_width(self._log_influence(j)))
        return LossEstimate(self.metric.name, score, score / ratio, score * ratio)

    def difference(self, j: int, against: int, names: list[str]) -> Difference | None:
        """Return how much less prediction `j` loses than `against`, or None with a single unit."""
        if len(self.weights) < 2:
            return None
        own, other = self.score(j), self.score(against)
        half_width = _half_width(
            other * self._log_influence(against) - own * self._log_influence(j)
        )
        gain, margin = other - own, AS_GOOD_SHARE * min(own, other)
        tie = abs(gain) <= max(half_width, 1e-12 * other)
        interval = gain - half_width, gain + half_width
        return Difference(names[j], names[against], gain, *interval, tie, self.metric.name, margin)

    def _log_influence(self, j: int) -> Floats:
        """Return each unit's first-order effect on the logarithm of prediction j's score."""
        if not (total := self.sums[j].sum()):
            return np.zeros(len(self.weights))
        power = 0.5 if self.metric.takes_root else 1.0
        return np.asarray(power * (self.sums[j] / total - self.weights / self.weights.sum()))


def _half_width(influence: Floats) -> float:
    return t_quantile(effective_degrees(influence)) * standard_error(influence)
