"""Training on all the inner folds in step, and stopping by their pooled out-of-fold loss."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import ClassVar, Protocol, runtime_checkable

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.average import AverageModel
from honestfit.models.base import Model
from honestfit.models.held_rows import held_rows, truncated_weights, winsorized
from honestfit.models.inner_folds import inner_folds
from honestfit.runtime.threads import ordered_map

_LEAST_GAIN = 0.002  # the share of the loss that a stage must remove for training to go on
TRIAL_SHARE = 0.15  # the weight at which a member is tried beside its rival
_UNTUNED_STAGE = 2  # where no rows can be held out


@runtime_checkable
class Stagewise(Protocol):
    """A learner whose fit grows in stages, and must be stopped before it overfits."""

    patience: ClassVar[int]  # the number of stages in a row without a gain that ends training

    def stages(self, rows: Rows, cells: tuple[int, ...]) -> Iterator[Model]:
        """Yield ever closer fits to those of `held_rows(rows)` that lie in these cells."""

    def loss(self, truth: Floats, predicted: Floats) -> Floats:
        """Return the loss of each row, which is never negative."""


class Paths:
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


def stopped_early(paths: Paths, fold: Fold, rivals: Sequence[Floats]) -> tuple[Model, Floats, bool]:
    """Advance the inner fits together while their pooled loss falls, and average the best stage.

    Also return that stage's out-of-fold predictions for `held_rows`, and whether the fits were
    given up as hopeless against `rivals`, which are other learners' such predictions.
    """
    rows, held = paths.rows, held_rows(paths.rows)
    inner, out_of_fold = inner_folds(rows, fold), np.full(len(held), np.nan)
    if not inner:
        return paths.stage(fold.train, _UNTUNED_STAGE), out_of_fold, False
    places = [np.flatnonzero(held.in_cells(each.test)) for each in inner]
    jobs = [(each.train, held.take(place)) for each, place in zip(inner, places, strict=True)]
    tested = np.concatenate(places)
    y, w = winsorized(held.y[tested]), truncated_weights(rows)[tested]

    def predict(number: int, job: tuple[tuple[int, ...], Chunk]) -> Floats:
        return paths.stage(job[0], number).predict(job[1])

    def loss_of(predicted: Floats) -> float:
        return float(w @ paths.learner.loss(y, predicted))

    rival = min((each[tested] for each in rivals), key=loss_of, default=None)
    losses: list[float] = []
    while not (stalled := _has_stalled(losses, paths.learner.patience)):
        if rival is not None and losses:
            mixed = rival + TRIAL_SHARE * (out_of_fold[tested] - rival)
            if is_hopeless(losses, loss_of(rival), loss_of(mixed)):
                break
        predicted = np.concatenate(list(ordered_map(partial(predict, len(losses)), jobs)))
        losses.append(loss_of(predicted))
        if np.argmin(losses) == len(losses) - 1:
            out_of_fold[tested] = predicted
    # Under time the inner fits lack the latest rows, which matter most.
    trainings = [fold] if rows.splits.scheme == "time" else inner
    models = [paths.stage(each.train, int(np.argmin(losses))) for each in trainings]
    return AverageModel.of(models), out_of_fold, not stalled


def _has_stalled(losses: list[float], patience: int) -> bool:
    """Say whether none of the last `patience` stages improved on all those before."""
    if len(losses) <= patience:
        return False
    return not min(losses[-patience:]) < (1 - _LEAST_GAIN) * min(losses[:-patience])


def is_hopeless(losses: list[float], rival_loss: float, mixed_loss: float) -> bool:
    """Say whether a learner with these losses so far adds nothing to its rival, and will not.

    `mixed_loss` is that of the rival mixed with the best stage, which has `TRIAL_SHARE`. The
    learner is hopeless if mixing gains nothing, and three more gains as large as its last one
    would still leave it behind.
    """
    if len(losses) < 3 or mixed_loss < (1 - _LEAST_GAIN) * rival_loss or not min(losses):
        return False
    return min(losses) * (min(losses) / min(losses[:-1])) ** 3 > (1 - _LEAST_GAIN) * rival_loss
