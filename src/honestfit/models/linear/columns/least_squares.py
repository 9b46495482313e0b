"""A design's spectrum from a summary of [1, X, y]: its cross-products, or its QR factor."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr, solve_triangular

from honestfit.arrays import Floats
from honestfit.models.linear.spectrum import EPSILON, Spectrum

# Eigenvalues of a cross-product matrix below this share of the largest are rounding error.
ROUNDING = 3e-15
_SIMILAR_LENGTHS = 1e4


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The decomposition X - centre = U S Vᵀ, stored as the spectrum and `whitener` = V S⁻¹."""

    spectrum: Spectrum
    whitener: Floats  # (columns, rank)
    centre: Floats
    y_centre: float
    mean_leverage: float  # what the intercept adds to a row's leverage, per unit of weight
    solution: Floats  # at penalty 0
    precision: float  # the error to expect in a leverage
    lengths: Floats  # of the columns, as they were taken in judging the rank
    unidentified: Floats  # (columns, columns - rank); empty for a design wider than it is tall

    def coefficients(self, penalties: Floats) -> Floats:
        """Return the ridge coefficients, in shape (penalties, columns)."""
        spectrum = self.spectrum
        kept = spectrum.eigenvalues / (spectrum.eigenvalues + penalties[:, None])
        shrunk = (kept * spectrum.projections) @ self.whitener.T
        return np.where(penalties[:, None] == 0, self.solution, shrunk)


def from_gram(gram: Floats, worst_condition: float) -> LeastSquares | None:
    """Decompose the cross-products, or return None if that would lose too many digits.

    Every s² must be clearly zero, or above the largest divided by `worst_condition`.
    """
    weight, means = gram[0, 0], gram[0, 1:] / gram[0, 0]
    centred = gram[1:, 1:] - weight * np.outer(means, means)
    if not np.isfinite(centred).all():
        return None
    eigenvalues, vectors = np.linalg.eigh(centred[:-1, :-1])
    largest = max(eigenvalues.max(initial=0), gram.diagonal()[1:-1].max(initial=0))
    kept = eigenvalues > largest / worst_condition
    if (eigenvalues[~kept] > ROUNDING * largest).any():
        return None
    whitener = vectors[:, kept] / np.sqrt(eigenvalues[kept])
    projections = centred[-1, :-1] @ whitener
    # Good to rounding of the total only: callers measure it again when it is that small.
    outside = max(0.0, float(centred[-1, -1] - projections @ projections))
    return LeastSquares(
        spectrum=Spectrum(eigenvalues[kept], projections, outside),
        whitener=whitener,
        centre=means[:-1],
        y_centre=float(means[-1]),
        mean_leverage=1 / weight,
        solution=whitener @ projections,
        precision=EPSILON * largest / eigenvalues[kept].min(initial=largest or 1.0),
        lengths=np.ones(len(eigenvalues)),
        unidentified=vectors[:, ~kept],
    )


def from_factor(
    factor: Floats, tolerance: float, shortest: float, *, intercept: bool = True
) -> LeastSquares:
    """Decompose the QR factor. Rank is judged on unit-length columns, so units do not matter.

    A column shorter than `shortest` is not stretched further, as it may be rounding error.
    """
    means = factor[0, 1:] / factor[0, 0] * intercept
    design, target = factor[int(intercept) :, 1:-1], factor[int(intercept) :, -1]
    lengths = np.maximum(np.linalg.norm(factor[:, 1:-1], axis=0), shortest)
    lengths[lengths == 0] = 1
    scaled, columns = design / lengths, len(lengths)
    inverse = _full_rank_inverse(scaled, tolerance) if intercept else None
    unidentified = np.empty((columns, 0))
    if inverse is not None:
        whitener, projections = inverse / lengths[:, None], target[:columns]
        outside = target[columns:]
        solution = np.linalg.solve(design[:columns], projections)
        smallest = 1 / max(float(np.linalg.norm(inverse)), 1.0)
    else:
        left, values, right = np.linalg.svd(scaled, full_matrices=False)
        rank = int(np.sum(values > tolerance * values.max(initial=1.0)))
        whitener = (right[:rank] / lengths).T / values[:rank]
        if rank < columns:
            unidentified = (right[rank:] / lengths).T if _tall(design) else unidentified
            whitener = _of_minimum_norm(design, whitener, right[:rank], lengths, values[:rank])
        projections = target @ left[:, :rank]
        outside = target - left[:, :rank] @ projections
        solution, smallest = whitener @ projections, values[:rank].min(initial=1.0)
    # Decomposing the inverse is accurate for small s², which are the ones a penalty acts on.
    _, reach, rotation = np.linalg.svd(
        np.linalg.qr(whitener, "r") if not _tall(design) else whitener, full_matrices=False
    )
    eigenvalues = np.maximum(reach, EPSILON * reach.max(initial=0)) ** -2.0
    return LeastSquares(
        spectrum=Spectrum(eigenvalues, rotation @ projections, float(outside @ outside)),
        whitener=whitener @ rotation.T,
        centre=means[:-1],
        y_centre=float(means[-1]),
        mean_leverage=float(intercept / factor[0, 0] ** 2),
        solution=np.asarray(solution, dtype=np.float64),
        precision=EPSILON / smallest,
        lengths=lengths,
        unidentified=unidentified,
    )


def _of_minimum_norm(
    design: Floats, whitener: Floats, right: Floats, lengths: Floats, values: Floats
) -> Floats:
    """Choose, of all least-squares solutions, the one of minimum norm in the design's units.

    Where columns differ in length by many powers of ten, that projection would spoil the fit.
    The longest then count as shorter than they are; their coefficients hardly add to the norm.
    """
    allowed = max(1e-9, 100 * EPSILON / values.min(initial=1.0))
    for widest in (np.inf, 1e6, 1e3):
        capped = np.minimum(lengths, widest * lengths.min())
        solved = _pseudo_inverse(right, capped)
        projected: Floats = solved * (capped / lengths)[:, None] / values
        if np.abs(design @ (projected - whitener)).max(initial=0) <= allowed:
            return projected
    return whitener


def _pseudo_inverse(right: Floats, lengths: Floats) -> Floats:
    """Invert the orthonormal rows `right`, once their columns are multiplied by `lengths`."""
    wide, shares = right * lengths, np.linalg.norm(right, axis=0)
    used = lengths[shares > 1e-8]
    if used.max(initial=0) <= _SIMILAR_LENGTHS * used.min(initial=np.inf):
        span, triangle = np.linalg.qr(wide.T)
        return np.asarray(np.linalg.solve(triangle, span.T).T)

    # Sorted and pivoted, QR keeps the digits of the short columns too (Cox and Higham, 1998).
    longest_first = np.argsort(-lengths * shares)
    span, triangle, pivots = qr(wide.T[longest_first], mode="economic", pivoting=True)
    inverse = solve_triangular(triangle, span.T).T
    return np.asarray(inverse[np.argsort(longest_first)][:, np.argsort(pivots)])


def _tall(design: Floats) -> bool:
    return bool(design.shape[0] >= design.shape[1])


def _full_rank_inverse(triangle: Floats, tolerance: float) -> Floats | None:
    """Return the inverse, if a bound on the condition number makes an SVD needless."""
    columns = triangle.shape[1]
    if not _tall(triangle) or (np.abs(triangle.diagonal()) <= tolerance).any():
        return None
    inverse = np.asarray(np.linalg.inv(triangle[:columns]), dtype=np.float64)
    return inverse if np.abs(inverse).max(initial=0) * columns**1.5 * tolerance < 1 else None
