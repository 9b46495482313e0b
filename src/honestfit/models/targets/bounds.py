"""The bounds that a target respects, and predictions that are held within them.

A target that has not yet been negative may still become so, as a falling temperature does. So a
bound is believed only where it binds, which is where noise should have carried rows across it.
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
_EXTREMES: Shared[None, Floats] = Shared("the least of y and of -y in each cell")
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
        known[fold] = _binding_bounds(rows, fold, regression)
    return [known[fold] for fold in folds]


def bounded_target(rows: Rows, target: Target) -> Target:
    """Return `target` with the range, in the user's units, that all the training rows show."""
    low, high = learned_bounds(rows, [rows.everything])[0]
    return replace(target, low=low, high=high)  # each scale that has bounds maps 0 to 0


def _extremes(rows: Rows, fold: Fold) -> tuple[float, float]:
    """Return the least and the greatest target in the fold's training cells."""
    cells = len(rows.cell_sizes)

    def by_cell(chunk: Chunk) -> Floats:
        least = np.full((2, cells), np.inf)
        np.minimum.at(least[0], chunk.cell, chunk.y)
        np.minimum.at(least[1], chunk.cell, -chunk.y)
        return least

    if None not in (known := rows.shared[_EXTREMES]):
        known[None] = rows.reduce(by_cell, np.minimum, "Reading the target")
    least, least_negated = known[None][:, list(fold.train)].min(axis=1).tolist()
    return least, -least_negated


def _evident_bounds(rows: Rows, fold: Fold) -> Bounds | None:
    """Return the bounds where they follow from the scale or the extremes, and otherwise None."""
    target, y = rows.target, rows.sample.y[rows.sample.in_cells(fold.train)]
    if target.levels:
        return 0.0, 1.0
    if target.scale == "log" or not len(y):
        return UNBOUNDED
    if not target.is_transformed and len(y) >= _FEWEST_ROWS_OF_TWO_VALUES:
        ends = float(y.min()), float(y.max())
        if ends[0] < ends[1] and np.isin(y, ends).all() and ends == _extremes(rows, fold):
            return ends
    if y.min() < 0 or _extremes(rows, fold)[0] < 0:  # the sample usually spares a pass
        return UNBOUNDED
    return (0.0, math.inf) if target.is_transformed else None


def _binding_bounds(rows: Rows, fold: Fold, regression: Fit) -> Bounds:
    """Test the bounds of a target that is never negative, given a regression of it."""
    train = _spaced(rows.sample.only(fold.train))
    fitted = regression.model.predict(train)
    variance = float(np.average((train.y - fitted) ** 2, weights=train.w))
    if regression.tuning.errors is not None:  # a wide fit leaves small residuals on its own rows
        variance = max(variance, float(np.nanmin(regression.tuning.errors)))
    if not np.ptp(train.y) or variance <= 1e-12 * float(np.var(train.y)):
        return UNBOUNDED  # an exact line, which nothing has bent

    def is_binding(bound: float, side: int) -> bool:
        crossing = ndtr(side * (fitted - bound) / math.sqrt(variance)).mean()
        rows_on_it = np.count_nonzero(train.y == bound)
        return bool(rows_on_it > 1 or crossing * rows.size(fold.train) >= _EXPECTED_CROSSINGS)

    greatest = _extremes(rows, fold)[1]
    ceiling = next((each for each in _CEILINGS if greatest <= each), None)
    if ceiling is not None and is_binding(ceiling, 1):
        return 0.0, ceiling
    return (0.0, math.inf) if is_binding(0.0, -1) else UNBOUNDED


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
