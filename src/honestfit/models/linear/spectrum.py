"""Ridge at every penalty, from one singular value decomposition X = U S Vᵀ of the centred design.

Rows are multiplied by the root of their weight throughout. With t = Uᵀy, the penalty λ leaves
the share λ/(s² + λ) of each t unexplained, on top of what least squares leaves.
"""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats

EPSILON = float(np.finfo(np.float64).eps)
_STEPS_PER_DECADE = 4


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The squared singular values, t, and the residual sum of squares of least squares."""

    eigenvalues: Floats  # s², all positive
    projections: Floats  # t
    ols_rss: float  # the residual sum of squares of least squares

    def unexplained(self, penalties: Floats) -> Floats:
        """Return λ/(s² + λ), in shape (penalties, rank)."""
        return penalties[:, None] / (self.eigenvalues + penalties[:, None])

    def evidence_terms(self, penalties: Floats) -> tuple[Floats, Floats]:
        """Return log det(I + XXᵀ/λ) and yᵀ(I + XXᵀ/λ)⁻¹y."""
        share = self.unexplained(penalties)
        return -np.log(share).sum(axis=1), self.ols_rss + share @ self.projections**2

    def generalised_errors(self, penalties: Floats, rows: int) -> Floats:
        """Return the leave-one-out sum of squares if every row had the mean leverage (GCV)."""
        share = self.unexplained(penalties)
        one_minus_leverage = (rows - 1 - len(self.eigenvalues) + share.sum(axis=1)) / rows
        return np.asarray((self.ols_rss + share**2 @ self.projections**2) / one_minus_leverage**2)

    @property
    def extent(self) -> tuple[float, float]:
        """Return the smallest and the largest s²."""
        return (
            (self.eigenvalues.min(), self.eigenvalues.max())
            if len(self.eigenvalues)
            else (1.0, 1.0)
        )

    def penalty_grid(self) -> Floats:
        """Return penalties that run from shrinking everything away down to shrinking nothing."""
        smallest, largest = self.extent
        top, bottom = np.log10(largest) + 3, np.log10(max(smallest, largest * 1e-16)) - 5
        return np.asarray(10 ** np.arange(top, bottom, -1 / _STEPS_PER_DECADE), dtype=np.float64)


def best_penalty(penalties: Floats, errors: Floats) -> float:
    """Return the minimum of the parabola through a log grid's best point and its neighbours."""
    best = int(np.argmin(errors))
    if 0 < best < len(errors) - 1:
        before, at, after = errors[best - 1 : best + 2]
        if (curvature := before - 2 * at + after) > 1e-12 * at:
            step = penalties[best + 1] / penalties[best]
            return float(penalties[best] * step ** ((before - after) / (2 * curvature)))
    return float(penalties[best])
