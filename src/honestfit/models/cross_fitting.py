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
from honestfit.models.early_stopping import Stagewise, stopped_early
from honestfit.models.held_rows import held_rows
from honestfit.models.inner_folds import PARTS, inner_folds, whole_parts
from honestfit.runtime.threads import ordered_map, serial_blas


@dataclass(frozen=True, eq=False)
class CrossFitted:
    """A model for a fold, with predictions of its training rows by fits that did not see them."""

    model: Model
    out_of_fold: Floats  # for each of `held_rows`; NaN where no inner fold tests the row


_STOPPED: Shared[tuple[Stagewise, Fold, int], CrossFitted] = Shared("stagewise fits")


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
    ahead = {
        whole_parts(rows, fold): [each.out_of_fold for each in rivals[fold]] if rivals else []
        for fold in folds
    }
    # Where a fit is given up depends on its rivals, so it is shared only among equal ones.
    keys = {parts: (learner, parts, hash(np.array(own).tobytes())) for parts, own in ahead.items()}
    known = rows.shared[_STOPPED]
    missing = {parts: own for parts, own in ahead.items() if keys[parts] not in known}
    with serial_blas():
        for parts, (model, out_of_fold) in stopped_early(learner, rows, missing).items():
            known[keys[parts]] = CrossFitted(model, out_of_fold)
    return [known[keys[whole_parts(rows, fold)]] for fold in folds]


def _refitted(learner: Learner, rows: Rows, folds: Sequence[Fold]) -> list[CrossFitted]:
    """Fit a learner that tunes itself on each fold, and on its inner folds for the predictions."""
    held, everything = held_rows(rows), rows.everything.train
    inner = {whole_parts(rows, fold): inner_folds(rows, fold) for fold in folds}
    # Outer folds that are being fitted anyway, and are no coarser, serve the final model as well.
    are_fitted = {rows.everything, *rows.folds} <= set(folds)
    if are_fitted and len(rows.folds) >= PARTS and rows.splits.scheme != "time":
        inner[whole_parts(rows, rows.everything)] = list(rows.folds)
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
