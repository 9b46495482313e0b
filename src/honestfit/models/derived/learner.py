"""All the wrappers together. Each passes a table on untouched if it has nothing to add."""

from honestfit.models.base import Learner
from honestfit.models.derived.calendar import WithCalendar
from honestfit.models.derived.number_codes import WithNumberCodes
from honestfit.models.derived.pooling import WithPooling


def with_derived_columns(learner: Learner) -> Learner:
    """Return `learner` with the calendar parts of dates, and with large categories pooled."""
    return WithCalendar(WithNumberCodes(WithPooling(learner)))
