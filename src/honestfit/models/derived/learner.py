"""Wrappers that hand a learner calendar parts and pooled categories.

On a table with no date and no large category, each passes its rows on untouched.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Inputs
from honestfit.data.splits.folds import Fold
from honestfit.features.calendar import Calendar
from honestfit.features.layout import LARGE_CATEGORY
from honestfit.features.pooling import (
    NUMBERS,
    CrossFittedPooling,
    Pooling,
    learn_pooling,
    share_of_rows,
)
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit, Learner
from honestfit.models.composition import fit_once
from honestfit.models.derived.model import DerivedModel
from honestfit.models.prior.columns.learner import ColumnPrior
from honestfit.options.reading import DEFAULT_MEMORY
from honestfit.runtime.threads import map_list

_Pooled = tuple[int, ...]  # rows of `Inputs.codes`

_CALENDAR_ROWS: Shared[None, tuple[Calendar, Rows]] = Shared("the rows with calendar parts")
_OTHER_ROWS: Shared[_Pooled, Rows] = Shared("the rows without the pooled categories")
_POOLED_ROWS: Shared[tuple[_Pooled, Fold], tuple[CrossFittedPooling, Rows]] = Shared(
    "the rows with pooled categories, by fold"
)
_BASELINE = ColumnPrior(order=2)


def with_derived_columns(learner: Learner) -> Learner:
    """Return `learner` with the calendar parts of dates, and with large categories pooled."""
    return WithCalendar(WithPooling(learner))


@dataclass(frozen=True)
class WithCalendar:
    """Fits `inner` with the calendar parts of every date added to the predictors."""

    inner: Learner

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        layout, cache = rows.encoding.layout, rows.shared[_CALENDAR_ROWS]
        if None not in cache:
            calendar = Calendar.learn(layout, rows.sample)
            if not calendar.dates and len(calendar.kept) == len(layout.numeric):
                return fit_once(self.inner, rows, folds)
            cache[None] = calendar, rows.derived(calendar, calendar.layout(layout))
        calendar, derived = cache[None]
        parts = {layout.number_names[date.row]: date.parts for date in calendar.dates}
        return [_wrapped(fit, calendar, parts) for fit in fit_once(self.inner, derived, folds)]


@dataclass(frozen=True)
class WithPooling:
    """Fits `inner` with each large category replaced by numbers that are learned in the fold."""

    inner: Learner
    most_levels: float = LARGE_CATEGORY  # one that the linear models leave out is always pooled

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        layout = rows.encoding.layout
        names = {
            row: name
            for row, name in enumerate(layout.category_names)
            if len(layout.levels[row]) > self.most_levels or name in layout.indirect
        }
        if not names:
            return fit_once(self.inner, rows, folds)
        pooled, numbers = tuple(names), dict.fromkeys(names.values(), NUMBERS)
        baselines = dict(zip(folds, _baselines(rows, pooled, folds), strict=True))

        def fit_fold(fold: Fold) -> Fit:
            pooling, derived = _pooled_rows(rows, pooled, fold, baselines[fold])
            fit = _wrapped(fit_once(self.inner, derived, [fold])[0], pooling.whole, numbers)
            if share_of_rows(rows, len(pooled)) < 1:
                return replace(fit, tuning=replace(fit.tuning, cramped=True))
            return fit

        # The passes over a streamed table use all the cores themselves.
        parallel = rows.small and rows.memory >= DEFAULT_MEMORY
        return map_list(fit_fold, folds, "Fitting with pooled categories", parallel=parallel)


def _wrapped(fit: Fit, step: Calendar | Pooling, derived: dict[str, tuple[str, ...]]) -> Fit:
    tuning = replace(fit.tuning, derived=derived | fit.tuning.derived)
    return replace(fit, model=DerivedModel(step, fit.model), tuning=tuning)


def _baselines(
    rows: Rows, pooled: _Pooled, folds: Sequence[Fold]
) -> list[Callable[[Inputs], Floats]]:
    """Fit the other predictors on each fold. What they explain would be noise to the effects."""
    layout, cache = rows.encoding.layout, rows.shared[_OTHER_ROWS]
    tables = tuple(np.empty((0, len(layout.levels[row]) + 1), np.float32) for row in pooled)
    removal = Pooling(_index(pooled), tables)
    if pooled not in cache:
        cache[pooled] = rows.derived(removal, removal.layout(layout))
    return [
        DerivedModel(removal, fit.model).predict
        for fit in fit_once(_BASELINE, cache[pooled], folds)
    ]


def _pooled_rows(
    rows: Rows, pooled: _Pooled, fold: Fold, baseline: Callable[[Inputs], Floats]
) -> tuple[CrossFittedPooling, Rows]:
    """Return a fold's rows, and keep them for other learners while they fit in the memory."""
    cache = rows.shared[_POOLED_ROWS]
    if (pooled, fold) in cache:
        return cache[pooled, fold]
    pooling = learn_pooling(rows, fold, _index(pooled), baseline)
    derived = rows.derived(pooling, pooling.whole.layout(rows.encoding.layout))
    size = pooling.nbytes + derived.sample.numbers.nbytes + derived.sample.codes.nbytes
    if (len(cache) + 1) * size <= rows.memory / 8:
        cache[pooled, fold] = pooling, derived
    return pooling, derived


def _index(pooled: _Pooled) -> Ints:
    return np.array(pooled, dtype=np.int64)
