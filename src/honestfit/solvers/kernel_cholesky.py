"""A full-rank kernel at a few penalties, for about half the price of its eigenvectors."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpttrf

from honestfit.arrays import Floats
from honestfit.solvers import lapack
from honestfit.solvers.kernel_eigen import contrasts, reflect

_CLEARLY_POSITIVE = 1e-12


@dataclass(frozen=True)
class Tridiagonal:
    """The centred kernel in a basis whose last axis is y, where the evidence costs O(n)."""

    diagonal: Floats
    beside: Floats
    y_squares: float

    @classmethod
    def of(cls, kernel: Floats, constant: Floats, y: Floats) -> "Tridiagonal | None":
        """None unless the kernel clearly has full rank."""
        centred, y, _ = contrasts(kernel, constant, y)
        diagonal, beside = lapack.tridiagonalise(reflect(centred, y)[0])
        form = cls(diagonal[::-1].copy(), beside[::-1].copy(), float(y @ y))
        return None if dpttrf(form.diagonal - form.extent[0], form.beside)[2] else form

    @property
    def extent(self) -> tuple[float, float]:
        """Bounds on the eigenvalues."""
        largest = float(self.diagonal.max() + 2 * np.abs(self.beside).max())
        return _CLEARLY_POSITIVE * largest, largest

    def evidence_terms(self, penalties: Floats) -> tuple[Floats, Floats]:
        """As `Spectrum.evidence_terms`. The last entry of T⁻¹ is one over the last pivot."""
        pivots = np.array([dpttrf(self.diagonal + each, self.beside)[0] for each in penalties])
        pivots /= penalties[:, None]
        return np.log(pivots).sum(axis=1), self.y_squares / pivots[:, -1]


def dual_and_slack(
    kernel: Floats, constant: Floats, y: Floats, penalty: float
) -> tuple[Floats, Floats]:
    """Qy and the diagonal of Q, where Q = P/λ."""
    # Any multiple of the intercept's kernel leaves Q as it is, and this one keeps the sum regular.
    matrix = np.outer(constant * np.median(kernel.diagonal()), constant)
    matrix += kernel
    matrix[np.diag_indices_from(matrix)] += penalty
    inverse = lapack.invert_factor(lapack.cholesky(matrix))
    to_constant, to_y = (np.vstack([constant, y]) @ inverse.T) @ inverse
    to_constant /= np.sqrt(to_constant @ constant)
    diagonal = np.einsum("ij,ij->j", inverse, inverse) - to_constant**2
    return to_y - to_constant * (to_constant @ y), diagonal
