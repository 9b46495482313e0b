"""A learner's model for a fold, with out-of-fold predictions of the fold's own training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Learner, Model
from honestfit.models.composition import fit_once
from honestfit.models.early_stopping import Stagewise, Stopped, stopped_early
from honestfit.models.held_rows import held_rows
from honestfit.models.inner_folds import inner_folds, whole_parts
from honestfit.runtime.threads import ordered_map, serial_blas


@dataclass(frozen=True, eq=False)
class CrossFitted:
    """A model for a fold, with predictions of its training rows by fits that did not see them."""

    model: Model
    out_of_fold: Floats  # for each of `held_rows`; NaN where no inner fold tests the row


_STOPPED: Shared[tuple[Stagewise, Fold], Stopped] = Shared("stagewise fits, by learner and fold")


def cross_fitted(
    learner: Learner | Stagewise,
    rows: Rows,
    folds: Sequence[Fold],
    rivals: Mapping[Fold, Sequence[CrossFitted]] | None = None,
) -> list[CrossFitted]:
    """Cross-fit each fold. No target outside a fold's training cells influences its result.

    A stagewise learner is given up as soon as it shows that it adds nothing to its `rivals`.
    """
    if not isinstance(learner, Stagewise):
        return _refitted(learner, rows, folds)
    known, wanted = rows.shared[_STOPPED], {}
    for fold in folds:
        ahead = [each.out_of_fold for each in rivals[fold]] if rivals else []
        found = known.get((learner, whole_parts(rows, fold)))
        if found is None or (found.is_hopeless and not ahead):
            wanted[whole_parts(rows, fold)] = ahead
    with serial_blas():
        for parts, stopped in stopped_early(learner, rows, wanted).items():
            known[learner, parts] = stopped
    fits = [known[learner, whole_parts(rows, fold)] for fold in folds]
    return [CrossFitted(fit.model, fit.out_of_fold) for fit in fits]


def _refitted(learner: Learner, rows: Rows, folds: Sequence[Fold]) -> list[CrossFitted]:
    """Fit a learner that tunes itself on each fold, and on its inner folds for the predictions."""
    held, everything = held_rows(rows), rows.everything.train
    inner = {whole_parts(rows, fold): inner_folds(rows, fold) for fold in folds}
    if rows.splits.scheme != "time" and {rows.everything, *rows.folds} <= set(folds):
        inner[whole_parts(rows, rows.everything)] = list(rows.folds)  # they are fitted anyway
    # Inner folds that train on the same cells are given the same test cells, and so share a fit.
    trainings = {
        each.train: Fold(each.train, tuple(c for c in everything if c not in each.train))
        for own in inner.values()
        for each in own
    }
    wanted = [*trainings.values(), *folds]
    fits = dict(zip(wanted, fit_once(learner, rows, wanted), strict=True))

    def out_of_fold(own: list[Fold]) -> Floats:
        predictions = np.full(len(held), np.nan)
        for each in own:
            tested = held.in_cells(each.test)
            predictions[tested] = fits[trainings[each.train]].model.predict(held.take(tested))
        return predictions

    found = dict(zip(inner, ordered_map(out_of_fold, inner.values()), strict=True))
    return [CrossFitted(fits[fold].model, found[whole_parts(rows, fold)]) for fold in folds]
