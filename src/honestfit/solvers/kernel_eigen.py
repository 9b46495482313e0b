"""A design's spectrum from its kernel XXᵀ, with the intercept projected out exactly."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.solvers.least_squares import ROUNDING
from honestfit.solvers.leave_out import RowSpectrum
from honestfit.solvers.spectrum import Spectrum

_CLEARLY_POSITIVE = 1e-11


def _reflector(vector: Floats) -> Floats:
    """v such that I - vvᵀ turns `vector` onto the first axis."""
    axis = vector.copy()
    axis[0] += np.copysign(np.linalg.norm(vector), vector[0])
    length = np.linalg.norm(axis)
    return axis * np.sqrt(2) / length if length else axis


def reflect(matrix: Floats, vector: Floats) -> tuple[Floats, Floats]:
    """A symmetric matrix in coordinates whose first axis is `vector`, and the reflector."""
    axis = _reflector(vector)
    pull = matrix @ axis
    pull -= (axis @ pull) / 2 * axis
    change = np.column_stack([axis, pull]) @ np.vstack([pull, axis])
    return np.subtract(matrix, change, out=change), axis


def contrasts(kernel: Floats, constant: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """The kernel and y on the n - 1 directions orthogonal to `constant`, and the reflector."""
    reflected, axis = reflect(kernel, constant)
    return reflected[1:, 1:], (y - axis * (axis @ y))[1:], axis


@dataclass(frozen=True)
class KernelEigen:
    rows: RowSpectrum
    null: Floats  # (n - 1 - rank, n): directions that no coefficients can fit
    rank_is_clear: bool  # squaring has not blurred which singular values are zero


def decompose(kernel: Floats, constant: Floats, y: Floats) -> KernelEigen:
    centred, y, axis = contrasts(kernel, constant, y)
    squares, inner = np.linalg.eigh(centred)
    vectors = np.zeros((len(y), len(axis)))
    vectors[:, 1:] = inner.T
    vectors -= np.outer(axis[1:] @ inner, axis)
    projections = y @ inner
    largest = max(squares[-1], kernel.diagonal().max())
    first = int(np.sum(squares <= ROUNDING * largest))
    null, outside = vectors[:first], projections[:first]
    spectrum = Spectrum(squares[first:], projections[first:], float(outside @ outside))
    smallest = squares[first:].min(initial=largest or 1.0)
    zero = max(1e-13, (ROUNDING * largest / smallest) ** 2 * (first > 0))
    slack = np.einsum("ij,ij->j", null, null)
    shared = slack >= zero
    rows = RowSpectrum(
        spectrum,
        vectors[first:],
        constant,
        outside @ null * shared,
        slack * shared,
        max(zero, 1e-11),
    )
    return KernelEigen(rows, null, not first or smallest > _CLEARLY_POSITIVE * largest)


def has_full_rank(kernel: Floats, constant: Floats) -> bool:
    """Whether the columns and the intercept can fit any y. Outlying rows do not blur this test."""
    spanned = kernel + np.median(kernel.diagonal()) * len(kernel) * np.outer(constant, constant)
    spanned[np.diag_indices_from(spanned)] *= 1 - 1e-12
    try:
        np.linalg.cholesky(spanned)
    except np.linalg.LinAlgError:
        return False
    return True
