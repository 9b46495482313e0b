"""Ridge regression on designs with at least as many columns as rows, through the kernel XXᵀ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk, Inputs
from honestfit.data.splits.folds import Fold
from honestfit.features.interactions.design import Design
from honestfit.features.rows import Rows
from honestfit.models.base import Fit, Tuning
from honestfit.models.linear.criteria import Evidence
from honestfit.models.linear.kernel.eigen import KernelEigen
from honestfit.models.linear.leave_out import RowErrors, block_residuals, loo_squares_without
from honestfit.models.linear.model import KernelModel
from honestfit.models.linear.spectrum import Spectrum, best_penalty
from honestfit.runtime.threads import map_list

# Each penalty tried on folds costs a matrix product, so they are few: from the top down, until
# a fold's error has twice failed to fall.
_SCAN_STEP, _SCAN_LENGTH, _PATIENCE = 4.0, 18, 2


@dataclass(frozen=True, eq=False)
class Weighted:
    """The kernel and the target, with each row multiplied by the square root of its weight."""

    design: Design
    inputs: Inputs
    root: Floats
    constant: Floats
    y: Floats  # about its mean
    y_mean: float
    mean_kernel: Floats  # each row's kernel with the average row

    @classmethod
    def of(cls, rows: Rows, design: Design, kernel: Floats) -> "Weighted":
        """Apply the weights. This overwrites `kernel`."""
        chunk, root = rows.sample, np.sqrt(rows.sample.w)
        mean_kernel = kernel @ chunk.w / chunk.w.sum()
        if (root != 1).any():
            kernel *= np.outer(root, root)
        inputs, y = chunk.inputs(), root * (chunk.y - rows.y_mean)
        return cls(design, inputs, root, root / np.linalg.norm(root), y, rows.y_mean, mean_kernel)

    def correlate(self, directions: Floats) -> Floats:
        return self.design.correlate(self.inputs, directions * self.root)

    def model(self, dual: Floats, y_shift: float = 0.0) -> KernelModel:
        dual = dual * self.root
        intercept = self.y_mean + y_shift - float(self.mean_kernel @ dual)
        return KernelModel(self.design, intercept, self.inputs, dual)


@dataclass(frozen=True, eq=False)
class EigenSolution:
    """All the rows, solved for every penalty. Its methods take only the chunk of all rows."""

    weighted: Weighted
    eigen: KernelEigen
    rank: int | None
    has_intercept = True

    @property
    def spectrum(self) -> Spectrum:
        return self.eigen.rows.spectrum

    @property
    def ols_rss(self) -> float:
        return self.spectrum.ols_rss

    def model(self, penalty: float) -> KernelModel:
        return self._model_of(self.weighted.y, penalty)

    def errors(self, chunk: Chunk, penalties: Floats) -> RowErrors:
        return self.eigen.rows.errors(penalties)

    def without_units(self, chunk: Chunk, penalty: float) -> Floats:
        return self.eigen.rows.without_units(penalty, chunk.unit)

    def without(self, block: Ints, penalty: float) -> tuple[KernelModel, Floats]:
        """Return the fit that never saw `block`, and its weighted residuals for those rows.

        It equals the fit to all rows with their targets replaced by its own predictions.
        """
        residual = np.zeros_like(self.weighted.y)
        if len(block):
            residual[block] = self.eigen.rows.without_blocks(penalty, block[None])[0]
        return self._model_of(self.weighted.y - residual, penalty), residual

    def _model_of(self, y: Floats, penalty: float) -> KernelModel:
        vectors, root = self.eigen.rows.vectors, self.weighted.root
        dual = (vectors @ y / (self.spectrum.eigenvalues + penalty)) @ vectors
        return self.weighted.model(dual, float(root @ y / (root @ root)))


@dataclass(frozen=True, eq=False)
class CholeskySolution:
    """A full-rank kernel at the few penalties that the ladder needs, on independent rows."""

    weighted: Weighted
    evidence: Evidence
    solved: dict[float, tuple[Floats, Floats]]  # Qy and Q's diagonal, by penalty
    ols_rss = 0.0
    has_intercept = True

    @property
    def rank(self) -> int:
        return len(self.weighted.y)

    def model(self, penalty: float) -> KernelModel:
        return self.weighted.model(self.solved[penalty][0])

    def errors(self, chunk: Chunk, penalties: Floats) -> RowErrors:
        dual, diagonal = np.array([self.solved[each] for each in penalties]).transpose(1, 0, 2)
        return RowErrors(dual * penalties[:, None], diagonal * penalties[:, None], dual / diagonal)


class KernelSystem:
    """One wide design on one table, whose single decomposition serves every fold."""

    def __init__(self, rows: Rows, solution: EigenSolution) -> None:
        self.rows, self.solution = rows, solution

    def fit(self, folds: Sequence[Fold], penalty: float | None) -> list[Fit]:
        """Fit ridge on each fold. A `penalty` of None is tuned."""
        chunk = self.rows.sample
        tunings = self._tune(folds) if penalty is None else [Tuning(penalty=penalty)] * len(folds)

        def fit_fold(job: tuple[Fold, Tuning]) -> Fit:
            fold, tuning = job
            model, residual = self.solution.without(self._outside(fold), tuning.penalty or 0.0)
            predictions = chunk.y - residual / self.solution.weighted.root
            return Fit(model, tuning, predictions[chunk.in_cells(fold.test)])

        jobs = list(zip(folds, tunings, strict=True))
        return map_list(fit_fold, jobs, "Fitting folds")

    def _outside(self, fold: Fold) -> Ints:
        return np.flatnonzero(~self.rows.sample.in_cells(fold.train))

    def _tune(self, folds: Sequence[Fold]) -> list[Tuning]:
        """Choose each fold's penalty from its training rows alone."""
        rows, eigen, spectrum = self.rows, self.solution.eigen, self.solution.spectrum
        inner = [[] if rows.splits.independent else rows.splits.inner(fold) for fold in folds]
        top = 64 * (spectrum.eigenvalues.mean() if len(spectrum.eigenvalues) else 1.0)
        scan = np.append(top * 1e3, top / _SCAN_STEP ** np.arange(_SCAN_LENGTH))
        errors: list[list[float]] = [[] for _ in folds]
        exact = [fold == rows.everything and not inner[i] for i, fold in enumerate(folds)]
        searching = [
            i for i, fold in enumerate(folds) if not exact[i] and rows.size(fold.train) > 1
        ]
        for penalty in scan:
            if not searching:
                break
            precision, py = eigen.rows.precision(penalty, eigen.null)
            for i in searching:
                errors[i].append(self._tuning_error(precision, py, folds[i], inner[i]))
            searching = [i for i in searching if _still_falling(errors[i])]
        tunings = []
        for found, is_exact in zip(errors, exact, strict=True):
            grid, curve = scan[: max(len(found), 1)], np.array(found or [0.0])
            if is_exact:
                grid = spectrum.penalty_grid()
                curve = np.sum(eigen.rows.errors(grid).held_out ** 2, axis=1) / rows.sample.w.sum()
            skip = int(not is_exact and np.argmin(curve) > 0)  # the scan's first step is longer
            best = best_penalty(grid[skip:], curve[skip:])
            tunings.append(Tuning(penalty=best, penalties=grid, errors=curve))
        return tunings

    def _tuning_error(self, precision: Floats, py: Floats, fold: Fold, inner: list[Fold]) -> float:
        chunk = self.rows.sample
        if not inner:
            squares = loo_squares_without(precision, py, self._outside(fold))
            return squares / float(chunk.w @ chunk.in_cells(fold.train))
        squares = weight = 0.0
        for each in inner:
            block = self._outside(each)
            scored = chunk.in_cells(each.test)[block]
            squares += np.sum(block_residuals(precision, py, block)[scored] ** 2)
            weight += float(chunk.w[block] @ scored)
        return squares / weight


def _still_falling(errors: list[float]) -> bool:
    # Heavy penalties all give about the mean's error, so an early rise is not trusted.
    return len(errors) < 7 or int(np.argmin(errors)) >= len(errors) - _PATIENCE
