"""The hyperprior: a Gaussian over the kernel's log weights, each a ratio to the noise variance."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, log

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.basis import SHARED, Kind, Part

# Typical weights. Those of main effects are shared out among the predictors.
_MAIN: dict[Kind, float] = {"line": 1.0, "levels": 1.0, "curve": 0.5, "detail": 0.5, "gap": 1.0}
_OTHER: dict[Kind, float] = {"factor": 0.6, "factor curve": 0.4, "unit": 1.0, "drift": 0.3}
_PAIRS, _NEXT_ORDER = 0.3, 0.4

# Standard deviations of what log weights have in common.
_SIGNAL_SD = 3.0  # everything that predicts
_KIND_SD = 1.2  # parts of one kind
_PREDICTOR_SD = 1.0  # parts of one predictor
_OWN_SD = 0.7
_ORDER_SD = 1.2
_NUISANCE_SD = 3.0
_FACTOR_TIE = 1.0


@dataclass(frozen=True)
class Belief:
    mean: Floats
    fixed: Floats  # covariance, without the part that makes predictors differ
    same_predictor: Floats

    @classmethod
    def about(cls, parts: Sequence[Part], predictors: int) -> "Belief":
        kinds = np.array([part.kind for part in parts])
        owner = np.array([part.predictor for part in parts])
        mean = np.log(
            [_MAIN[k] / predictors if k in _MAIN else _OTHER.get(k, 1.0) for k, _ in parts]
        )
        orders, factors = kinds == "order", int(np.sum(kinds == "factor"))
        mean[orders] = [
            log(_PAIRS * _NEXT_ORDER**k) - log(comb(factors, k + 2)) for k in range(orders.sum())
        ]
        signal = orders | np.isin(kinds, list(_MAIN))
        family = np.unique(np.where(kinds == "levels", "line", kinds), return_inverse=True)[1]
        own = np.where(orders, _ORDER_SD, _OWN_SD)
        own[np.isin(kinds, ["unit", "drift"])] = _NUISANCE_SD
        fixed = _SIGNAL_SD**2 * np.outer(signal, signal) + np.diag(own**2)
        fixed += _KIND_SD**2 * ((family[:, None] == family) & (kinds != "factor"))
        tie = np.where(signal, 1.0, _FACTOR_TIE)
        return cls(
            mean, fixed, np.outer(tie, tie) * ((owner[:, None] == owner) & (owner != SHARED))
        )

    def covariance(self, spread: float) -> Floats:
        return self.fixed + spread * self.same_predictor
