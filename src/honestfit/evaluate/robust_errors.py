"""Standard errors and tests that hold when the noise varies, or is shared within units."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from honestfit.arrays import Bools, Floats, Ints, add_each_into
from honestfit.data.chunk import Chunk
from honestfit.evaluate.record import MAX_BUCKETS
from honestfit.evaluate.t_intervals import t_quantile
from honestfit.features.basis import piece_slices
from honestfit.features.rows import Rows
from honestfit.models.linear.columns.system import ColumnSolution
from honestfit.models.linear.leave_out import RowSpectrum

_FEW_COPIES = 0.05  # clustering by so few would only lose HC3's small-sample correction
_MOST_JACKKNIFED = 200  # with more clusters, the usual errors are close enough
# Relative variances below which a direction has no weight on a row, or no noise but rounding.
_NO_WEIGHT, _NO_NOISE = 1e-10, 1e-15


@dataclass(frozen=True, eq=False)
class WaldTest:
    """The Wald statistic divided by `df1`, and its p-value from F(df1, df2)."""

    f: float
    df1: int
    df2: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The robust covariance of y's coordinates on [constant, U] (see `evaluate.contrasts`)."""

    kind: str  # "HC3", "clustered" or "jackknife"
    covariance: Floats
    leverage_one: Floats  # the projection onto rows of leverage one, where HC3 is 0/0
    noise: float  # the mean squared residual
    degrees: float  # of the t distribution; infinite for the normal

    def errors(self, loadings: Floats) -> tuple[Floats, Bools]:
        """Return the standard error of each row of `loadings`, and whether it is defined."""
        variance, unknown = (
            np.einsum("ij,ij->i", loadings @ matrix, loadings)
            for matrix in (self.covariance, self.leverage_one)
        )
        lengths = np.einsum("ij,ij->i", loadings, loadings)
        # Residuals sum to zero in a cluster that has a term of its own, which leaves only rounding.
        defined = (unknown <= _NO_WEIGHT * lengths) & (variance >= _NO_NOISE * self.noise * lengths)
        return np.sqrt(variance.clip(0)), defined

    @property
    def critical_value(self) -> float:
        """The standard errors that a 95% interval reaches to each side."""
        return t_quantile(self.degrees)

    def p_values(self, estimates: Floats, errors: Floats) -> Floats:
        """Return the two-sided p-value of each estimate."""
        return np.asarray(2 * stdtr(self.degrees, -np.abs(estimates) / np.maximum(errors, 1e-200)))

    def wald(self, directions: Floats, coordinates: Floats) -> WaldTest | None:
        """Test that y has no part in some orthonormal directions; None if that cannot be tested.

        With G clusters, the statistic for q directions is Hotelling's T²/q at best. Its mean is
        that of an F with 2(G - 1)/(q + 1) degrees of freedom, and the usual G - 1 rejects too
        often. For one direction they are equal, and the test is that of the coefficient.
        """
        count = len(directions)
        variances, axes = np.linalg.eigh(directions @ self.covariance @ directions.T)
        on_one_row = np.trace(directions @ self.leverage_one @ directions.T) > _NO_WEIGHT
        if on_one_row or not variances[0] > max(_NO_NOISE * self.noise, 1e-12 * variances[-1]):
            return None
        f = float(np.sum((axes.T @ directions @ coordinates) ** 2 / variances)) / count
        degrees = 2 * self.degrees / (count + 1) if self.kind == "clustered" else self.degrees
        p_value = chdtrc(count, count * f) if math.isinf(degrees) else fdtrc(count, degrees, f)
        return WaldTest(f, count, degrees, float(p_value))


