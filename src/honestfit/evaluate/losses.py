"""95% intervals for a loss such as MAE, and for the difference of two, from sums by unit."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from honestfit.arrays import Floats
from honestfit.data.metric import Metric
from honestfit.results.scores import AS_GOOD_SHARE, Difference, LossEstimate


@dataclass(frozen=True, eq=False)
class Losses:
    """The weighted loss of several predictions, summed over the rows of each independent unit."""

    metric: Metric
    sums: Floats  # (predictions, units)
    weights: Floats  # (units,)

    def score(self, j: int) -> float:
        return self.metric.score(float(self.sums[j].sum() / self.weights.sum()))

    def estimate(self, j: int, factor: float = 1.0) -> LossEstimate:
        """Return prediction j's score times `factor`, with a t interval for its logarithm."""
        score, units = self.score(j) * factor, len(self.weights)
        if units < 3:
            return LossEstimate(self.metric.name, score, None, None)
        reach = math.exp(_half_width(self._log_influence(j)))
        return LossEstimate(self.metric.name, score, score / reach, score * reach)

    def difference(self, j: int, against: int, names: list[str]) -> Difference | None:
        """Return how much less prediction `j` loses than `against`, or None with a single unit."""
        if len(self.weights) < 2:
            return None
        mine, theirs = self.score(j), self.score(against)
        reach = _half_width(theirs * self._log_influence(against) - mine * self._log_influence(j))
        gain, margin = theirs - mine, AS_GOOD_SHARE * min(mine, theirs)
        tie = abs(gain) <= max(reach, 1e-12 * theirs)
        interval = gain - reach, gain + reach
        return Difference(names[j], names[against], gain, *interval, tie, self.metric.name, margin)

    def _log_influence(self, j: int) -> Floats:
        """Return each unit's first-order effect on the logarithm of prediction j's score."""
        if not (total := self.sums[j].sum()):
            return np.zeros(len(self.weights))
        power = 0.5 if self.metric.takes_root else 1.0
        return np.asarray(power * (self.sums[j] / total - self.weights / self.weights.sum()))


def _half_width(influence: Floats) -> float:
    """Return half a 95% t interval, with 2n/(kurtosis - 1) degrees of freedom if that is fewer."""
    units, size = len(influence), float(np.linalg.norm(influence))
    if not size:
        return 0.0
    kurtosis = units * float(np.sum((influence / size) ** 4))
    degrees = min(max(2 * units / max(kurtosis - 1, 1e-9), 2), units - 1)
    return float(stdtrit(degrees, 0.975)) * size * math.sqrt(units / (units - 1))
