"""A design's spectrum from its kernel XXᵀ, with the intercept projected out exactly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.models.linear.columns.least_squares import ROUNDING
from honestfit.models.linear.leave_out import RowSpectrum
from honestfit.models.linear.spectrum import Spectrum

# Shares of the largest eigenvalue.
_FAINT, _CLEARLY_POSITIVE, _ZERO_AFTER_REFINING = 1e-7, 1e-11, 1e-22


def reflector(vector: Floats) -> Floats:
    """Return the Householder vector v for which I - vvᵀ turns `vector` onto the first axis."""
    axis = vector.copy()
    axis[0] += np.copysign(np.linalg.norm(vector), vector[0])
    length = np.linalg.norm(axis)
    return axis * np.sqrt(2) / length if length else axis


def _reflect(matrix: Floats, vector: Floats) -> tuple[Floats, Floats]:
    """Return a symmetric matrix in coordinates whose first axis is `vector`, and the reflector."""
    axis = reflector(vector)
    pull = matrix @ axis
    pull -= (axis @ pull) / 2 * axis
    change = np.column_stack([axis, pull]) @ np.vstack([pull, axis])
    return np.subtract(matrix, change, out=change), axis


@dataclass(frozen=True, eq=False)
class KernelEigen:
    rows: RowSpectrum
    null: Floats  # (n - 1 - rank, n): directions that no coefficients can fit
    rank_is_clear: bool  # squaring has not blurred which singular values are zero


def decompose(
    kernel: Floats, constant: Floats, y: Floats, correlate: Callable[[Floats], Floats] | None
) -> KernelEigen:
    """Return the spectrum of the centred kernel, with its eigenvectors.

    `correlate` gives the products of directions, of shape (k, n), with the columns, if affordable.
    """
    centred, axis = _reflect(kernel, constant)
    eigenvalues, inner = np.linalg.eigh(centred[1:, 1:])
    vectors = np.zeros((len(eigenvalues), len(axis)))
    vectors[:, 1:] = inner.T
    vectors -= np.outer(axis[1:] @ inner, axis)
    largest = max(eigenvalues[-1], kernel.diagonal().max()) or 1.0
    first = int(np.sum(eigenvalues <= ROUNDING * largest))
    smallest = eigenvalues[first:].min(initial=largest)
    blur, clear = ROUNDING * largest / smallest, not first or smallest > _CLEARLY_POSITIVE * largest
    if not clear and correlate is not None:
        # Squaring blurs only the smallest directions, so the design is asked about those alone.
        faint = int(np.sum(eigenvalues <= _FAINT * largest))
        turn, values, _ = np.linalg.svd(
            np.transpose(np.linalg.qr(correlate(vectors[:faint]).T, "r"))
        )
        eigenvalues[:faint], vectors[:faint] = values[::-1] ** 2, turn.T[::-1] @ vectors[:faint]
        first = int(np.sum(eigenvalues <= _ZERO_AFTER_REFINING * largest))
        blur, clear = np.sqrt(_ZERO_AFTER_REFINING * largest / eigenvalues[first:].min()) / 30, True
    projections = vectors @ y
    null, outside = vectors[:first], projections[:first]
    spectrum = Spectrum(eigenvalues[first:], projections[first:], float(outside @ outside))
    # Where the rank is unclear a leverage near one may be real, so it is not rounded to one.
    zero = np.clip(blur**2 * (first > 0 and clear), 1e-13, 1e-8)
    one_minus_leverage = np.einsum("ij,ij->j", null, null)
    below_one = one_minus_leverage >= zero
    residual, one_minus_leverage = outside @ null * below_one, one_minus_leverage * below_one
    rows = RowSpectrum(
        spectrum, vectors[first:], constant, residual, one_minus_leverage, max(zero, 1e-11)
    )
    return KernelEigen(rows, null, bool(clear))


def typical_entry(kernel: Floats) -> float:
    """Return the median of the diagonal."""
    return float(np.sort(kernel.diagonal())[len(kernel) // 2])


def has_full_rank(kernel: Floats, constant: Floats) -> bool:
    """Say whether the columns and the intercept can fit any y.

    Outlying rows do not blur this test.
    """
    spanned = kernel + typical_entry(kernel) * len(kernel) * np.outer(constant, constant)
    spanned[np.diag_indices_from(spanned)] *= 1 - 1e-12
    try:
        np.linalg.cholesky(spanned)
    except np.linalg.LinAlgError:
        return False
    return True
