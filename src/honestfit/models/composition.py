"""What a learner needs in order to be built from other learners."""

from collections.abc import Sequence

from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit, Learner

_FITS: Shared[tuple[Learner, Fold], Fit] = Shared("fits, by learner and fold")


def fit_once(learner: Learner, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
    """Return `learner.fit(rows, folds)`, reusing any fit that an equal learner has made."""
    fits = rows.shared[_FITS]
    if missing := [fold for fold in dict.fromkeys(folds) if (learner, fold) not in fits]:
        for fold, fit in zip(missing, learner.fit(rows, missing), strict=True):
            fits[learner, fold] = fit
    return [fits[learner, fold] for fold in folds]
