"""Predicting the last point of each small set from the others, and the gradient of doing so.

The covariance of two points at distance r, whose baselines differ from the last point's by g and
g', is

    rough·exp(−r) + smooth·(1 + s + s²/3)·exp(−s) + level + slope·g·g',    s = ratio·r,

which is Matérn ½ plus Matérn 5/2 plus a local line in the baseline. A row of weight w adds
noise / w to its own variance.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Floats, Ints

Singles = NDArray[np.float32]
KERNEL_PARAMETERS = ("rough", "smooth", "level", "slope", "noise", "ratio")
_JITTER = 3e-6  # as a share of the variance, which covers the rounding of single precision
_DENSITY_SHARE = 0.5
_LARGEST_ERROR = 2.5  # in root mean squares of the batch, so that no one row steers the descent


@cache
def _pairs(size: int) -> tuple[Ints, Ints, Ints]:
    """Return the two points of each packed pair, and the pairs that lie on the diagonal."""
    first, second = np.tril_indices(size)
    return first, second, np.flatnonzero(first == second)


@dataclass(frozen=True, eq=False)
class Kriging:
    """Sets of neighbours, each followed by its query. Arrays have the sets on their last axis."""

    kernel: Floats  # the values of KERNEL_PARAMETERS
    points: Singles  # (size, coordinates, sets)
    baseline: Singles  # (size, sets)
    residuals: Floats  # (size, sets); the query's is used only by `gradients`
    weights: Singles  # (size, sets)

    @cached_property
    def _distances(self) -> Singles:
        from honestfit.models.neighbours.loops import pair_distances

        return pair_distances(self.points)

    @cached_property
    def _parts(self) -> tuple[Singles, Singles, Singles, Singles, Singles]:
        """The rough, smooth and slope correlations of each pair, with s and exp(−s)."""
        first, second, _ = _pairs(len(self.points))
        scaled, centred = (
            self._distances * float(self.kernel[-1]),
            self.baseline - self.baseline[-1],
        )
        decay = np.exp(-np.minimum(scaled, 30))  # smaller values would be slow subnormals
        smooth = (1 + scaled * (1 + scaled / 3)) * decay
        rough = np.exp(-np.minimum(self._distances, 30))
        return rough, smooth, centred[first] * centred[second], scaled, decay

    @cached_property
    def _solved(self) -> tuple[Floats, Floats, Floats]:
        """The kriging weights K⁻¹k, the dual weights K⁻¹y, and the query's variance."""
        from honestfit.models.neighbours.loops import solve

        rough, smooth, level, slope, noise, _ = self.kernel.tolist()
        size, parts = len(self.points), self._parts
        covariance = (rough * parts[0] + smooth * parts[1] + slope * parts[2]).astype(np.float64)
        diagonal = _pairs(size)[2]
        covariance[diagonal] += _JITTER * covariance[diagonal] + noise / self.weights
        covariance += level
        with_query = covariance[-size:-1]
        sides = np.stack([with_query, self.residuals[:-1]])
        solve(covariance, sides)
        variance = covariance[-1] - (sides[0] * with_query).sum(axis=0)
        return sides[0], sides[1], np.maximum(variance, 1e-12)

    def predictions(self) -> Floats:
        """Return the expected residual of each query."""
        return np.asarray((self._solved[0] * self.residuals[:-1]).sum(axis=0))

    def gradients(self) -> tuple[Singles, Floats, Floats]:
        """Return the loss's gradients by the points, the log of the kernel, and the residuals.

        With e a query's error and v its variance, the loss sums (e²/mean(v) + e²/v + log v)/4, in
        which the mean is held fixed. Squared error is what counts, but the log density has the
        steadier gradient. Large errors are clipped. With u = (−K⁻¹k, 1) and b = (K⁻¹y, 0), a change
        dC of the set's covariance gives de = −u'dC b and dv = u'dC u.
        """
        from honestfit.models.neighbours.loops import point_gradients

        kriging_weights, dual, variance = self._solved
        u = np.vstack([-kriging_weights, np.ones_like(variance)])
        error = (u * self.residuals).sum(axis=0)
        limit = _LARGEST_ERROR * np.sqrt(np.mean(error**2))
        error = error.clip(-limit, limit)
        by_error = error * ((1 - _DENSITY_SHARE) / variance.mean() + _DENSITY_SHARE / variance)
        by_variance = _DENSITY_SHARE / 2 * (1 - error**2 / variance) / variance
        right = by_variance * u - by_error * np.vstack([dual, np.zeros_like(variance)])
        first, second, diagonal = _pairs(len(u))
        left, right = u.astype(np.float32), right.astype(np.float32)
        by_pair = left[first] * right[second] + right[first] * left[second]
        by_pair[diagonal] /= 2

        rough, smooth, slope, scaled, decay = self._parts
        ratio = float(self.kernel[-1])
        # Minus the smooth correlation's derivative by s, over s.
        falling = by_pair * (1 + scaled) * decay * (float(self.kernel[1]) / 3)
        by_kernel = self.kernel * [
            np.vdot(by_pair, rough),
            np.vdot(by_pair, smooth),
            by_pair.sum(),
            np.vdot(by_pair, slope),
            (by_pair[diagonal] / self.weights).sum(),
            -np.vdot(falling, scaled * scaled) / ratio,
        ]
        pulls = by_pair * rough * -float(self.kernel[0]) / np.maximum(self._distances, 1e-4)
        pulls -= falling * ratio**2
        return point_gradients(self.points, pulls), by_kernel, by_error * u
