"""A learner that hands another each numeric code as a category too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from honestfit.data.splits.folds import Fold
from honestfit.features.numeric_ids import NumericIds
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit, Learner
from honestfit.models.composition import fit_once
from honestfit.models.derived.model import derived_fit

_CODED_ROWS: Shared[None, tuple[NumericIds, Rows]] = Shared("the rows with codes as categories")


@dataclass(frozen=True)
class WithNumericIds:
    """Fits `inner` with a category added for each number that is a code."""

    inner: Learner

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        layout, cache = rows.encoding.layout, rows.shared[_CODED_ROWS]
        if None not in cache:
            codes = NumericIds.learn(rows)
            if not codes.values:
                return fit_once(self.inner, rows, folds)
            cache[None] = codes, rows.derived(codes, codes.layout(layout))
        codes, derived = cache[None]
        added = derived.encoding.layout.names[len(layout.names) :]
        columns = [layout.number_names[row] for row in codes.values]

        def in_users_names(fit: Fit) -> Fit:
            """Record what came of each added category under the name of the number it copies."""
            others = dict(fit.tuning.derived)
            pairs = zip(columns, added, strict=True)
            own = {column: others.pop(name, ("levels",)) for column, name in pairs}
            tuning = replace(fit.tuning, derived=others)
            return derived_fit(replace(fit, tuning=tuning), codes, own)

        return [in_users_names(fit) for fit in fit_once(self.inner, derived, folds)]
