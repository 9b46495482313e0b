"""Maximum likelihood for a generalised linear model on several folds at once, by Newton's method.

A vanishing ridge on the slopes makes every optimum finite and unique, even where a fold lacks a
level or separates the target. The optimum therefore does not depend on where the search starts, and
each fold may start from the fit to all rows without learning from the rows that it leaves out.
"""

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

_RIDGE = 1e-12  # per row, on standardised columns
# The Newton decrement g'H⁻¹g is the squared length of the next step in standard errors. That step
# is still taken, which leaves an error of about its square.
_DECREMENT = 1e-6
_SMALL_STEP = 1e-5  # a mean squared change in the linear predictor that leaves the Hessian as it is
_STEPS_ON_SAMPLE, _MOST_PASSES = 4, 100

Cells = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Likelihood:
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
                eta = point @ design + offset
                cumulant, mean, variance = self.family.moments(eta)
                loss[j] += piece.w @ (cumulant - piece.y * eta)
                gradient[j] += design @ (piece.w * (mean - piece.y))
                if hessians:
                    weighted = design * np.sqrt(piece.w * variance)
                    hessian[j] += weighted @ weighted.T
        return [loss, gradient, hessian]

    def by_fold(
        self, chunk: Chunk, points: Floats, folds: Sequence[Cells], hessians: bool
    ) -> list[Floats]:
        """Return `derivatives`, with each of `points` judged on its own fold's cells."""
        if len(folds) == 1 and chunk.in_cells(folds[0]).all():
            return self.derivatives(chunk, points, hessians)
        totals = self.derivatives(chunk.take(slice(0)), points)
        for cell in sorted(set().union(*folds)):
            own = [j for j, cells in enumerate(folds) if cell in cells]
            # Folds that share a point, as all do at the start, share its sums too.
            distinct, which = np.unique(points[own], axis=0, return_inverse=True)
            found = self.derivatives(chunk.only([cell]), distinct, hessians)
            for total, part in zip(totals, found, strict=True):
                total[own] += part[which.ravel()]
        return totals


def first_guess(rows: Rows, likelihood: Likelihood) -> Floats:
    """Regress the link of y, pulled halfway to its mean, and then take a few steps on the sample.

    More steps would carry a level that is separated only in the sample far from its optimum.
    """
    sample, family = rows.sample, likelihood.family
    pulled = family.link((sample.y + _typical_mean(rows, family)) / 2)
    origin = np.zeros((1, likelihood.basis.count + 1))
    squares = replace(likelihood, family=GAUSSIAN)
    _, gradient, hessian = squares.derivatives(replace(sample, y=pulled), origin)
    start = np.linalg.lstsq(hessian[0], -gradient[0], rcond=1e-8)[0]
    search = _Search(start, _row_information(rows, family), len(sample))
    for _ in range(_STEPS_ON_SAMPLE):
        search.advance(*(part[0] for part in likelihood.derivatives(sample, search.trial[None])))
    return search.best


def maximise(rows: Rows, likelihood: Likelihood, start: Floats, folds: Sequence[Cells]) -> Floats:
    """Return the coefficients for each set of cells, in shape (folds, 1 + columns)."""
    searches = [_Search(start, _row_information(rows, likelihood.family), rows.n) for _ in folds]
    for _ in range(_MOST_PASSES):
        active = [j for j, search in enumerate(searches) if not search.converged]
        if not active:
            break
        points, cells = np.array([searches[j].trial for j in active]), [folds[j] for j in active]
        hessians = not all(searches[j].may_keep_hessian for j in active)
        summarise = partial(likelihood.by_fold, points=points, folds=cells, hessians=hessians)
        found = rows.reduce(summarise, add_each_into, "Maximising the likelihood")
        for j, loss, gradient, hessian in zip(active, *found, strict=True):
            searches[j].advance(loss, gradient, hessian if hessians else None)
    return np.array([each.trial if each.converged else each.best for each in searches])


def _typical_mean(rows: Rows, family: Family) -> Floats:
    """Return the mean of y, kept off the ends of its range, where the link is infinite."""
    return np.clip([rows.y_mean], family.low + 1e-12, family.high - 1e-12)


def _row_information(rows: Rows, family: Family) -> float:
    """Return the size of one row's part of the Hessian, which sets the scale of the tolerances."""
    variance = family.moments(family.link(_typical_mean(rows, family)))[2]
    return float(variance[0] * rows.y_moments.weight[0] / rows.n)


class _Search:
    """One fold's search. A step that does not lower the loss is halved."""

    def __init__(self, start: Floats, row_information: float, rows: int) -> None:
        self.best = self.trial = start
        self.converged = self.may_keep_hessian = False
        self._hessian = np.empty(0)
        self._loss = np.inf
        self._row_information, self._rows = row_information, rows
        self._ridge = np.full(len(start), _RIDGE * row_information * rows)
        self._ridge[0] *= _RIDGE  # the intercept is free, but its equation must not be 0 = 0

    def advance(self, loss: float, gradient: Floats, hessian: Floats | None) -> None:
        """Take the derivatives at `trial`, and set the next point to try."""
        loss += self._ridge @ self.trial**2 / 2
        if not loss <= self._loss + 1e-12 * abs(self._loss):
            self.trial, self.may_keep_hessian = (self.best + self.trial) / 2, False
            return
        gradient = gradient + self._ridge * self.trial
        if hessian is not None:
            self._hessian = hessian + np.diag(self._ridge)
        step = np.linalg.solve(self._hessian, gradient)
        self.best, self._loss, self.trial = self.trial, loss, self.trial - step
        decrement = float(gradient @ step) / self._row_information
        self.converged = decrement < _DECREMENT
        self.may_keep_hessian = hessian is not None and decrement < _SMALL_STEP * self._rows
