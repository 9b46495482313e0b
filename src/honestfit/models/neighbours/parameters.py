"""What the neighbours learn, on the unconstrained scale on which gradient descent moves it."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from honestfit.arrays import Floats, Singles
from honestfit.models.neighbours.kriging import Kriging
from honestfit.models.neighbours.model import Warp

REACH = 2.0  # scaled columns seldom lie further from 0
_PIECES = 8
_SLOPE_PRECISION, _MIXING_PRECISION, _SCALE_PRECISION = 2.0, 10.0, 0.3


@dataclass(frozen=True, eq=False)
class Parameters:
    """The metric, the kernel and the trust in the baseline. Gradients have the same form."""

    log_slopes: Floats  # (columns, pieces), of each column's broken line
    mixing: Floats  # (columns, columns), with a zero diagonal
    log_scales: Floats  # (columns,)
    log_kernel: Floats
    trust: Floats  # of shape ()

    @classmethod
    def initial(cls, columns: int, unexplained: float) -> "Parameters":
        """Start from a round metric. `unexplained` is the variance that the baseline leaves."""
        variances = max(unexplained, 1e-6) * np.array([0.4, 0.4, 0.1, 0.2, 1.1])
        return cls(
            np.zeros((columns, _PIECES)),
            np.zeros((columns, columns)),
            np.full(columns, np.log(0.7 / np.sqrt(columns))),
            np.log([*variances, 2.0]),
            np.array(1 - 0.3 * np.sqrt(min(unexplained, 1))),
        )

    def prior_gradient(self) -> "Parameters":
        """Return the gradient of a prior that favours straight lines and a round metric."""
        return Parameters(
            _SLOPE_PRECISION * self.log_slopes,
            _MIXING_PRECISION * self.mixing,
            _SCALE_PRECISION * (self.log_scales - self.log_scales.mean()),
            np.zeros_like(self.log_kernel),
            np.zeros_like(self.trust),
        )

    def arrays(self) -> list[Floats]:
        return [getattr(self, field.name) for field in fields(self)]

    @cached_property
    def kernel(self) -> Floats:
        return np.exp(self.log_kernel)

    @cached_property
    def _rises(self) -> Floats:
        return np.asarray(np.exp(self.log_slopes) * 2 * REACH / self.log_slopes.shape[1])

    @cached_property
    def warp(self) -> Warp:
        heights = np.zeros((len(self._rises), self._rises.shape[1] + 1))
        heights[:, 1:] = np.cumsum(self._rises, axis=1)
        matrix = (np.eye(len(self.mixing)) + self.mixing) * np.exp(self.log_scales)
        return Warp(heights - heights.mean(axis=1, keepdims=True), REACH, matrix)

    def gradient(self, columns: Singles, y: Floats, weights: Singles) -> "Parameters":
        """Return the gradient of the loss in `Kriging.gradients`.

        `columns` has shape (size, sets, columns), and its last column is the baseline. The other
        arguments have shape (size, sets).
        """
        from honestfit.models.neighbours.warp_loops import height_gradients

        flat, baseline = columns.reshape(-1, columns.shape[2]), columns[..., -1].copy()
        bent, matrix = self.warp.bent(flat), self.warp.matrix.astype(np.float32)
        points = matrix.T @ bent.reshape(columns.shape).mT
        kriging = Kriging(self.kernel, points, baseline, y - self.trust * baseline, weights)
        by_points, by_kernel, by_residuals = kriging.gradients()
        by_points = by_points.mT.reshape(flat.shape)
        by_matrix = bent.T @ by_points
        by_heights = height_gradients(flat, by_points @ matrix.T, self.log_slopes.shape[1], REACH)
        # A piece's rise lifts every knot after it.
        by_rises = np.cumsum(by_heights[:, :0:-1], axis=1)[:, ::-1]
        return Parameters(
            by_rises * self._rises,
            by_matrix * np.exp(self.log_scales) * (1 - np.eye(len(matrix))),
            (by_matrix * self.warp.matrix).sum(axis=0),
            by_kernel,
            np.array(-np.vdot(by_residuals, baseline)),
        )
