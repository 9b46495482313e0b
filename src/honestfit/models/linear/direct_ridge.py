"""Ridge at one given penalty by one Cholesky factorisation, a tenth of the work of a spectrum."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.linalg import lapack
from honestfit.linalg.gaussian_process import solve_factored
from honestfit.models.base import Fit, Model, Tuning
from honestfit.models.cross_products import total_gram
from honestfit.models.linear.model import ColumnModel, KernelModel
from honestfit.models.linear.ridge import Ridge

_WORST_CONDITION = 1e7


@dataclass(frozen=True)
class DirectRidge:
    """Gives the same fit as `ridge`, which takes over where squaring the design costs digits."""

    ridge: Ridge

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        penalty = self.ridge.penalty
        if penalty and list(folds) == [rows.everything]:
            solve = self._by_columns if self.ridge.by_columns(rows) else self._by_kernel
            with np.errstate(over="ignore", invalid="ignore"):
                model = solve(rows, penalty)
            if model is not None:
                return [Fit(model, Tuning(penalty=penalty))]
        return self.ridge.fit(rows, folds)

    def _by_columns(self, rows: Rows, penalty: float) -> Model | None:
        design = self.ridge.design(rows)
        gram = total_gram(rows, design)
        penalties = np.append(0.0, np.full(design.count, penalty))
        if (factor := _factor(gram[:-1, :-1].copy(), penalties)) is None:
            return None
        solution = lapack.cholesky_solve(factor, gram[-1, :-1])
        return ColumnModel(design, rows.y_mean + float(solution[0]), solution[1:])

    def _by_kernel(self, rows: Rows, penalty: float) -> Model | None:
        design, chunk = self.ridge.design(rows), rows.sample
        if (factor := _factor(design.kernel(chunk, chunk), penalty / chunk.w)) is None:
            return None
        mean, dual = solve_factored(factor, chunk.y - rows.y_mean)
        return KernelModel(design, rows.y_mean + mean, chunk.inputs(), dual).to_keep()


def _factor(matrix: Floats, added: Floats) -> Floats | None:
    """Factorise the matrix with more on its diagonal, or return None if it is nearly singular."""
    matrix.flat[:: len(matrix) + 1] += added
    size = float(np.abs(matrix).sum(axis=1).max())
    try:
        factor = lapack.cholesky(matrix)
    except np.linalg.LinAlgError:
        return None
    return factor if lapack.reciprocal_condition(factor, size) * _WORST_CONDITION > 1 else None
