"""Predicting the last point of each small set from the others, and the gradient of doing so.

The covariance of two points at distance r, whose baselines differ from the last point's by g and
g', is

    rough·exp(−r) + smooth·(1 + s + s²/3)·exp(−s) + level + slope·g·g',    s = ratio·r,

which is Matérn ½ plus Matérn 5/2 plus a local line in the baseline. A row of weight w adds
noise / w to its own variance.
"""

import numpy as np

from honestfit.arrays import Floats, Singles

KERNEL_PARAMETERS = ("rough", "smooth", "level", "slope", "noise", "ratio")


class Kriging:
    """Sets of neighbours, each followed by its query. Arrays have the sets on their last axis.

    `kernel` holds the values of `KERNEL_PARAMETERS`. `points` has shape (size, coordinates, sets),
    and the other arrays (size, sets). The query's own residual is used only by `gradients`.
    """

    def __init__(
        self,
        kernel: Floats,
        points: Singles,
        baseline: Singles,
        residuals: Floats,
        weights: Singles,
    ) -> None:
        from honestfit.models.neighbours.kriging_loops import covariances, pair_distances, solve

        distances, exponents = pair_distances(points, kernel[-1])
        decays = np.exp(exponents, out=exponents)  # numpy's vectorises, and numba's does not
        self._kernel, self._points, self._residuals = kernel, points, residuals
        self._pairs = distances, decays, baseline - baseline[-1], weights
        self._solved = solve(covariances(kernel, *self._pairs), residuals)

    def predictions(self) -> Floats:
        """Return the expected residual of each query."""
        return np.asarray(-(self._solved[0][:-1] * self._residuals[:-1]).sum(axis=0))

    def gradients(self) -> tuple[Singles, Floats, Floats]:
        """Return the loss's gradients by the points, the log of the kernel, and the residuals.

        With e a query's error and v its variance, the loss sums (e²/mean(v) + e²/v + log v)/4, in
        which the mean is held fixed. Squared error is what counts, but the log density has the
        steadier gradient. Large errors are clipped.
        """
        from honestfit.models.neighbours import kriging_loops as loops

        by_pair, by_residuals = loops.pair_gradients(*self._solved, self._residuals)
        by_kernel = loops.kernel_gradients(by_pair, self._kernel, *self._pairs)
        return loops.point_gradients(self._points, by_pair), self._kernel * by_kernel, by_residuals
