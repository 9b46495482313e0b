"""A learner that hands another each large category as numbers, learned inside the fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from honestfit.data.splits.folds import Fold
from honestfit.features.pooling import NUMBERS, CrossFittedPooling, learn_pooling, share_of_rows
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit, Learner
from honestfit.models.composition import fit_once
from honestfit.models.derived.model import DerivedModel, derived_fit
from honestfit.models.prior.columns.learner import ColumnPrior
from honestfit.models.prior.columns.sums import most_columns
from honestfit.options.reading import DEFAULT_MEMORY
from honestfit.runtime.threads import map_list

Categories = tuple[int, ...]  # rows of `Inputs.codes`

_POOLED_ROWS: Shared[tuple[Categories, Fold], tuple[CrossFittedPooling, Rows]] = Shared(
    "the rows with pooled categories, by fold"
)
_MOST_LEVELS_KEPT, _FEWEST_ROWS_PER_LEVEL = 1_000, 5


def categories_to_pool(rows: Rows) -> Categories:
    """Return the large categories, except for the smallest if they are better left as levels.

    Levels that the prior sees can each have their own slopes. That is worth their cost while they
    have a few rows each, and take at most half of the columns that the prior has room for.
    """
    room = min(_MOST_LEVELS_KEPT, most_columns(rows.memory) // 2, rows.n // _FEWEST_ROWS_PER_LEVEL)
    return tuple(rows.encoding.layout.large_categories_past(room))


@dataclass(frozen=True)
class WithPooling:
    """Fits `inner` with each pooled category replaced by numbers.

    With `only_indirect`, which suits a linear model, every category that its design can hold stays.
    """

    inner: Learner
    only_indirect: bool = False

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        layout, pooled = rows.encoding.layout, categories_to_pool(rows)
        if self.only_indirect:
            pooled = tuple(row for row in pooled if layout.category_names[row] in layout.indirect)
        if not pooled:
            return fit_once(self.inner, rows, folds)
        numbers = {layout.category_names[row]: NUMBERS for row in pooled}

        def fit_fold(fold: Fold) -> Fit:
            pooling, derived = _pooled_rows(rows, pooled, fold)
            fit = derived_fit(fit_once(self.inner, derived, [fold])[0], pooling.whole, numbers)
            if share_of_rows(rows, len(pooled)) < 1:
                return replace(fit, tuning=replace(fit.tuning, memory_limited=True))
            return fit

        # The passes over a streamed table use all the cores themselves.
        parallel = rows.small and rows.memory >= DEFAULT_MEMORY
        return map_list(fit_fold, folds, "Fitting with pooled categories", parallel=parallel)


def _pooled_rows(rows: Rows, pooled: Categories, fold: Fold) -> tuple[CrossFittedPooling, Rows]:
    """Return a fold's rows, and keep them for other learners if every fold's would fit."""
    cache = rows.shared[_POOLED_ROWS]
    if (pooled, fold) in cache:
        return cache[pooled, fold]
    pooling = learn_pooling(rows, fold, pooled, _baseline(rows, pooled, fold).predict)
    derived = rows.derived(pooling, pooling.whole.layout(rows.encoding.layout))
    size = pooling.nbytes + derived.sample.numbers.nbytes + derived.sample.codes.nbytes
    if (len(rows.folds) + 1) * size <= rows.memory / 8:
        cache[pooled, fold] = pooling, derived
    return pooling, derived


def _baseline(rows: Rows, pooled: Categories, fold: Fold) -> DerivedModel:
    """Estimate f in y = f(x) + u[level] + noise, where x is the predictors that are not pooled.

    The effects u are then learned from y - f(x), which is less noisy than y. Fitted alone, f would
    absorb any part of u that correlates with x. So y is fitted on x and on first estimates of u,
    using the sample, and f is that fit with every effect set to 0.
    """
    rough = learn_pooling(rows, fold, pooled, lambda inputs: np.zeros(len(inputs)))
    sizes = np.bincount(rows.sample.cell, minlength=len(rows.cell_sizes))
    sample = replace(rows, stream=replace(rows.stream, held=rows.sample), cell_sizes=sizes)
    derived = sample.derived(rough, rough.whole.layout(rows.encoding.layout))
    fit = ColumnPrior(order=2).fit(derived, [fold])[0]
    return DerivedModel(rough.whole.without_effects(), fit.model)
