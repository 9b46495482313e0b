"""Maximum likelihood for a generalised linear model on several folds at once, by Newton's method.

A vanishing ridge on the slopes makes every optimum finite and unique, even where a fold lacks a
level or separates the target. The optimum therefore does not depend on where the search starts, and
each fold may start from the fit to all rows without learning from the rows that it leaves out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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
_MOST_PASSES = 100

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

    def derivatives(self, chunk: Chunk, points: Floats, cells: Sequence[Cells]) -> list[Floats]:
        """Return minus the log-likelihood, its gradient and its Hessian at each of `points`.

        Each point is a row of coefficients, and is judged on its own `cells`.
        """
        count, size = points.shape
        loss, gradient = np.zeros(count), np.zeros((count, size))
        hessian = np.zeros((count, size, size))
        for cell in sorted(set().union(*cells)):
            own, rows = [j for j in range(count) if cell in cells[j]], chunk.only([cell])
            for piece in map(rows.take, piece_slices(self.basis, len(rows))):
                design, offset = self.design(piece), self.basis.offset(piece)
                for j in own:
                    eta = points[j] @ design + offset
                    cumulant, mean, variance = self.family.moments(eta)
                    loss[j] += piece.w @ (cumulant - piece.y * eta)
                    gradient[j] += design @ (piece.w * (mean - piece.y))
                    weighted = design * np.sqrt(piece.w * variance)
                    hessian[j] += weighted @ weighted.T
        return [loss, gradient, hessian]


def first_guess(rows: Rows, likelihood: Likelihood) -> Floats:
    """Regress the link of y, pulled halfway to its mean, on the sample, to start the search."""
    sample, family = rows.sample, likelihood.family
    centre = float(np.clip(rows.y_mean, family.low + 1e-6, family.high - 1e-6))
    pulled = replace(sample, y=family.link((sample.y + centre) / 2), w=np.ones(len(sample)))
    origin = np.zeros((1, likelihood.basis.count + 1))
    squares = replace(likelihood, family=GAUSSIAN)
    _, gradient, hessian = squares.derivatives(pulled, origin, [rows.everything.train])
    return np.asarray(np.linalg.lstsq(hessian[0], -gradient[0], rcond=1e-8)[0])


def maximise(rows: Rows, likelihood: Likelihood, start: Floats, folds: Sequence[Cells]) -> Floats:
    """Return the coefficients for each set of cells, in shape (folds, 1 + columns)."""

    def one_pass(points: Floats, cells: Sequence[Cells]) -> list[Floats]:
        return rows.reduce(
            lambda chunk: likelihood.derivatives(chunk, points, cells),
            add_each_into,
            "Maximising the likelihood",
        )

    # All folds share the start, so their first derivatives are sums of the cells' own.
    every_cell = range(len(rows.cell_sizes))
    by_cell = one_pass(np.tile(start, (len(every_cell), 1)), [(cell,) for cell in every_cell])
    found = [np.array([part[list(cells)].sum(axis=0) for cells in folds]) for part in by_cell]
    searches = [_Search(start, _row_information(rows, likelihood.family), rows.n) for _ in folds]
    active = list(range(len(folds)))
    for _ in range(_MOST_PASSES):
        for j, *derivatives in zip(active, *found, strict=True):
            searches[j].advance(*derivatives)
        if not (active := [j for j in active if not searches[j].converged]):
            break
        found = one_pass(np.array([searches[j].trial for j in active]), [folds[j] for j in active])
    return np.array([each.trial if each.converged else each.best for each in searches])


def _row_information(rows: Rows, family: Family) -> float:
    """Return the size of one row's part of the Hessian, which sets the scale of the tolerances."""
    centre = np.clip([rows.y_mean], family.low + 1e-6, family.high - 1e-6)
    variance = family.moments(family.link(centre))[2]
    return float(variance[0] * rows.y_moments.weight[0] / rows.n)


class _Search:
    """One fold's search. A step that does not lower the loss is halved."""

    def __init__(self, start: Floats, row_information: float, rows: int) -> None:
        self.best = self.trial = start
        self.converged = False
        self._loss = np.inf
        self._tolerance = _DECREMENT * row_information
        self._ridge = np.full(len(start), _RIDGE * row_information * rows)
        self._ridge[0] *= _RIDGE  # the intercept is free, but its equation must not be 0 = 0

    def advance(self, loss: float, gradient: Floats, hessian: Floats) -> None:
        """Take the derivatives at `trial`, and set the next point to try."""
        loss += self._ridge @ self.trial**2 / 2
        if not loss <= self._loss + 1e-12 * abs(self._loss):
            self.trial = (self.best + self.trial) / 2
            return
        gradient = gradient + self._ridge * self.trial
        step = np.linalg.solve(hessian + np.diag(self._ridge), gradient)
        self.best, self._loss, self.trial = self.trial, loss, self.trial - step
        self.converged = bool(gradient @ step < self._tolerance)
