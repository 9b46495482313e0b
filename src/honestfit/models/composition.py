"""What a learner needs in order to be built from other learners."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit, Learner

Choice = TypeVar("Choice", bound=Hashable)

_FITS: Shared[tuple[Learner, Fold], Fit] = Shared("fits, by learner and fold")


def fit_once(learner: Learner, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
    """Return `learner.fit(rows, folds)`, reusing any fit that an equal learner has made."""
    fits = rows.shared[_FITS]
    if missing := [fold for fold in dict.fromkeys(folds) if (learner, fold) not in fits]:
        for fold, fit in zip(missing, learner.fit(rows, missing), strict=True):
            fits[learner, fold] = fit
    return [fits[learner, fold] for fold in folds]


def fit_by_choice(
    folds: Sequence[Fold],
    choices: Sequence[Choice],
    fit: Callable[[Choice, list[Fold]], list[Fit]],
) -> list[Fit]:
    """Fit the folds that made the same choice together, so that they can share work."""
    alike: dict[Choice, list[Fold]] = defaultdict(list)
    for fold, choice in zip(folds, choices, strict=True):
        alike[choice].append(fold)
    fits: dict[Fold, Fit] = {}
    for choice, together in alike.items():
        fits.update(zip(together, fit(choice, together), strict=True))
    return [fits[fold] for fold in folds]
