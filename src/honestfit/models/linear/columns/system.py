"""Ridge regression on designs with fewer columns than rows.

The rows are summarised once, and each training set is then decomposed from those summaries.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from honestfit.arrays import Floats, add_into
from honestfit.data.chunk import Chunk
from honestfit.data.splits.folds import Fold
from honestfit.features.basis import Basis, expanded, piece_slices
from honestfit.features.interactions.design import Design
from honestfit.features.rows import Rows
from honestfit.models.base import Fit, Tuning
from honestfit.models.cross_products import cell_grams, total_gram, triangular_factor
from honestfit.models.linear.columns.least_squares import LeastSquares, from_factor, from_gram
from honestfit.models.linear.leave_out import RowErrors, RowSpectrum
from honestfit.models.linear.model import ColumnModel
from honestfit.models.linear.spectrum import EPSILON, Spectrum, best_penalty
from honestfit.runtime.threads import map_list

_ALWAYS_QR_FLOPS, _CHEAP_QR_FLOPS = 2e5, 2e7
# Limits on the cross-products' condition number: where QR would cost little, for any other fit
# that is reported, and for a fold's.
_CHEAP_CONDITION, _REPORTED_CONDITION, _FOLD_CONDITION = 1e4, 1e7, 1e11
_EXACT_LOO_FLOPS, _ROWS_PER_COLUMN_FOR_GCV = 3e10, 20
_SINGLE_PRECISION_LEVERAGE, _ROWS_PER_SINGLE_COLUMN, _WORTH_SINGLE_FLOPS = 0.2, 40, 1e8


@dataclass(frozen=True, eq=False)
class ColumnSolution:
    """One training set, solved for every penalty. It holds no rows."""

    basis: Basis
    fit: LeastSquares
    y_mean: float  # what the summary took off y
    rows: int
    # 1 - leverage and the residual, by row, where `high_leverage` has had to recompute them.
    measured: dict[int, tuple[float, float]] = field(default_factory=dict)

    @property
    def zero(self) -> float:
        """Return the value of 1 - leverage below which it may be rounding error."""
        return min(1e-4, max(1e-11, 10 * self.fit.precision))

    @property
    def rank(self) -> int:
        return len(self.spectrum.eigenvalues) + self.has_intercept

    @property
    def has_intercept(self) -> bool:
        return bool(self.fit.mean_leverage > 0)

    @property
    def spectrum(self) -> Spectrum:
        return self.fit.spectrum

    @property
    def ols_rss(self) -> float:
        return self.spectrum.ols_rss

    def model(self, penalty: float) -> ColumnModel:
        coefficients = self.fit.coefficients(np.array([penalty]))[0]
        intercept = self.y_mean + self.fit.y_centre - float(self.fit.centre @ coefficients)
        return ColumnModel(self.basis, intercept, coefficients)

    def errors(self, chunk: Chunk, penalties: Floats) -> RowErrors:
        parts = [rows.errors(penalties, squared) for rows, squared in self._pieces(chunk)]
        arrays = zip(*(vars(part).values() for part in parts), strict=True)
        return RowErrors(*(np.concatenate(values, axis=1) for values in arrays))

    def loo_squares(self, chunk: Chunk, penalties: Floats) -> Floats:
        parts = (rows.errors(penalties, squared).held_out for rows, squared in self._pieces(chunk))
        return sum((np.einsum("ij,ij->i", part, part) for part in parts), np.zeros(len(penalties)))

    def without_units(self, chunk: Chunk, penalty: float) -> Floats:
        rows = self.row_spectrum(chunk)[0]
        held_out = rows.without_units(penalty, chunk.unit)
        for unit in set(chunk.unit[self._measured_in(chunk)]):
            held_out[chunk.unit == unit] = rows.refitted_without(penalty, chunk.unit == unit)
        return held_out

    def _measured_in(self, chunk: Chunk) -> list[int]:
        known = list(self.measured)
        return np.flatnonzero(np.isin(chunk.row, known)).tolist() if known else []

    def _pieces(self, chunk: Chunk) -> Iterator[tuple[RowSpectrum, Floats]]:
        # A small leverage enters as 1 - h, so single precision costs it no digit that counts.
        single = (
            self.rows > _ROWS_PER_SINGLE_COLUMN * self.rank
            and self.fit.precision < 1e-13
            and self.rows * self.rank**2 > _WORTH_SINGLE_FLOPS
        )
        for rows in piece_slices(self.basis, len(chunk)):
            piece = chunk.take(rows)
            result = self.row_spectrum(piece, np.float32 if single else np.float64)
            if single and not result[0].one_minus_leverage.min() > 1 - _SINGLE_PRECISION_LEVERAGE:
                result = self.row_spectrum(piece)
            yield result

    def row_spectrum(self, chunk: Chunk, dtype: type = np.float64) -> tuple[RowSpectrum, Floats]:
        """Return these rows' part of U, and its square."""
        fit, root = self.fit, np.sqrt(chunk.w)
        columns = self.basis.columns(chunk)
        columns -= fit.centre[:, None]
        residual = root * (chunk.y - self.y_mean - fit.y_centre - fit.solution @ columns)
        if (root != 1).any():
            columns *= root
        columns = columns.astype(dtype, copy=False)
        vectors: Floats = fit.whitener.T.astype(dtype, copy=False) @ columns
        squared = np.square(vectors, out=columns[: len(vectors)])
        one_minus_leverage = (
            1 - fit.mean_leverage * chunk.w - np.ones(len(squared), dtype) @ squared
        )
        shared = (one_minus_leverage > self.zero) & (self.rank < self.rows)
        for at in self._measured_in(chunk):
            (one_minus_leverage[at], residual[at]), shared[at] = self.measured[chunk.row[at]], True
        constant = root * np.sqrt(fit.mean_leverage)
        rows = RowSpectrum(
            self.spectrum,
            vectors,
            constant,
            residual * shared,
            one_minus_leverage * shared,
            self.zero,
        )
        return rows, squared

    def residual_multiples(self, penalties: Floats) -> Floats:
        """Return, for each penalty, the multiples of [1, columns, y] whose sum is a row's error."""
        slopes = self.fit.coefficients(penalties)
        intercepts = self.fit.y_centre - slopes @ self.fit.centre
        return np.column_stack([intercepts, slopes, -np.ones(len(penalties))])


