"""Linear combinations of a least-squares fit's coefficients, and comparisons of nested fits.

A fit has orthonormal coordinates [constant, U]: the weighted design, whitened. The coefficients are
a linear map of y's coordinates there, and the rows of that map are called loadings.
"""

from collections.abc import Callable

import numpy as np

from honestfit.arrays import Bools, Floats, add_each_into
from honestfit.data.chunk import Chunk
from honestfit.features.basis import piece_slices
from honestfit.features.rows import Rows
from honestfit.models.linear.columns.system import ColumnSolution

# Takes rows for the intercept and each column, and returns a row for each combination of them.
Combinations = Callable[[Floats], Floats]


def loadings(solved: ColumnSolution) -> Floats:
    """Return the loadings of the intercept and of each column's coefficient."""
    constant = np.zeros((len(solved.fit.centre) + 1, 1))
    constant[0] = np.sqrt(solved.fit.mean_leverage)
    return np.hstack([constant, _with_intercept(solved, solved.fit.whitener)])


def coordinates(solved: ColumnSolution) -> Floats:
    """Return y's coordinates on [constant, U]. The first is 0 if there is no intercept."""
    constant = 0.0
    if solved.has_intercept:
        constant = (solved.y_mean + solved.fit.y_centre) / np.sqrt(solved.fit.mean_leverage)
    return np.append(constant, solved.spectrum.projections)


def estimable(solved: ColumnSolution, combinations: Combinations) -> Bools:
    """Say whether each combination is the same in every least-squares solution."""
    fit = solved.fit
    # An estimable combination does not move along the null space of the design. To judge what is
    # only rounding, that movement is compared with the movement along random directions.
    random = np.random.default_rng(0).normal(size=(len(fit.centre), 8))
    random /= np.linalg.norm(random, axis=0) * fit.lengths[:, None]
    typical = np.linalg.norm(combinations(_with_intercept(solved, random)), axis=1)
    if not fit.unidentified.size:
        return np.full(len(typical), fit.whitener.shape[0] == fit.whitener.shape[1])
    moved = np.linalg.norm(combinations(_with_intercept(solved, fit.unidentified)), axis=1)
    return np.asarray(moved < 1e-7 * typical)


def added_directions(rows: Rows, larger: ColumnSolution, smaller: ColumnSolution) -> Floats | None:
    """Return what `larger` can fit and `smaller` cannot, as orthonormal rows in its coordinates.

    Returns None unless every fit of `smaller` is also a fit of `larger`. That is judged from the
    columns, not their names, so a line is nested in a spline.
    """
    if smaller.rank > larger.rank:
        return None
    whiteners = [loadings(each).T[0 if each.has_intercept else 1 :] for each in (larger, smaller)]

    def summarise(chunk: Chunk) -> list[Floats]:
        cross, gram = np.zeros((larger.rank, smaller.rank)), np.zeros((smaller.rank,) * 2)
        for piece in map(chunk.take, piece_slices(larger.basis, len(chunk))):
            wide, narrow = (
                (whitener[:, 1:] @ each.basis.columns(piece) + whitener[:, :1]) * np.sqrt(piece.w)
                for each, whitener in zip((larger, smaller), whiteners, strict=True)
            )
            cross += wide @ narrow.T
            gram += narrow @ narrow.T
        return [cross, gram]

    cross, gram = rows.reduce(summarise, add_each_into, "Comparing formulas")
    # The singular values are the cosines of the angles between the two spaces.
    directions, cosines, _ = np.linalg.svd(np.linalg.solve(np.linalg.cholesky(gram), cross.T).T)
    rounding = max(1e-11, 100 * max(larger.fit.precision, smaller.fit.precision))
    if cosines.min(initial=1.0) < 1 - rounding:
        return None
    added = directions[:, smaller.rank :].T
    return added if larger.has_intercept else np.hstack([np.zeros((len(added), 1)), added])


def directions_beyond(solved: ColumnSolution, columns: list[int]) -> Floats:
    """Return `added_directions` against some of a full-rank fit's own columns, with no pass.

    They are the directions that the coefficients of the other columns load on.
    """
    others = np.delete(loadings(solved)[1:], columns, axis=0)
    return np.asarray(np.linalg.qr(others.T)[0].T)


def _with_intercept(solved: ColumnSolution, directions: Floats) -> Floats:
    """Put above each direction of the slopes the change in the intercept that goes with it."""
    return np.vstack([-solved.fit.centre @ directions, directions])
