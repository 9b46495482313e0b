"""Each predictor's contribution to a prediction, as its Shapley value.

A path starts at a background row, and takes on the explained row's values one predictor at a time.
Each change in the prediction goes to the predictor that moved, so the changes add up exactly. Every
background row has its own order of predictors, which is walked forwards and backwards. That shares
each product of two predictors exactly, and leaves little error in longer ones (Mitchell, Cooper,
Frank and Holmes 2022).
"""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from honestfit.arrays import Bools, Floats, Ints
from honestfit.data.chunk import Inputs
from honestfit.features.interactions.terms import distinct_names
from honestfit.features.layout import Layout
from honestfit.runtime.threads import map_list

# Predicts mixtures. The mask, of shape (predictors, mixtures), marks the values that come from the
# explained row. It is followed by the positions of each mixture's explained and background rows.
PredictMixed = Callable[[Bools, Ints, Ints], Floats]

_PIECE_CELLS = 500_000


def shapley_values(
    predict_mixed: PredictMixed, predictions: Floats, background: Floats, predictors: int
) -> Floats:
    """Return contributions of shape (predictors, rows), given both sides' own predictions.

    A row's contributions sum to its prediction less the mean of the background's predictions.
    """
    # The orders are the same on every call, so a row's explanation does not depend on the others.
    forwards = np.argsort(np.random.default_rng(0).random((len(background), predictors)), axis=1)
    steps = np.vstack([forwards, predictors - 1 - forwards])  # when each predictor moves, by path
    starts = np.tile(np.arange(len(background)), 2)
    steps_by_predictor = np.ascontiguousarray(steps.T)
    size = max(1, _PIECE_CELLS // predictors)  # mixtures that are predicted at a time

    def explain_rows(rows: Ints) -> Floats:
        inner = np.empty((len(rows), len(steps), predictors - 1))  # predictions along each path
        for first in range(0, inner.size, size):
            mixtures = np.arange(first, min(first + size, inner.size))
            row, path, step = np.unravel_index(mixtures, inner.shape)
            moved = steps_by_predictor.take(path, axis=1) <= step
            inner.flat[mixtures] = predict_mixed(moved, rows[row], starts[path])
        ends = np.broadcast_arrays(background[starts, None], predictions[rows, None, None])
        changes = np.diff(inner, prepend=ends[0], append=ends[1])
        return np.asarray(np.take_along_axis(changes, steps[None], axis=2).mean(axis=1).T)

    together = max(1, size // steps.size)
    pieces = np.split(np.arange(len(predictions)), np.arange(together, len(predictions), together))
    return np.hstack(map_list(explain_rows, pieces, "Explaining rows"))


def explain_inputs(
    predict: Callable[[Inputs], Floats], layout: Layout, background: Inputs, inputs: Inputs
) -> Floats:
    """Return the base, each predictor's contribution and the prediction, as rows of one array."""

    def predict_mixed(moved: Bools, rows: Ints, starts: Ints) -> Floats:
        own, other = inputs.take(rows), background.take(starts)
        numbers = np.where(moved[layout.numeric], own.numbers, other.numbers)
        return predict(Inputs(numbers, np.where(moved[layout.categorical], own.codes, other.codes)))

    predictions, at_background = predict(inputs), predict(background)
    values = shapley_values(predict_mixed, predictions, at_background, len(layout.names))
    return np.vstack([np.full(len(inputs), at_background.mean()), values, predictions])


def explanation_frame(names: Sequence[str], explained: Floats) -> pl.DataFrame:
    """Name the rows of an explanation. A predictor called `base` or `prediction` gets a number."""
    base, prediction, *predictors = distinct_names(["base", "prediction", *names])
    return pl.DataFrame(dict(zip([base, *predictors, prediction], explained, strict=True)))
