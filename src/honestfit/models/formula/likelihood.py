"""Maximum likelihood for a generalised linear model on several folds at once, by Newton's method.

A vanishing ridge on the slopes makes every optimum finite and unique, even where a fold lacks a
level or separates the target. The optimum therefore does not depend on where the search starts, and
each fold may start from the fit to all rows without learning from the rows that it leaves out.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from honestfit.arrays import Floats, add_each_into
from honestfit.data.chunk import Chunk
from honestfit.features.basis import piece_slices
from honestfit.features.formula.basis import FormulaBasis
from honestfit.features.rows import Rows
from honestfit.models.formula.families import GAUSSIAN, Family
from honestfit.models.newton import NewtonSearch

_RIDGE = 1e-12  # per row, on standardised columns
_DECREMENT = 1e-6  # the last step is still taken, which leaves an error of about its square
_SMALL_STEP = 1e-5  # a mean squared change in the linear predictor that leaves the Hessian as it is
_STEPS_ON_SAMPLE = 4
_MOST_PASSES = 100

Cells = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class FormulaLikelihood:
    """A formula's likelihood. It holds no rows, so it can be sent to a worker."""

    basis: FormulaBasis
    family: Family
    intercept: bool

    def design(self, chunk: Chunk) -> Floats:
        """Return the intercept's column, which is 0 if there is none, and then the basis."""
        design = np.empty((self.basis.count + 1, len(chunk)))
        design[0] = self.intercept
        self.basis.columns(chunk, out=design[1:])
        return design

    def derivatives(self, chunk: Chunk, points: Floats, hessians: bool = True) -> list[Floats]:
        """Return minus the log-likelihood, its gradient and its Hessian at each row of `points`.

        Without `hessians`, which cost the most, those are left at 0.
        """
        count, size = points.shape
        loss, gradient = np.zeros(count), np.zeros((count, size))
        hessian = np.zeros((count, size, size))
        for piece in map(chunk.take, piece_slices(self.basis, len(chunk))):
            design, offset = self.design(piece), self.basis.offset(piece)
            for j, point in enumerate(points):
                expansion = self.family.expansion(piece.y, piece.w, point @ design + offset)
                loss[j] += expansion.loss
                gradient[j] += expansion.gradient(design)
                if hessians:
                    hessian[j] += expansion.hessian(design)
        return [loss, gradient, hessian]

    def by_fold(
        self, chunk: Chunk, points: Floats, folds: Sequence[Cells], hessians: bool
    ) -> list[Floats]:
        """Return `derivatives`, with each of `points` judged on its own fold's cells."""
        cells_by_folds: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for cell in sorted(set().union(*folds)):
            cells_by_folds[tuple(j for j, fold in enumerate(folds) if cell in fold)].append(cell)
        totals = self.derivatives(chunk.take(slice(0)), points)  # zeros of the right shapes
        for sharing, cells in cells_by_folds.items():
            # Folds that share a point, as all do at the start, share its sums too.
            distinct, which = np.unique(points[list(sharing)], axis=0, return_inverse=True)
            found = self.derivatives(chunk.only(cells), distinct, hessians)
            for total, part in zip(totals, found, strict=True):
                total[list(sharing)] += part[which.ravel()]
        return totals


def first_guess(rows: Rows, likelihood: FormulaLikelihood) -> Floats:
    """Regress the link of y, pulled halfway to its mean, and then take a few steps on the sample.

    More steps would carry a level that is separated only in the sample far from its optimum.
    """
    sample, family = rows.sample, likelihood.family
    pulled = family.link((sample.y + _typical_mean(rows, family)) / 2)
    origin = np.zeros((1, likelihood.basis.count + 1))
    squares = replace(likelihood, family=GAUSSIAN)
    _, gradient, hessian = squares.derivatives(replace(sample, y=pulled), origin)
    start = np.linalg.lstsq(hessian[0], -gradient[0], rcond=1e-8)[0]
    search = _new_search(start, _row_information(rows, family), len(sample))
    for _ in range(_STEPS_ON_SAMPLE):
        search.advance(*(part[0] for part in likelihood.derivatives(sample, search.trial[None])))
    return search.estimate


def maximise_folds(
    rows: Rows, likelihood: FormulaLikelihood, start: Floats, folds: Sequence[Cells]
) -> Floats:
    """Return the coefficients for each set of cells, in shape (folds, 1 + columns)."""
    information = _row_information(rows, likelihood.family)
    searches = {cells: _new_search(start, information, rows.n) for cells in folds}
    small_step, hessians = _SMALL_STEP * information * rows.n, True
    for _ in range(_MOST_PASSES):
        active = {cells: search for cells, search in searches.items() if not search.converged}
        if not active:
            break
        # A Hessian serves at most two passes, and two only if every step from it is small.
        hessians = not (hessians and all(each.decrement < small_step for each in active.values()))
        points = np.array([search.trial for search in active.values()])
        summarise = partial(likelihood.by_fold, points=points, folds=[*active], hessians=hessians)
        found = rows.reduce(summarise, add_each_into, "Maximising the likelihood")
        for search, loss, gradient, hessian in zip(active.values(), *found, strict=True):
            search.advance(loss, gradient, hessian if hessians else None)
    return np.array([searches[cells].estimate for cells in folds])


def _typical_mean(rows: Rows, family: Family) -> Floats:
    """Return the mean of y, kept off the ends of its range, where the link is infinite."""
    return np.clip([rows.y_mean], family.low + 1e-12, family.high - 1e-12)


def _row_information(rows: Rows, family: Family) -> float:
    """Return the size of one row's part of the Hessian, which sets the scale of the tolerances."""
    variance = family.moments(family.link(_typical_mean(rows, family)))[2]
    return float(variance[0] * rows.y_moments.weight[0] / rows.n)


def _new_search(start: Floats, row_information: float, rows: int) -> NewtonSearch:
    """Return a search whose ridge and tolerance are in proportion to the rows' information."""
    ridge = np.full(len(start), _RIDGE * row_information * rows)
    ridge[0] *= _RIDGE  # the intercept is free, but its equation must not be 0 = 0
    return NewtonSearch(start, np.diag(ridge), _DECREMENT * row_information)