def sandwich(rows: Rows, solved: ColumnSolution, *, known_scale: bool = False) -> Sandwich:
    """Return HC3 for independent rows, and otherwise the covariance clustered by unit.

    As in R's sandwich package, clustering has the correction G/(G - 1) · (n - 1)/(n - k) for G
    units and rank k. A model of `known_scale`, such as a logistic regression, has only the first
    factor, and on independent rows its tests are normal.
    """
    copies, noise = rows.splits.copies, solved.ols_rss / rows.n
    few_copies = rows.splits.scheme == "copies" and copies and copies.rows < _FEW_COPIES * rows.n
    residual_degrees = rows.n - solved.rank
    if rows.splits.independent or few_copies:
        covariance, leverage_one = rows.reduce(
            lambda chunk: _hc3_sums(solved, chunk), add_each_into, "Robust errors"
        )
        degrees = math.inf if known_scale else residual_degrees
        return Sandwich("HC3", covariance, leverage_one, noise, degrees)
    # Units share a bucket only when there is no memory for a score each.
    buckets = max(MAX_BUCKETS, rows.memory // (64 * (solved.rank + 2)))
    if rows.n <= buckets:
        buckets = np.iinfo(np.int64).max
    units, scores = rows.reduce(
        lambda chunk: _unit_scores(solved, chunk, buckets),
        lambda a, b: _sum_by_unit(np.append(a[0], b[0]), np.hstack([a[1], b[1]])),
        "Robust errors",
    )
    covariance = scores @ scores.T * len(units) / (len(units) - 1)
    if not known_scale:
        covariance *= (rows.n - 1) / residual_degrees
    return Sandwich("clustered", covariance, np.zeros_like(covariance), noise, len(units) - 1)


def cluster_jackknife(rows: Rows, solved: ColumnSolution, clustered: Sandwich) -> Sandwich | None:
    """Return the covariance from leaving out each cluster in turn (CR3), or None for many clusters.

    The usual clustered covariance is too small when a few clusters have high leverage. Leaving out
    cluster g, whose scores sum to s and whose rows have cross-products A, moves the coordinates by
    (I - A)⁻¹ s. For a generalised linear model that is one Newton step of the refit.
    """
    clusters, size = int(clustered.degrees) + 1, len(clustered.covariance)
    if clusters > _MOST_JACKKNIFED or 64 * clusters * size**2 > rows.memory:
        return None

    def summarise(chunk: Chunk) -> dict[int, Floats]:
        sums: dict[int, Floats] = {}
        for piece, own, vectors in _pieces(solved, chunk.take(np.argsort(chunk.unit))):
            units, starts = np.unique(piece.unit, return_index=True)
            by_unit = np.split(np.vstack([vectors, own.residual]), starts[1:], axis=1)
            for unit, part in zip(units.tolist(), by_unit, strict=True):
                sums[unit] = sums.get(unit, 0.0) + part[:-1] @ part.T
        return sums

    def merge(earlier: dict[int, Floats], later: dict[int, Floats]) -> dict[int, Floats]:
        return earlier | {unit: earlier.get(unit, 0.0) + own for unit, own in later.items()}

    sums = np.array(list(rows.reduce(summarise, merge, "Leaving out groups").values()))
    # The small ridge lets a cluster have a term of its own, which then does not move.
    others = np.eye(size) * (1 + 1e-10) - sums[..., :-1]
    moves = np.linalg.solve(others, sums[..., -1:])[..., 0]
    covariance = moves.T @ moves * (clusters - 1) / clusters
    return replace(clustered, kind="jackknife", covariance=covariance)


def _pieces(solved: ColumnSolution, chunk: Chunk) -> Iterator[tuple[Chunk, RowSpectrum, Floats]]:
    """Yield a few rows at a time, with their residuals and their part of [constant, U]."""
    for piece in map(chunk.take, piece_slices(solved.basis, len(chunk))):
        own = solved.row_spectrum(piece)[0]
        yield piece, own, np.vstack([own.constant, own.vectors])


def _hc3_sums(solved: ColumnSolution, chunk: Chunk) -> list[Floats]:
    """Return Σ uuᵀ e²/(1 - h)² over the rows, and Σ uuᵀ over those whose leverage h is 1."""
    size = len(solved.spectrum.eigenvalues) + 1
    covariance, leverage_one = np.zeros((size, size)), np.zeros((size, size))
    for _, own, vectors in _pieces(solved, chunk):
        is_one = own.one_minus_leverage == 0
        leverage_one += vectors[:, is_one] @ vectors[:, is_one].T
        vectors *= own.residual / np.where(is_one, 1, own.one_minus_leverage)
        covariance += vectors @ vectors.T
    return [covariance, leverage_one]


def _unit_scores(solved: ColumnSolution, chunk: Chunk, buckets: int) -> tuple[Ints, Floats]:
    """Return the units in a chunk, and each one's score Σ u e, in shape (coordinates, units)."""
    parts = [
        _sum_by_unit(piece.unit % buckets, vectors * own.residual)
        for piece, own, vectors in _pieces(solved, chunk)
    ]
    units, scores = zip(*parts, strict=True)
    return _sum_by_unit(np.concatenate(units), np.hstack(scores))


def _sum_by_unit(unit: Ints, scores: Floats) -> tuple[Ints, Floats]:
    units, position = np.unique(unit, return_inverse=True)
    return units, np.array([np.bincount(position, row, len(units)) for row in scores])
