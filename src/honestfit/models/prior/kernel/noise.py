"""Each row's noise variance, which depends on its weight, its fitted value and its residual."""

from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.models.prior.policy import gross_error_threshold

_OUTLIER_SDS = 3.0
_SLOPE_SD, _LONGEST_SLOPE_STEP, _STEEPEST_SLOPE = 0.5, 0.7, 1.5
# Scores count every row's error alike, and a model that trusts the quiet rows as much as the
# likelihood asks fits the noisy ones too loosely.
_SLOPE_KEPT = 0.6


@dataclass(frozen=True, eq=False)
class RowNoise:
    """Noise variances exp(log_variance_slope * level) * inflation / w, up to a scale.

    `level` is the row's standardised fitted value, and `inflation` exceeds 1 for outliers.
    """

    w: Floats
    level: Floats  # the standardised leave-one-out prediction
    log_variance_slope: float
    inflation: Floats
    adapts: bool

    @classmethod
    def robust(cls, y: Floats, w: Floats) -> "RowNoise":
        return cls(w, np.zeros_like(w), 0.0, _inflation((y - np.median(y)) * np.sqrt(w)), True)

    @classmethod
    def gaussian(cls, w: Floats) -> "RowNoise":
        return cls(w, np.zeros_like(w), 0.0, np.ones_like(w), False)

    def carried_over(self, y: Floats, w: Floats, shared: Ints, known: Ints) -> "RowNoise":
        """Return robust noise for more rows, whose `shared` ones are these rows' `known` ones."""
        noise = RowNoise.robust(y, w)
        noise.level[shared], noise.inflation[shared] = self.level[known], self.inflation[known]
        return replace(noise, log_variance_slope=self.log_variance_slope)

    def variances(self, share_of_slope: float = 1.0) -> Floats:
        return (
            np.exp(share_of_slope * self.log_variance_slope * self.level) * self.inflation / self.w
        )

    @property
    def for_prediction(self) -> Floats:
        return self.variances(_SLOPE_KEPT)

    def updated(self, y: Floats, dual: Floats, diagonal: Floats, scale: float) -> "RowNoise":
        """Re-estimate the noise from a fit whose contrast precision has this `diagonal`."""
        if not self.adapts:
            return self
        variances, residuals = self.variances(), dual / diagonal
        expected = np.maximum(1 / diagonal - variances, 0) + variances / self.inflation
        level = y - residuals - np.mean(y - residuals)
        level = np.clip(level / max(float(level.std()), 0.1 * np.sqrt(scale)), -2, 2)
        level -= level.mean()
        # One scoring step on the slope.
        reach, surprise = level * variances * diagonal, dual * residuals / scale
        gradient = reach @ (surprise - 1) / 2 - self.log_variance_slope / _SLOPE_SD**2
        curvature = reach**2 @ np.maximum(surprise, 1) / 2 + 1 / _SLOPE_SD**2
        step = min(max(gradient / curvature, -_LONGEST_SLOPE_STEP), _LONGEST_SLOPE_STEP)
        log_variance_slope = min(
            max(self.log_variance_slope + step, -_STEEPEST_SLOPE), _STEEPEST_SLOPE
        )
        return RowNoise(
            self.w,
            level,
            float(log_variance_slope),
            _inflation(residuals / np.sqrt(expected)),
            True,
        )


def skew_shift(residuals: Floats, w: Floats) -> float:
    """Return what to add to a fit that discounted a long tail, so that it predicts the mean.

    A tail counts in full. A few residuals far beyond it, such as slips of the pen, do not.
    """
    limit = gross_error_threshold(residuals * np.sqrt(w)) / np.sqrt(w)
    return float(np.average(residuals.clip(-limit, limit), weights=w))


def _outlier_threshold(residuals: Floats) -> float:
    """Return a multiple of the root mean square, with the largest residuals capped first."""
    squares = np.sort(residuals**2)
    outliers = min(2 + len(squares) // 50, len(squares) // 8)
    typical = np.minimum(squares, squares[-1 - outliers]).mean()
    return _OUTLIER_SDS * float(np.sqrt(typical or squares.mean() or 1.0))


def _inflation(residuals: Floats) -> Floats:
    """Widen the variance of a residual past the limit, so that its pull falls as in Student's t."""
    return np.maximum(1.0, (residuals / _outlier_threshold(residuals)) ** 2)