class ColumnSystem:
    """One design on one table, which can be solved on all rows or on any fold."""

    def __init__(self, rows: Rows, basis: Basis, *, intercept: bool = True) -> None:
        self.rows, self.basis, self.intercept = rows, basis, intercept
        self._solution: ColumnSolution | None = None
        # A rung and its ridge ask for the same folds, one after the other.
        self._by_fold: dict[Fold, ColumnSolution] = {}

    @property
    def by_gram(self) -> bool:
        """Say whether cross-products are worth trying on all rows, before the slower QR."""
        count, n = self.basis.count, self.rows.n
        return self.intercept and count < n and n * count**2 > _ALWAYS_QR_FLOPS

    @property
    def solution(self) -> ColumnSolution:
        """Solve on all the rows, to as many digits as they allow."""
        if self._solution is None:
            cells, fit = self.rows.everything.train, None
            if self.by_gram:
                cheap = self.rows.n * self.basis.count**2 < _CHEAP_QR_FLOPS
                condition = _CHEAP_CONDITION if cheap else _REPORTED_CONDITION
                fit = from_gram(total_gram(self.rows, self.basis), condition)
            self._solution = self._wrap((fit and self._confirmed(fit)) or self._by_qr(cells), cells)
        return self._solution

    def fit(self, folds: Sequence[Fold], penalty: float | None) -> list[Fit]:
        """Fit ridge on each fold. A `penalty` of None is tuned."""
        rows = self.rows
        by_inner_folds = penalty is None and not rows.splits.independent
        # The cross-products of a wide design are larger than the design itself.
        folds_by_gram = self.intercept and self.basis.count < rows.n
        needs_cells = folds_by_gram and (by_inner_folds or set(folds) != {rows.everything})
        grams = cell_grams(rows, self.basis) if needs_cells else np.empty(0)
        may_keep = 200 * len(folds) * self.basis.count**2 < rows.memory

        def solve(cells: tuple[int, ...]) -> ColumnSolution:
            if cells == rows.everything.train:
                return self.solution
            fit = None
            if folds_by_gram:
                fit = from_gram(grams[list(cells)].sum(axis=0), _FOLD_CONDITION)
            return self._wrap(fit or self._by_qr(cells), cells)

        def test_squares(fold: Fold, grid: Floats) -> tuple[Floats, float]:
            """Return the test rows' squared error at each penalty, and their weight."""
            multiples = solve(fold.train).residual_multiples(grid)
            if folds_by_gram:
                gram = grams[list(fold.test)].sum(axis=0)
                return np.vecdot(multiples @ gram, multiples), gram[0, 0]
            factor = triangular_factor(rows, self.basis, fold.test)
            return np.sum((multiples @ factor.T) ** 2, axis=1), factor[0, 0] ** 2

        def tuning_errors(fold: Fold, solved: ColumnSolution, grid: Floats) -> Floats:
            if by_inner_folds and (inner := rows.splits.inner(fold)):
                squares, weights = zip(*(test_squares(each, grid) for each in inner), strict=True)
                return np.asarray(np.sum(squares, axis=0) / sum(weights))
            if solved.rank == 1:
                return np.zeros(len(grid))
            if self._tunes_exactly(fold, len(folds)):
                stream = rows.stream_of(fold.train)
                total = stream.reduce(
                    lambda c: solved.loo_squares(c, grid), add_into, "Tuning ridge"
                )
            else:
                total = solved.spectrum.generalised_errors(grid, solved.rows)
            return total * solved.fit.mean_leverage

        def fit_fold(fold: Fold) -> Fit:
            solved = self._by_fold.pop(fold, None)
            if solved is None:
                solved = solve(fold.train)
                if may_keep:
                    self._by_fold[fold] = solved
            if penalty is not None:
                return Fit(solved.model(penalty), Tuning(penalty=penalty))
            grid = solved.spectrum.penalty_grid()
            errors = tuning_errors(fold, solved, grid)
            best = best_penalty(grid, errors)
            return Fit(solved.model(best), Tuning(penalty=best, penalties=grid, errors=errors))

        parallel = rows.small  # or else each fold makes a parallel pass over the rows
        return map_list(fit_fold, folds, "Fitting folds", parallel=parallel)

    def _tunes_exactly(self, fold: Fold, folds: int) -> bool:
        """Say whether to tune by exact leave-one-out, rather than by generalised cross-validation.

        The two agree closely where leverages are small, which is also where the first is slow.
        """
        rows, count = self.rows, self.basis.count
        flops = 2 * rows.n * count**2
        if not rows.small:  # each fold would cost a pass
            return folds == 1 and flops < _EXACT_LOO_FLOPS
        is_cheap = flops * len(rows.folds) < _EXACT_LOO_FLOPS
        return is_cheap or not fold.test or rows.n < _ROWS_PER_COLUMN_FOR_GCV * count

    def _wrap(self, fit: LeastSquares, cells: Sequence[int]) -> ColumnSolution:
        return ColumnSolution(self.basis, fit, self.rows.y_mean, self.rows.size(cells))

    def _by_qr(self, cells: Sequence[int]) -> LeastSquares:
        encoding, basis = self.rows.encoding, self.basis
        factor = triangular_factor(self.rows, basis, cells)
        if not self.intercept:
            factor[:, -1] += self.rows.y_mean * factor[:, 0]
        # Centring a column far from zero leaves rounding error that must not count as a direction.
        tolerance = min(1e-4, max(1e-12, 10 * EPSILON * encoding.reach))
        standard = isinstance(basis, Design) and encoding.standardize
        shortest = 1e-3 * abs(factor[0, 0]) * standard
        fit = from_factor(factor, tolerance, shortest, intercept=self.intercept)
        return fit if self.intercept else replace(fit, y_centre=-self.rows.y_mean)

    def _confirmed(self, fit: LeastSquares) -> LeastSquares | None:
        """Check on the rows what squaring blurs: null directions, and a tiny residual."""
        spectrum, basis, y_mean = fit.spectrum, self.basis, self.rows.y_mean
        explained = spectrum.projections @ spectrum.projections
        if not fit.unidentified.size and spectrum.ols_rss > 1e9 * fit.precision * explained:
            return fit
        directions = np.vstack([fit.solution, fit.unidentified.T])

        def measure(chunk: Chunk) -> Floats:
            total = np.zeros(len(directions))
            for rows, columns in expanded(basis, chunk):
                values = directions @ columns - (directions @ fit.centre)[:, None]
                values[0] -= chunk.y[rows] - y_mean - fit.y_centre
                total += values**2 @ chunk.w[rows]
            return total

        squares = self.rows.reduce(measure, add_into, "Checking the fit")
        if (squares[1:] > 1e-23 * spectrum.extent[1]).any():
            return None
        return replace(fit, spectrum=replace(spectrum, ols_rss=float(squares[0])))
