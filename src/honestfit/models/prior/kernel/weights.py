"""What the kernel's weights mean, and what is believed of them before any target is seen.

Every weight is a ratio to the noise variance.
"""

from collections.abc import Sequence
from math import comb, log

import numpy as np

from honestfit.arrays import Floats
from honestfit.features.interactions.kernel import symmetric_sums
from honestfit.linalg import lapack
from honestfit.models.prior.kernel.additive import Features
from honestfit.models.prior.kernel.basis import SHARED, Part, PartKind

# Typical weights. Those of main effects are shared out among the predictors.
_MAIN: dict[PartKind, float] = {
    "line": 1.0,
    "levels": 1.0,
    "curve": 0.35,
    "detail": 0.35,
    "gap": 1.0,
}
_FACTOR: dict[PartKind, float] = {"factor": 0.6, "factor curve": 0.4}
_NUISANCE: dict[PartKind, float] = {"unit": 1.0, "drift": 0.3}
_PAIRS, _NEXT_ORDER = 0.2, 0.5

# Standard deviations of what log weights have in common.
_SIGNAL_SD = 3.0  # everything that predicts
_KIND_SD = 1.2  # parts of one kind
_PREDICTOR_SD = 0.7  # parts of one predictor
_OWN_SD = 0.7
_NUISANCE_SD = 3.0

LARGEST_RATIO = 1e7  # of any variance to the noise; Cholesky needs the rest of the digits


class VarianceComponents:
    """The meaning of each weight of the kernel on `features`, with an array entry for each."""

    def __init__(self, features: Features, parts: Sequence[Part], predictors: int) -> None:
        self.parts = parts
        self._kinds = np.array([part.kind for part in parts])
        self._predictors = max(predictors, 1)
        self.owners = np.array([part.predictor for part in parts])
        self._main = np.array([part.kind in _MAIN for part in parts])
        self._factor = np.array([part.kind in _FACTOR for part in parts])
        self._orders = self._kinds == "order"
        self.nuisance = np.array([part.kind in _NUISANCE for part in parts])
        self.signal = self._main | self._orders
        self._sizes = np.append(features.mean_squares(), np.ones(self._orders.sum()))
        self._factor_starts = np.flatnonzero(self._kinds[self._factor] == "factor")

    def hyperprior(self) -> tuple[Floats, Floats]:
        """Return the mean and the precision of a Gaussian over the log weights."""
        kinds, owners = self._kinds, self.owners
        typical = _MAIN | _FACTOR | _NUISANCE
        mean = np.log([typical.get(kind, 1.0) for kind in kinds.tolist()])
        mean[self._main] -= log(self._predictors)
        mean[self._orders] = [
            log(_PAIRS * _NEXT_ORDER**k) - log(comb(len(self._factor_starts), k + 2))
            for k in range(self._orders.sum())
        ]
        family = np.unique(np.where(kinds == "levels", "line", kinds), return_inverse=True)[1]
        covariance = np.diag(np.where(self.nuisance, _NUISANCE_SD, _OWN_SD) ** 2)
        covariance += _SIGNAL_SD**2 * np.outer(self.signal, self.signal)
        # The orders already carry the scale that factors have in common.
        covariance += _KIND_SD**2 * ((family[:, None] == family) & (kinds != "factor"))
        covariance += _PREDICTOR_SD**2 * ((owners[:, None] == owners) & (owners != SHARED))
        return mean, lapack.cholesky_inverse(lapack.cholesky(covariance))

    def order_variances(self, weights: Floats) -> Floats:
        """Return the prior variance of orders 1, 2, ..., were the predictors independent."""
        variances = weights * self._sizes
        by_order = variances[self._orders]
        factors = np.add.reduceat(variances[self._factor], self._factor_starts)
        sums = symmetric_sums(factors.tolist(), len(by_order) + 1)
        return np.append(variances[self._main].sum(), by_order * sums[2:])

    def nuisance_variance(self, weights: Floats) -> float:
        return float((weights * self._sizes)[self.nuisance].sum())

    def predictor_variances(self, weights: Floats, count: int) -> Floats:
        """Return each predictor's variance: its main effects and its share of products."""
        variances = weights * self._sizes
        if total := variances[self._factor].sum():
            variances[self._factor] *= self.order_variances(weights)[1:].sum() / total
        owned = self.owners != SHARED
        return np.bincount(self.owners[owned], variances[owned], count).astype(np.float64)

    def scaled(self, weights: Floats, factor: float) -> Floats:
        """Return weights whose signal has `factor` times the variance."""
        return np.where(self.signal, weights * factor, weights)

    def bounded(self, weights: Floats) -> Floats:
        signal = self.order_variances(weights).sum()
        weights = self.scaled(weights, LARGEST_RATIO / max(signal, LARGEST_RATIO))
        return np.where(self.nuisance, np.minimum(weights, LARGEST_RATIO), weights)
