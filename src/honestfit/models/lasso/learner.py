"""The lasso over every product of up to k predictors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from honestfit.data.splits.folds import INNER_FOLDS, Fold
from honestfit.errors import InputError
from honestfit.features.interactions.design import Design
from honestfit.features.rows import Rows
from honestfit.models.base import Fit, Tuning
from honestfit.models.cross_products import cell_grams
from honestfit.models.lasso.budget import Budget
from honestfit.models.lasso.model import LassoModel
from honestfit.models.lasso.paths import advance, start_paths
from honestfit.models.lasso.sums import GramSums, RowSums, Sums
from honestfit.models.lasso.term_table import TermTable
from honestfit.models.lasso.tuning import PenaltySearch
from honestfit.runtime import progress

_LEADING_TERMS = 12


@dataclass(frozen=True)
class Lasso:
    """Minimises weighted RSS / (2 Σw) + penalty·‖β‖₁, tuning the penalty unless given one.

    `Tuning.path` is filled only for a fold without test cells.
    """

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
        paths_per_fold = 1 + self.inner_folds * (self.penalty is None)
        budget.require(paths_per_fold)
        sums: Sums = RowSums(rows, table)
        if budget.from_grams:
            sums = GramSums(cell_grams(rows, table.design))
        fits, step = [], budget.most_paths // paths_per_fold
        for start in range(0, len(folds), step):
            searches = self._begin(rows, folds[start : start + step], sums)
            while live := [path for search in searches for path in search.unfinished()]:
                for together in budget.rounds(live):
                    advance(sums, together)
            fits += [self._finish(search, table, rows.y_mean) for search in searches]
        return fits

    def _begin(self, rows: Rows, folds: Sequence[Fold], sums: Sums) -> list[PenaltySearch]:
        tuned = self.penalty is None
        inner = [rows.splits.inner(fold, self.inner_folds) if tuned else [] for fold in folds]
        paths = start_paths(sums, [*folds, *chain.from_iterable(inner)])
        inner_paths = iter(paths[len(folds) :])
        searches = []
        for own, its in zip(paths, inner, strict=False):
            first_period = tuned and not its and rows.splits.scheme == "time"
            undivided = rows.size(own.fold.train) * first_period
            its_paths = list(islice(inner_paths, len(its)))
            searches.append(PenaltySearch(own, its_paths, sums.cell_weights, undivided))
            searches[-1].begin(self.penalty)
        return searches

    def _finish(self, search: PenaltySearch, table: TermTable, y_mean: float) -> Fit:
        if shortfall := search.shortfall:
            if self.penalty is not None or not search.length:
                scale = "" if table.design.encoding.standardize else ", standardise"
                asked = (
                    "" if self.penalty is None else f"A penalty of {self.penalty:g} is too low. "
                )
                raise InputError(f"{asked}{shortfall} Raise the penalty{scale} or lower the order.")
            progress.announce(f"{shortfall} It chooses among larger penalties.")
        path, curve, length = search.own, search.curve, search.length
        best, cautious = curve.choices() if curve else (length - 1, length - 1)
        chosen = cautious if self.one_se else best
        terms = path.points[chosen].support
        multiples = path.points[chosen].over(terms)
        coefficients = -multiples[1:-1]
        ranked = np.argsort(-np.abs(coefficients), kind="stable")
        names, traces = table.names(terms[ranked]), {}
        if curve and not path.fold.test:
            leading = path.coefficients(terms[ranked[:_LEADING_TERMS]])[:length]
            traces = dict(zip(names, leading.T, strict=False))
        tuning = Tuning(
            penalty=float(path.penalties[chosen]),
            penalty_1se=float(path.penalties[cautious]) if self.penalty is None else None,
            penalties=path.penalties[:length] if self.penalty is None else None,
            errors=curve.errors if curve else None,
            path=traces,
            terms=dict(zip(names, coefficients[ranked].tolist(), strict=True)),
        )
        intercept = y_mean - float(multiples[0])
        return Fit(LassoModel(table.design, intercept, table.terms[terms], coefficients), tuning)


def _design(rows: Rows, order: int, clamp: bool = False) -> Design:
    order = min(order, len(rows.encoding.layout.names))
    return Design(rows.encoding, order, gaps=True, clamp=clamp, contrasts=False)


def lasso_cost(rows: Rows, order: int) -> float:
    """Estimate the flops of one tuned fit. They are infinite if it cannot fit in `rows.memory`."""
    return Budget(rows, _design(rows, order)).flops(1 + INNER_FOLDS)
