"""A learner that hands another the calendar parts of every date."""

from collections.abc import Sequence
from dataclasses import dataclass

from honestfit.data.splits.folds import Fold
from honestfit.features.calendar import Calendar
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit, Learner
from honestfit.models.composition import fit_once
from honestfit.models.derived.model import derived_fit

_CALENDAR_ROWS: Shared[None, tuple[Calendar, Rows]] = Shared("the rows with calendar parts")


@dataclass(frozen=True)
class WithCalendar:
    """Fits `inner` with the calendar parts added. They use no target, so all folds share them."""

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
        return [derived_fit(fit, calendar, parts) for fit in fit_once(self.inner, derived, folds)]
