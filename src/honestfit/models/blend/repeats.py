"""Answering a copy of a training row with that row's own target."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, cast

import numpy as np

from honestfit.arrays import Floats, Ints, Keys
from honestfit.data.chunk import Inputs
from honestfit.data.keys import row_keys
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.base import Model, SavableModel
from honestfit.models.held_rows import held_rows
from honestfit.state import State, StateDict

# So many imagined repeats differ by the model's error, so that a few real ones prove nothing.
_DOUBTFUL_REPEATS = 5


@dataclass(frozen=True, eq=False)
class RepeatsModel:
    """Predicts `targets` for rows that equal one of `known`, and asks `model` about the others."""

    model: Model
    known: Inputs
    targets: Floats

    contains_rows: ClassVar[bool] = True

    @cached_property
    def _sorted_keys(self) -> tuple[Keys, Ints]:
        return np.unique(row_keys(self.known.numbers, self.known.codes), return_index=True)

    def predict(self, inputs: Inputs) -> Floats:
        (known, order), keys = self._sorted_keys, row_keys(inputs.numbers, inputs.codes)
        place = np.searchsorted(known, keys).clip(max=len(known) - 1)
        is_new, predictions = known[place] != keys, self.targets[order[place]]
        if is_new.any():
            predictions[is_new] = self.model.predict(inputs.take(is_new))
        return np.asarray(predictions)

    def state(self) -> StateDict:
        model, known = cast(SavableModel, self.model).state(), self.known.state()
        return {"kind": "repeats", "model": model, "targets": self.targets, **known}

    @classmethod
    def from_state(cls, state: State) -> "RepeatsModel":
        targets = state.floats("targets", None)
        numbers = state.floats("numbers", None, len(targets), gaps=True)
        known = Inputs(numbers, state.ints("codes", None, len(targets)))
        return cls(state.part("model").restored(), known, targets)


def with_repeats(model: Model, rows: Rows, fold: Fold, error: float) -> Model:
    """Wrap the model if rows with equal predictors differ far less than it errs on other rows.

    `error` is its out-of-fold mean squared error. The repeats' pure error must be under a quarter
    of it. Such rows are copies of one record, and share their noise. Held-out scores gain nothing
    from this, as folds keep copies together; new rows that repeat a record do.
    """
    train = held_rows(rows).only(fold.train)
    keys = row_keys(train.numbers, train.codes)
    _, first, record = np.unique(keys, return_index=True, return_inverse=True)
    targets = np.bincount(record, train.w * train.y) / np.bincount(record, train.w)
    repeats = float(len(train) - len(first))
    if rows.stream.reader.roles.weights is None:  # so weights can only count merged copies
        repeats += float(np.sum(train.w - 1))
    squares = np.sum((train.y - targets[record]) ** 2) + _DOUBTFUL_REPEATS * error
    if squares / (repeats + _DOUBTFUL_REPEATS) < error / 4:
        return RepeatsModel(model, train.take(first).inputs(), targets)
    return model
