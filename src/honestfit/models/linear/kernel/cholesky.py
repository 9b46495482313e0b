"""Solve a full-rank kernel at a few penalties, without computing its eigenvectors."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpttrf

from honestfit.arrays import Floats
from honestfit.linalg import lapack
from honestfit.models.linear.kernel.eigen import reflector, typical_entry

_CLEARLY_POSITIVE = 1e-12
_MOST_SPREAD = 20  # the typical eigenvalue times the mean reciprocal


@dataclass(frozen=True, eq=False)
class Tridiagonal:
    """The centred kernel in a basis whose last axis is y, where the evidence costs O(n)."""

    diagonal: Floats
    beside: Floats
    y_squares: float

    @classmethod
    def of(
        cls, kernel: Floats, constant: Floats, y: Floats, scratch: Floats, dtype: type
    ) -> "Tridiagonal | None":
        """Reduce the kernel, or return None unless it clearly has full rank.

        `scratch` has the kernel's shape.
        """
        # Two reflections, applied as one update, turn the first axes onto the constant and y.
        first = reflector(constant)
        y = (y - first * (first @ y))[1:]
        second = np.append(0, reflector(y))
        axes = np.array([first, second])
        shear = np.array([first - second * (first @ second), second])
        pulls = axes @ kernel
        pulls -= (pulls @ axes.T) @ shear / 2
        turned = _square(scratch, len(y), dtype)
        update: Floats = np.vstack([shear, pulls], dtype=dtype)[:, 1:]
        np.matmul(update.T, np.roll(update, 2, axis=0), out=turned)
        diagonal, beside = lapack.tridiagonalise(np.subtract(kernel[1:, 1:], turned, out=turned))
        form = cls(diagonal[::-1].copy(), beside[::-1].copy(), float(y @ y))
        return None if dpttrf(form.diagonal - form.extent[0], form.beside)[2] else form

    @property
    def extent(self) -> tuple[float, float]:
        """Return a lower and an upper bound on the eigenvalues."""
        largest = float(self.diagonal.max() + 2 * np.abs(self.beside).max())
        return _CLEARLY_POSITIVE * largest, largest

    def evidence_terms(self, penalties: Floats) -> tuple[Floats, Floats]:
        """Do as `Spectrum.evidence_terms` does.

        The last entry of T⁻¹ is one over the last pivot.
        """
        pivots = np.array([dpttrf(self.diagonal + each, self.beside)[0] for each in penalties])
        pivots /= penalties[:, None]
        return np.log(pivots).sum(axis=1), self.y_squares / pivots[:, -1]


def dual_and_precision(
    kernel: Floats, constant: Floats, y: Floats, penalty: float, scratch: Floats, dtype: type
) -> tuple[Floats, Floats]:
    """Return Qy and the diagonal of Q, where Q = (I - H) / λ for the hat matrix H."""
    # Any multiple of the intercept's kernel leaves Q as it is, and this one keeps the sum regular.
    lift = constant * typical_entry(kernel)
    matrix = _square(scratch, len(y), dtype)
    lifted = lift[0] * constant[0] if np.ptp(constant) == 0 else np.outer(lift, constant, matrix)
    np.add(kernel, lifted, out=matrix)
    matrix.flat[:: len(matrix) + 1] += penalty
    inverse = lapack.invert_factor(lapack.cholesky(matrix))
    size = np.abs(y).max()
    sides: Floats = np.vstack([constant, y / size]).astype(dtype)
    to_constant, to_y = ((sides @ inverse.T) @ inverse) * np.array([[1.0], [size]])
    to_constant /= np.sqrt(to_constant @ constant)
    diagonal = np.einsum("ij,ij->j", inverse, inverse) - to_constant**2
    return to_y - to_constant * (to_constant @ y), diagonal


def suits_single_precision(kernel: Floats, diagonal: Floats, penalty: float) -> bool:
    """Say whether the eigenvalues are alike, from Q's `diagonal` at a penalty below them all."""
    typical = float(np.linalg.norm(kernel)) / len(kernel) ** 0.5
    alike = typical * diagonal.mean() < _MOST_SPREAD and penalty * diagonal.sum() < 0.01
    return bool(alike and 1e-10 < typical < 1e10)


def _square(scratch: Floats, size: int, dtype: type) -> Floats:
    """Return a matrix in memory that has been used before, and so causes no page faults."""
    return np.ndarray((size, size), dtype, scratch)
