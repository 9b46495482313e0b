"""Fits on inner folds, which give a model and an out-of-fold prediction for each training row.

The cells are dealt into five parts, and an inner fit trains on whole parts. The fit that leaves out
parts i and j then serves both the outer fold that tests i and the one that tests j, so nested
cross-validation takes 15 fits, where ten outer folds with five inner ones each would take 55.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from typing import Protocol, runtime_checkable

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.average import AverageModel
from honestfit.models.base import Learner, Model
from honestfit.models.composition import fit_once
from honestfit.models.held_rows import held_rows
from honestfit.runtime.threads import map_list, ordered_map, serial_blas

_PARTS, _FOLDS_UNDER_TIME = 5, 2
_LEAST_GAIN = 0.002  # the share of the loss that a stage must remove for training to go on


@runtime_checkable
class Stagewise(Protocol):
    """A learner whose fit grows in stages, and must be stopped before it overfits."""

    def stages(self, rows: Rows, cells: tuple[int, ...]) -> Iterator[Model]:
        """Yield ever closer fits to those of `held_rows(rows)` that lie in these cells."""

    def loss(self, truth: Floats, predicted: Floats) -> Floats:
        """Return the loss of each row, which is never negative."""


@dataclass(frozen=True, eq=False)
class Bag:
    """A model for a fold, with predictions of its training rows by fits that did not see them."""

    model: Model
    out_of_fold: Floats  # for each of `held_rows`; NaN where no inner fold tests the row


_BAGS: Shared[tuple[Stagewise, Fold], Bag] = Shared("bags, by learner and fold")


def whole_parts(rows: Rows, fold: Fold) -> Fold:
    """Return the fold's training cells, less those whose part it does not hold whole.

    Cells are kept if dropping them would cost more than a part's worth of the fold, or under time.
    """
    broken = {cell % _PARTS for cell in rows.everything.train if cell not in fold.train}
    cells = tuple(cell for cell in fold.train if cell % _PARTS not in broken)
    costly = rows.size(cells) < (1 - 1 / _PARTS) * rows.size(fold.train)
    return Fold(fold.train if costly or rows.splits.scheme == "time" else cells)


def inner_folds(rows: Rows, fold: Fold) -> list[Fold]:
    """Return the folds that each test one part of `whole_parts`. There may be none."""
    cells = whole_parts(rows, fold).train
    if rows.splits.scheme == "time":
        folds = rows.splits.inner(fold, _FOLDS_UNDER_TIME)
    else:
        parts = [tuple(c for c in cells if c % _PARTS == part) for part in range(_PARTS)]
        folds = [Fold(tuple(c for c in cells if c not in part), part) for part in parts]
    sizes = np.bincount(held_rows(rows).cell, minlength=len(rows.cell_sizes))
    return [f for f in folds if sizes[list(f.train)].sum() > 1 and sizes[list(f.test)].any()]


def bags(learner: Learner | Stagewise, rows: Rows, folds: Sequence[Fold]) -> list[Bag]:
    """Return a bag for each fold. No target outside a fold's training cells influences its bag."""
    if not isinstance(learner, Stagewise):
        return _refitted(learner, rows, folds)
    known, paths = rows.shared[_BAGS], _Paths(learner, rows)
    wanted = [whole_parts(rows, fold) for fold in folds]

    def grow(fold: Fold) -> None:
        known[learner, fold] = _stopped_early(paths, fold)

    missing = [fold for fold in dict.fromkeys(wanted) if (learner, fold) not in known]
    with serial_blas():
        map_list(grow, missing, f"Fitting the {type(learner).__name__.lower()}", parallel=False)
    return [known[learner, fold] for fold in wanted]


def _refitted(learner: Learner, rows: Rows, folds: Sequence[Fold]) -> list[Bag]:
    """Fit a learner that tunes itself on each fold, and on its inner folds for the predictions."""
    held, everything = held_rows(rows), rows.everything.train
    inner = {whole_parts(rows, fold): inner_folds(rows, fold) for fold in folds}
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
    return [Bag(fits[fold].model, found[whole_parts(rows, fold)]) for fold in folds]


class _Paths:
    """A learner's stages on several sets of cells. Each is computed once, when first asked for."""

    def __init__(self, learner: Stagewise, rows: Rows) -> None:
        self.learner, self.rows = learner, rows
        self._paths: dict[tuple[int, ...], tuple[list[Model], Iterator[Model]]] = {}

    def stage(self, cells: tuple[int, ...], number: int) -> Model:
        """Return this stage of the fit to these cells, or the last one if there are fewer."""
        if cells not in self._paths:
            self._paths[cells] = [], self.learner.stages(self.rows, cells)
        reached, later = self._paths[cells]
        reached.extend(islice(later, max(0, number + 1 - len(reached))))
        return reached[min(number, len(reached) - 1)]


def _stopped_early(paths: _Paths, fold: Fold) -> Bag:
    """Advance the inner fits together while their pooled loss falls, and average the best stage."""
    rows, held = paths.rows, held_rows(paths.rows)
    inner, out_of_fold = inner_folds(rows, fold), np.full(len(held), np.nan)
    if not inner:
        return Bag(paths.stage(fold.train, 0), out_of_fold)
    places = [np.flatnonzero(held.in_cells(each.test)) for each in inner]
    tests, tested = [held.take(place) for place in places], np.concatenate(places)

    def predict(number: int, job: tuple[Fold, Chunk]) -> Floats:
        return paths.stage(job[0].train, number).predict(job[1])

    best, least = 0, np.inf
    for number in count():
        jobs = zip(inner, tests, strict=True)
        predicted = np.concatenate(list(ordered_map(partial(predict, number), jobs)))
        loss = float(held.w[tested] @ paths.learner.loss(held.y[tested], predicted))
        gained = loss < (1 - _LEAST_GAIN) * least
        if loss < least:
            best, least, out_of_fold[tested] = number, loss, predicted
        if not gained:
            break
    if rows.splits.scheme == "time":  # the inner fits lack the latest rows, which matter most
        return Bag(paths.stage(fold.train, best), out_of_fold)
    return Bag(AverageModel.of([paths.stage(each.train, best) for each in inner]), out_of_fold)
