"""A learner that hands another the calendar parts of dates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.data.splits.folds import Fold
from honestfit.features.calendar import Calendar, DateParts
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit, Learner
from honestfit.models.composition import fit_once
from honestfit.models.derived.model import derived_fit

_CALENDAR_ROWS: Shared[tuple[DateParts, ...], Rows] = Shared("the rows with these calendar parts")
# On fewer rows than this, the parts of a date that does not matter cost a model up to 0.04 of R².
_SCREENED_ROWS = 500
_SIGNIFICANCE, _BINS = 0.2, 6


@dataclass(frozen=True)
class WithCalendar:
    """Fits `inner` with calendar parts added. Folds that get the same parts are fitted together."""

    inner: Learner

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        calendar = Calendar.learn(rows.encoding.layout, rows.sample)
        by_dates: dict[tuple[DateParts, ...], list[Fold]] = {}
        for fold in folds:
            by_dates.setdefault(_promising(calendar.dates, rows, fold), []).append(fold)
        fits: dict[Fold, Fit] = {}
        for dates, own in by_dates.items():
            fits.update(zip(own, self._fit(replace(calendar, dates=dates), rows, own), strict=True))
        return [fits[fold] for fold in folds]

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
    numbers, codes = date.values(train)
    groupings = [*map(_binned, numbers), *(levels + 1 for levels in codes)]
    least = min(_anova_p_value(levels, residual) for levels in groupings)
    return least * len(groupings) < _SIGNIFICANCE


def _binned(values: Floats) -> Ints:
    """Cut the distinct values into a few runs of equal length. Gaps join the last."""
    distinct, position = np.unique(values, return_inverse=True)
    return np.asarray(position * _BINS // len(distinct))


def _anova_p_value(levels: Ints, centred: Floats) -> float:
    """Return the p-value of the one-way F test that `centred` has the same mean at every level."""
    counts = np.bincount(levels)
    groups, total = np.count_nonzero(counts), float(centred @ centred)
    between = float(np.sum(np.bincount(levels, centred) ** 2 / np.maximum(counts, 1)))
    if not 1 < groups < len(levels) or not total:
        return 1.0
    within = max(total - between, 1e-12 * total) / (len(levels) - groups)
    return float(fdtrc(groups - 1, len(levels) - groups, between / (groups - 1) / within))
