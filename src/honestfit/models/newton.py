"""Newton's method with step halving, for a negative log-likelihood with a quadratic penalty."""

from typing import NamedTuple

import numpy as np

from honestfit.arrays import Floats

_ROUNDING = 1e-12  # a relative rise in the loss that is too small to count as one


class Expansion(NamedTuple):
    """A negative log-likelihood, and its two derivatives in each row's linear predictor."""

    loss: float
    slope: Floats
    curvature: Floats

    def gradient(self, design: Floats) -> Floats:
        """Return the gradient in the coefficients, for a `design` of shape (columns, rows)."""
        return design @ self.slope

    def hessian(self, design: Floats) -> Floats:
        """Return XᵀCX, with X the design and C the diagonal matrix of curvatures."""
        weighted = design * np.sqrt(self.curvature)
        return np.asarray(weighted @ weighted.T)


class NewtonSearch:
    """A search for the β that minimises loss(β) + βᵀ · precision · β / 2.

    The caller measures the loss at `trial` and reports it to `advance`, so that several searches
    can share one pass over the rows. A search has converged once Newton's decrement gᵀH⁻¹g, the
    squared length of the next step in standard errors, is below `tolerance`.
    """

    def __init__(self, start: Floats, precision: Floats, tolerance: float) -> None:
        self.trial = self._best = start
        self.decrement = self._lowest_loss = np.inf
        self.hessian = precision  # of the penalised loss, as last measured
        self._precision, self._tolerance = precision, tolerance

    @property
    def converged(self) -> bool:
        return self.decrement < self._tolerance

    @property
    def estimate(self) -> Floats:
        """The best point so far. After convergence it includes the last step, which is small."""
        return self.trial if self.converged else self._best

    def advance(self, loss: float, gradient: Floats, hessian: Floats | None) -> None:
        """Take the unpenalised loss and its derivatives at `trial`, and choose the next trial.

        A step that raised the loss is halved. If `hessian` is None, the previous one is used.
        """
        penalty_gradient = self._precision @ self.trial
        loss += float(self.trial @ penalty_gradient) / 2
        if not loss <= self._lowest_loss + _ROUNDING * abs(self._lowest_loss):
            self.trial, self.decrement = (self._best + self.trial) / 2, np.inf
            return
        if hessian is not None:
            self.hessian = hessian + self._precision
        gradient = gradient + penalty_gradient
        step = np.linalg.solve(self.hessian, gradient)
        self._best, self._lowest_loss = self.trial, loss
        self.trial, self.decrement = self.trial - step, float(gradient @ step)
