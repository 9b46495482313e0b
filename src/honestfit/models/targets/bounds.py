"""The bounds that a target respects, and predictions that are held within them.

A target that has not yet been negative may still become so, as a falling temperature does. So a
bound is believed only where the rows press against it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk, Inputs
from honestfit.data.splits.folds import Fold
from honestfit.data.target import Target
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared
from honestfit.models.base import Fit, Learner, Model, SavableModel
from honestfit.models.composition import fit_once
from honestfit.models.linear.model import predict_all
from honestfit.models.linear.ridge import Ridge
from honestfit.state import State, StateDict, require

Bounds = tuple[float, float]
UNBOUNDED: Bounds = (-math.inf, math.inf)

_BOUNDS: Shared[Fold, Bounds] = Shared("the target's bounds, by fold")
_CEILINGS = (1.0, 100.0)  # of shares and of percentages
_EXPECTED_CROSSINGS = 3.0  # the chance of then seeing none is exp(-3), or 5%
_ROWS_EXAMINED = 4000
_FEWEST_ROWS_OF_TWO_VALUES = 10  # fewer rows may have only two values by chance


def learned_bounds(rows: Rows, folds: Sequence[Fold]) -> list[Bounds]:
    """Return the lowest and highest value that the target can take, as each fold sees it.

    The bounds are on the fitted scale. One of 0, 1 or 100 is believed if no row crosses it, though
    a regression with normal errors expects several to.
    """
    known = rows.shared[_BOUNDS]
    doubtful = []
    for fold in (fold for fold in folds if fold not in known):
        if (evident := _evident_bounds(rows, fold)) is None:
            doubtful.append(fold)
        else:
            known[fold] = evident
    regressions = fit_once(Ridge(1, gaps=True, clamp=True), rows, doubtful)
    for fold, regression in zip(doubtful, regressions, strict=True):
        known[fold] = _pressed_bounds(rows, fold, regression)
    return [known[fold] for fold in folds]


def bounded_target(rows: Rows, target: Target) -> Target:
    """Return `target` with the range, in the user's units, that all the training rows show."""
    low, high = learned_bounds(rows, [rows.everything])[0]
    return replace(target, low=low, high=high)  # each scale that has bounds maps 0 to 0


def _extremes(rows: Rows, fold: Fold) -> tuple[float, float]:
    if not rows.small:
        return float(rows.y_moments.low[0]), float(rows.y_moments.high[0])
    y = rows.sample.y[rows.sample.in_cells(fold.train)]
    return float(y.min()), float(y.max())


def _evident_bounds(rows: Rows, fold: Fold) -> Bounds | None:
    """Return the bounds where they follow from the scale or the extremes, and otherwise None."""
    least, greatest = _extremes(rows, fold)
    if rows.target.levels:
        return 0.0, 1.0
    y = rows.sample.y[rows.sample.in_cells(fold.train)]
    two_values = least < greatest and np.isin(y, (least, greatest)).all()
    if two_values and len(y) >= _FEWEST_ROWS_OF_TWO_VALUES and not rows.target.is_transformed:
        return least, greatest
    if rows.target.scale == "log" or least < 0 or least == greatest:
        return UNBOUNDED
    return None if rows.target.scale == "original" else (0.0, math.inf)


def _pressed_bounds(rows: Rows, fold: Fold, regression: Fit) -> Bounds:
    """Test the bounds of a target that is never negative, given a regression of it."""
    train = _spaced(rows.sample.only(fold.train))
    if not len(train):
        return UNBOUNDED
    fitted = regression.model.predict(train)
    variance = float(np.average((train.y - fitted) ** 2, weights=train.w))
    if regression.tuning.errors is not None:  # a wide fit leaves small residuals on its own rows
        variance = max(variance, float(np.nanmin(regression.tuning.errors)))
    if variance <= 1e-12 * float(np.var(train.y)):
        return UNBOUNDED  # an exact line, which nothing has bent

    def is_pressed(bound: float, side: int) -> bool:
        crossing = ndtr(side * (fitted - bound) / math.sqrt(variance)).mean()
        rows_on_it = np.count_nonzero(train.y == bound)
        return bool(rows_on_it > 1 or crossing * rows.size(fold.train) >= _EXPECTED_CROSSINGS)

    greatest = _extremes(rows, fold)[1]
    ceiling = next((each for each in _CEILINGS if greatest <= each), None)
    if ceiling is not None and is_pressed(ceiling, 1):
        return 0.0, ceiling
    return (0.0, math.inf) if is_pressed(0.0, -1) else UNBOUNDED


def _spaced(rows: Chunk) -> Chunk:
    return rows.take(slice(None, None, 1 + len(rows) // _ROWS_EXAMINED))


@dataclass(frozen=True, eq=False)
class BoundedModel:
    """Another model's predictions, held between `low` and `high`."""

    inner: Model
    low: float
    high: float

    @property
    def contains_rows(self) -> bool:
        return isinstance(self.inner, SavableModel) and self.inner.contains_rows

    def predict(self, inputs: Inputs) -> Floats:
        return np.clip(self.inner.predict(inputs), self.low, self.high)

    def state(self) -> StateDict:
        assert isinstance(self.inner, SavableModel)
        return {"kind": "bounded", "inner": self.inner.state(), "low": self.low, "high": self.high}

    @classmethod
    def from_state(cls, state: State) -> "BoundedModel":
        low, high = state.number("low"), state.number("high")
        require(low < high, "range")
        return cls(state.part("inner").restored(), low, high)


def predict_bounded(models: Sequence[Model], inputs: Inputs) -> Floats:
    """Return `predict_all`, while letting the models inside any bounds share their work."""
    bare = [model.inner if isinstance(model, BoundedModel) else model for model in models]
    predictions = predict_all(bare, inputs)
    for values, model in zip(predictions, models, strict=True):
        if isinstance(model, BoundedModel):
            np.clip(values, model.low, model.high, out=values)
    return predictions


@dataclass(frozen=True)
class Bounded:
    """A learner whose predictions stay within the bounds that each fold's training rows show."""

    learner: Learner

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        fits = fit_once(self.learner, rows, folds)
        return list(map(_bounded_fit, fits, learned_bounds(rows, folds)))


def _bounded_fit(fit: Fit, bounds: Bounds) -> Fit:
    if bounds == UNBOUNDED:
        return fit
    held_out = None if fit.held_out is None else np.clip(fit.held_out, *bounds)
    return replace(fit, model=BoundedModel(fit.model, *bounds), held_out=held_out)
