"""Mergeable sums from which every score of a set of predictions follows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from honestfit.arrays import Floats, differ
from honestfit.results.scores import Scores

_ROUNDING = 1e-30  # of a squared value


@dataclass(frozen=True, eq=False)
class Moments:
    """Weighted moments of the truth, and of each prediction's errors (truth minus prediction)."""

    n: int
    weight: float
    mean: float
    tss: float
    constant: float | None  # the truth's value, if it has only one
    mean_error: Floats
    rss: Floats
    absolute: Floats  # the sum of absolute errors
    spread: Floats  # the predictions' own sum of squares
    covariation: Floats  # their sum of products with the truth

    @classmethod
    def of(
        cls, y: Floats, w: Floats | None, errors: Floats, scratch: Floats | None = None
    ) -> "Moments":
        """Summarise `errors` of shape (predictions, rows). A `w` of None means equal weights.

        `scratch` is working space with one more row than `errors`, for callers that reuse it.
        """
        scratch = np.empty((len(errors) + 1, len(y))) if scratch is None else scratch
        weight = float(len(y) if w is None else w.sum())
        mean = float(y.sum() if w is None else y @ w) / weight
        centred = np.subtract(y, mean, out=scratch[0])
        tss = float((centred if w is None else np.multiply(centred, w, out=scratch[1])) @ centred)
        constant = None
        if tss <= 1e-20 * weight * mean * mean and not differ(y.min(), y.max()):
            constant, mean, tss = float(y[0]), float(y[0]), 0.0
        weighted = errors if w is None else np.multiply(errors, w, out=scratch[1:])
        mean_error, rss = weighted.sum(axis=1) / weight, np.vecdot(weighted, errors)
        covariation = tss - weighted @ centred
        spread = 2 * covariation - tss + rss - weight * mean_error**2
        # Where that shortcut loses its digits to cancellation, the sums are taken directly.
        for j in np.flatnonzero(spread < 1e-3 * (tss + rss)):
            predicted = centred - (errors[j] - mean_error[j])
            predicted -= np.average(predicted, weights=w)
            weighted_predicted = predicted if w is None else predicted * w
            spread[j], covariation[j] = weighted_predicted @ predicted, weighted_predicted @ centred
        absolute = np.abs(weighted, out=scratch[:-1] if w is None else weighted).sum(axis=1)
        return cls(
            len(y), weight, mean, tss, constant, mean_error, rss, absolute, spread, covariation
        )

    def merge(self, later: "Moments") -> "Moments":
        """Combine two sets of rows by the pairwise update of Chan, Golub and LeVeque."""
        weight = self.weight + later.weight
        share = later.weight / weight
        truth_shift, error_shift = later.mean - self.mean, later.mean_error - self.mean_error
        predicted_shift, between = truth_shift - error_shift, self.weight * share
        constants: list[Any] = [self.constant, later.constant]
        return Moments(
            self.n + later.n,
            weight,
            self.mean + share * truth_shift,
            self.tss + later.tss + between * truth_shift**2,
            None if None in constants or differ(*sorted(constants)) else self.constant,
            self.mean_error + share * error_shift,
            self.rss + later.rss,
            self.absolute + later.absolute,
            self.spread + later.spread + between * predicted_shift**2,
            self.covariation + later.covariation + between * truth_shift * predicted_shift,
        )

    def scores(self, j: int, train_mean: float | None = None) -> Scores:
        """Return prediction j's scores, with R² = 1 - RSS/TSS = cor² - scale_gap - bias_gap.

        That is Murphy's (1988) decomposition of the skill score.
        """
        rss, spread = float(self.rss[j]), float(self.spread[j])
        mean_error = float(self.mean_error[j])
        r2 = cor2 = scale_gap = bias_gap = against_train = None
        reasons: dict[str, str] = {}
        if self.constant is not None or not self.tss:
            cause = "the true values are all the same, so there is no variance to explain"
            reasons = dict.fromkeys(("r2", "cor2", "scale_gap", "bias_gap"), cause)
        else:
            r2, bias_gap = 1 - rss / self.tss, mean_error**2 * self.weight / self.tss
            if spread > _ROUNDING * (self.tss + rss + self.weight * self.mean**2):
                correlation = float(self.covariation[j]) / math.sqrt(spread) / math.sqrt(self.tss)
                cor2 = min(1.0, correlation**2)
                scale_gap = (correlation - math.sqrt(spread / self.tss)) ** 2
            else:
                reasons = dict.fromkeys(("cor2", "scale_gap"), "the predictions are all the same")
        if train_mean is not None:
            if baseline := self.tss + self.weight * (self.mean - train_mean) ** 2:
                against_train = 1 - rss / baseline
            else:
                reasons["r2_train_mean"] = "every true value equals the training mean"
        return Scores(
            n=self.n,
            r2=r2,
            cor2=cor2,
            mse=rss / self.weight,
            rmse=math.sqrt(rss / self.weight),
            mae=float(self.absolute[j]) / self.weight,
            rss=rss,
            tss=self.tss,
            mean_error=mean_error,
            scale_gap=scale_gap,
            bias_gap=bias_gap,
            r2_train_mean=against_train,
            reasons=reasons,
        )
