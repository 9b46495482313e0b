"""A learner that hands another the calendar parts of dates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.data.splits.folds import Fold
from honestfit.features.anova import f_test_p_value
from honestfit.features.calendar import Calendar, DateParts
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit, Learner
from honestfit.models.composition import fit_by_choice, fit_once
from honestfit.models.derived.model import derived_fit

_CALENDAR_ROWS: Shared[tuple[DateParts, ...], Rows] = Shared("the rows with these calendar parts")
# On fewer rows than this, the parts of a date that does not matter cost a model up to 0.04 of R².
_SCREENED_ROWS = 500
_SIGNIFICANCE = 0.2  # lenient, since a season that is missed costs more than idle parts do
_BINS = 6  # into which a numeric part is cut for its test


@dataclass(frozen=True)
class WithCalendar:
    """Fits `inner` with calendar parts added. Folds that get the same parts are fitted together."""

    inner: Learner

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        calendar = Calendar.learn(rows.encoding.layout, rows.sample)
        chosen = [_promising(calendar.dates, rows, fold) for fold in folds]
        return fit_by_choice(
            folds,
            chosen,
            lambda dates, alike: self._fit(replace(calendar, dates=dates), rows, alike),
        )

    def _fit(self, calendar: Calendar, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        layout, cache = rows.encoding.layout, rows.shared[_CALENDAR_ROWS]
        if not calendar.dates and len(calendar.kept) == len(layout.numeric):
            return fit_once(self.inner, rows, folds)
        if calendar.dates not in cache:
            cache[calendar.dates] = rows.derived(calendar, calendar.layout(layout))
        parts = {layout.number_names[date.row]: date.parts for date in calendar.dates}
        fits = fit_once(self.inner, cache[calendar.dates], folds)
        return [derived_fit(fit, calendar, parts) for fit in fits]


def _promising(dates: tuple[DateParts, ...], rows: Rows, fold: Fold) -> tuple[DateParts, ...]:
    """Return the dates whose parts a fold gets: all of them, unless its rows are few.

    On few rows, some part of a date must explain the residuals of a linear fit, by a lenient F test
    with Bonferroni's correction. It then brings the other parts, which may matter in products.
    """
    if not dates or rows.size(fold.train) >= _SCREENED_ROWS or not rows.small:
        return dates
    train = rows.sample.only(fold.train)
    residual = _linear_residual(rows.encoding.standardised.codes(train), train.y)
    return tuple(date for date in dates if _explains(date, train, residual))


def _linear_residual(codes: Floats, y: Floats) -> Floats:
    """Return the residuals of ridge with a penalty of 1, in the dual form that suits few rows."""
    codes = codes - codes.mean(axis=1, keepdims=True)
    return np.asarray(np.linalg.solve(codes.T @ codes + np.eye(len(y)), y - y.mean()), np.float64)


def _explains(date: DateParts, train: Chunk, residual: Floats) -> bool:
    """Say whether the mean residual differs between the values of any part of a date."""
    numbers, codes = date.values(train)
    groupings = [*map(_binned, numbers), *codes]
    least = min(f_test_p_value(levels, residual) for levels in groupings)
    return least * len(groupings) < _SIGNIFICANCE


def _binned(values: Floats) -> Ints:
    """Cut the distinct values into a few runs of equal length. Gaps join the last."""
    distinct, position = np.unique(values, return_inverse=True)
    return np.asarray(position * _BINS // len(distinct))
