"""The lasso over every product of up to k predictors."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.design.chunk import Inputs, piece_rows
from honestfit.design.design import Design
from honestfit.design.rows import Rows
from honestfit.design.term_table import TermTable, basis, multiply
from honestfit.errors import InputError
from honestfit.models.base import Fit, Tuning
from honestfit.models.lasso_budget import Budget
from honestfit.models.lasso_moments import GramMoments, Moments, RowMoments
from honestfit.models.lasso_paths import Path, advance, start_paths
from honestfit.models.lasso_tuning import Curve, descent, grid
from honestfit.models.summaries import cell_grams
from honestfit.runtime import progress
from honestfit.splits.splits import INNER_FOLDS, Fold

_LEADING_TERMS = 12
_LEAD = 3


@dataclass(frozen=True)
class LassoModel:
    design: Design
    intercept: float
    terms: Ints  # the rows of the design's `TermTable` that were kept
    coefficients: Floats

    def predict(self, inputs: Inputs) -> Floats:
        width = len(self.terms) + 3 * sum(self.design.encoding.widths())
        parts = [
            self.coefficients @ multiply(basis(self.design, piece), self.terms)
            for piece in inputs.pieces(piece_rows(width))
        ]
        return self.intercept + np.concatenate([np.empty(0), *parts])


@dataclass(frozen=True)
class Lasso:
    """Minimises weighted RSS / (2 Σw) + penalty·‖β‖₁, tuning the penalty unless given one."""

    order: int
    penalty: float | None = None
    one_se: bool = False
    clamp: bool = False
    inner_folds: int = INNER_FOLDS

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        if self.penalty is not None and not 0 <= self.penalty < math.inf:
            raise InputError(f"The penalty is {self.penalty}. Give a finite number, 0 or more.")
        table = TermTable(_design(rows, self.order, self.clamp))
        budget = Budget(rows, table.design)
        budget.require(1 if self.penalty is not None else 1 + self.inner_folds)
        moments: Moments = RowMoments(rows, table)
        if budget.from_grams:
            moments = GramMoments(cell_grams(rows, table.design))
        weights = moments.cell_weights
        fits = []
        for families in self._families(rows, folds, budget):
            paths = iter(start_paths(moments, [fold for own in families for fold in own]))
            searches = [self._search([next(paths) for _ in own], weights) for own in families]
            while live := [path for search in searches for path in search.unfinished()]:
                for together in budget.rounds(live):
                    advance(moments, together)
            fits += [self._finish(search, table, rows.y_mean) for search in searches]
        return fits

    def _families(
        self, rows: Rows, folds: Sequence[Fold], budget: Budget
    ) -> Iterator[list[list[Fold]]]:
        """Each fold followed by its inner folds, as many at a time as memory allows."""
        tuned = self.penalty is None
        step = max(1, budget.most_paths // (1 + self.inner_folds * tuned))
        for start in range(0, len(folds), step):
            yield [
                [Fold(fold.train), *(rows.splits.inner(fold, self.inner_folds) if tuned else ())]
                for fold in folds[start : start + step]
            ]

    def _search(self, paths: list[Path], weights: Floats) -> "_Search":
        if self.penalty is not None:
            penalties = descent(paths[0], self.penalty)
        else:
            # With nothing to hold out, no term can show its worth.
            penalties = grid(paths[0])[: None if paths[1:] else 1]
        for path in paths:
            path.penalties = penalties
        return _Search(paths, weights)

    def _finish(self, search: "_Search", table: TermTable, y_mean: float) -> Fit:
        path, length = search.paths[0], search.length
        if length < len(path.penalties):
            obstacle = next(own.obstacle for own in search.paths if own.obstacle)
            stopped = f"The lasso cannot reach penalty {path.penalties[length]:.3g}: {obstacle}."
            if self.penalty is not None or not length:
                raise InputError(f"{stopped} Raise the penalty, or lower --order.")
            progress.announce(f"{stopped} It chooses among larger penalties.")
        chosen, tuning = length - 1, Tuning()
        if search.paths[1:]:
            curve, penalties = search.curve(), path.penalties[:length]
            best, cautious = curve.choices()
            chosen = cautious if self.one_se else best
            tuning = Tuning(None, float(penalties[cautious]), penalties, curve.errors)
        point = path.points[chosen]
        terms = point.support
        multiples = point.over(terms)
        coefficients = -multiples[1:-1]
        ranked = np.argsort(-np.abs(coefficients), kind="stable")
        named = dict(zip(table.names(terms[ranked]), coefficients[ranked].tolist(), strict=True))
        tuning = replace(tuning, penalty=float(path.penalties[chosen]), terms=named)
        if search.paths[1:]:
            leading = terms[ranked[:_LEADING_TERMS]]
            traces = path.coefficients(leading)[:length].T
            tuning = replace(tuning, path=dict(zip(table.names(leading), traces, strict=True)))
        intercept = y_mean - float(multiples[0])
        return Fit(LassoModel(table.design, intercept, table.terms[terms], coefficients), tuning)


@dataclass(frozen=True)
class _Search:
    """A fold's own path, then those of its inner folds, all on one grid."""

    paths: list[Path]
    cell_weights: Floats

    @property
    def length(self) -> int:
        return min(min(len(path.points), len(path.penalties)) for path in self.paths)

    def curve(self) -> Curve:
        return Curve.of(self.paths[1:], self.cell_weights, self.length)

    def unfinished(self) -> list[Path]:
        """The paths with work left, after cutting the grid where it has stopped paying."""
        if self.paths[1:] and self.length and (end := self.curve().end()):
            for path in self.paths:
                path.penalties = path.penalties[:end]
        limits = [len(path.points) for path in self.paths if path.obstacle]
        # Paths that are ahead wait, since the grid may end before them.
        limit = min([len(self.paths[0].penalties), self.length + _LEAD, *limits])
        return [path for path in self.paths if len(path.points) < limit]


def _design(rows: Rows, order: int, clamp: bool = False) -> Design:
    order = min(order, len(rows.encoding.layout.names))
    return Design(rows.encoding, order, gaps=True, clamp=clamp, contrasts=False)


def lasso_cost(rows: Rows, order: int) -> float:
    """Rough flops for one tuned fit; infinite if it cannot fit in `rows.memory`."""
    return Budget(rows, _design(rows, order)).flops(1 + INNER_FOLDS)
