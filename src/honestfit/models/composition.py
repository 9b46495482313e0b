"""What a learner needs in order to be built from other learners."""

from collections.abc import Sequence

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import INNER_FOLDS, Fold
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


def held_out_predictions(
    learner: Learner, rows: Rows, fold: Fold, inner_folds: int = INNER_FOLDS
) -> Floats:
    """Predict each row of `rows.sample.only(fold.train)` from the fold's other training rows.

    The inner folds keep related rows together, as the outer ones do. A row that no inner fold
    tests, such as one of the first period, gets NaN.
    """
    training, inner = rows.sample.only(fold.train), rows.splits.inner(fold, inner_folds)
    predictions = np.full(len(training), np.nan)
    for each, fit in zip(inner, fit_once(learner, rows, inner), strict=True):
        if (tested := training.in_cells(each.test)).any():
            predictions[tested] = fit.model.predict(training.take(tested))
    return predictions
