"""Training on all the inner folds in step, and stopping by their pooled out-of-fold loss."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, count, islice
from typing import ClassVar, Protocol, runtime_checkable

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.average import AverageModel
from honestfit.models.base import Model
from honestfit.models.held_rows import held_rows, truncated_weights, winsorized
from honestfit.models.inner_folds import inner_folds
from honestfit.runtime.threads import map_list

_LEAST_GAIN = 0.002  # the share of the loss that a stage must remove for training to go on
_TRIAL_SHARE = 0.15  # the weight at which a member is tried beside its rival
_UNTUNED_STAGE = 2  # where no rows can be held out


@runtime_checkable
class Stagewise(Protocol):
    """A learner whose fit grows in stages, and must be stopped before it overfits."""

    patience: ClassVar[int]  # the number of stages in a row without a gain that ends training

    def stages(self, rows: Rows, cells: tuple[int, ...]) -> Iterator[Model]:
        """Yield ever closer fits to those of `held_rows(rows)` that lie in these cells."""

    def loss(self, truth: Floats, predicted: Floats) -> Floats:
        """Return the loss of each row, which is never negative."""


def stopped_early(
    learner: Stagewise, rows: Rows, rivals: Mapping[Fold, Sequence[Floats]]
) -> dict[Fold, tuple[Model, Floats]]:
    """Advance each fold's inner fits while their pooled loss falls.

    `rivals` has a key for each fold, with any out-of-fold predictions of other learners. All the
    folds advance together, since they share most of their inner fits. Each gets the average of its
    inner fits at their best stage, and that stage's out-of-fold predictions for `held_rows`.
    """
    paths, held = _Paths(learner, rows), held_rows(rows)
    curves = {fold: _LossCurve(learner, rows, fold, own) for fold, own in rivals.items()}
    tests = {each.test for curve in curves.values() for each in curve.inner}
    tested = {cells: held.only(cells) for cells in tests}

    def predict(number: int, inner: list[Fold]) -> list[Floats]:
        model = paths.stage(inner[0].train, number)
        return [model.predict(tested[each.test]) for each in inner]

    for number in count():
        if not (going := [curve for curve in curves.values() if curve.goes_on()]):
            break
        by_training: dict[tuple[int, ...], list[Fold]] = defaultdict(list)
        for each in dict.fromkeys(each for curve in going for each in curve.inner):
            by_training[each.train].append(each)
        label = f"Fitting the {type(learner).__name__.lower()}, stage {number + 1}"
        found = map_list(partial(predict, number), list(by_training.values()), label)
        predictions = dict(zip(chain(*by_training.values()), chain(*found), strict=True))
        for curve in going:
            curve.add(np.concatenate([predictions[each] for each in curve.inner]))
    return {fold: curve.at_best(paths) for fold, curve in curves.items()}


class _Paths:
    """A learner's stages on several sets of cells. Each is computed once, when first asked for."""

    def __init__(self, learner: Stagewise, rows: Rows) -> None:
        self._learner, self._rows = learner, rows
        self._paths: dict[tuple[int, ...], tuple[list[Model], Iterator[Model]]] = {}

    def stage(self, cells: tuple[int, ...], number: int) -> Model:
        """Return this stage of the fit to these cells, or the last one if there are fewer."""
        if cells not in self._paths:
            self._paths[cells] = [], self._learner.stages(self._rows, cells)
        reached, later = self._paths[cells]
        reached.extend(islice(later, max(0, number + 1 - len(reached))))
        return reached[min(number, len(reached) - 1)]


class _LossCurve:
    """The pooled loss of one fold's inner fits at each stage so far."""

    def __init__(
        self, learner: Stagewise, rows: Rows, fold: Fold, rivals: Sequence[Floats]
    ) -> None:
        held = held_rows(rows)
        self.inner = inner_folds(rows, fold)
        self._learner, self._fold, self._timed = learner, fold, rows.splits.scheme == "time"
        places = [np.flatnonzero(held.in_cells(each.test)) for each in self.inner]
        self._tested = np.concatenate([np.empty(0, np.int64), *places])
        self._y = winsorized(held.y[self._tested]) if places else np.empty(0)
        self._w = truncated_weights(rows)[self._tested]
        self._rival = min((each[self._tested] for each in rivals), key=self._loss, default=None)
        self._losses: list[float] = []
        self._out_of_fold = np.full(len(held), np.nan)

    def add(self, predicted: Floats) -> None:
        """Record the next stage's predictions, in the order of the inner folds."""
        self._losses.append(self._loss(predicted))
        if np.argmin(self._losses) == len(self._losses) - 1:
            self._out_of_fold[self._tested] = predicted

    def goes_on(self) -> bool:
        return bool(self.inner) and not self._has_stalled() and not self._is_hopeless()

    def at_best(self, paths: _Paths) -> tuple[Model, Floats]:
        if not self.inner:
            return paths.stage(self._fold.train, _UNTUNED_STAGE), self._out_of_fold
        # Under time the inner fits lack the latest rows, which matter most.
        trainings = [self._fold] if self._timed else self.inner
        models = [paths.stage(each.train, int(np.argmin(self._losses))) for each in trainings]
        return AverageModel.of(models), self._out_of_fold

    def _loss(self, predicted: Floats) -> float:
        return float(np.nan_to_num(self._w @ self._learner.loss(self._y, predicted), nan=np.inf))

    def _has_stalled(self) -> bool:
        """Say whether none of the last few stages improved on all those before."""
        losses, patience = self._losses, self._learner.patience
        if len(losses) <= patience:
            return False
        return not min(losses[-patience:]) < (1 - _LEAST_GAIN) * min(losses[:-patience])

    def _is_hopeless(self) -> bool:
        if self._rival is None:
            return False
        return is_hopeless(self._losses, self._out_of_fold[self._tested], self._rival, self._loss)


def is_hopeless(
    losses: list[float], predicted: Floats, rival: Floats, loss_of: Callable[[Floats], float]
) -> bool:
    """Say whether a learner with these losses so far adds nothing to its rival, and will not.

    It is hopeless if mixing a little of what it has `predicted` into the rival's predictions gains
    nothing, and three more gains as large as its last one would still leave it behind.
    """
    if len(losses) < 3 or not min(losses):
        return False
    to_beat = (1 - _LEAST_GAIN) * loss_of(rival)
    if loss_of(rival + _TRIAL_SHARE * (predicted - rival)) < to_beat:
        return False
    return min(losses) * (min(losses) / min(losses[:-1])) ** 3 > to_beat
