"""All the wrappers together. Each passes a table on untouched if it has nothing to add."""

from honestfit.models.base import Learner
from honestfit.models.derived.calendar import WithCalendar
from honestfit.models.derived.numeric_ids import WithNumericIds
from honestfit.models.derived.pooling import WithPooling


def with_derived_columns(learner: Learner) -> Learner:
    """Wrap `learner` in three steps, which run in this order.

    Dates gain their calendar parts, numeric ids gain a category with a level for each value, and
    large categories are replaced by pooled numbers.
    """
    return WithCalendar(WithNumericIds(WithPooling(learner)))
