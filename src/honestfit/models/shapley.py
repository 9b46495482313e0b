"""Each predictor's contribution to a prediction, as its Shapley value.

A path starts at a background row, and takes on the explained row's values one predictor at a time.
Each change in the prediction goes to the predictor that moved, so the changes add up exactly. Every
background row has its own order of predictors, which is walked forwards and backwards. That shares
each product of two predictors exactly, and leaves little error in longer ones (Mitchell, Cooper,
Frank and Holmes 2022).

A step that moves a predictor to the value that it already has needs no prediction. So the cost of a
row grows with the number of predictors in which it differs from the background.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from honestfit.arrays import Bools, Floats, Ints
from honestfit.data.chunk import AnyInputs, Inputs
from honestfit.features.interactions.terms import distinct_names
from honestfit.features.layout import Layout
from honestfit.runtime.threads import map_list

# Predicts mixtures. The mask, of shape (predictors, mixtures), marks the values that come from the
# explained row. It is followed by the positions of each mixture's explained and background rows.
PredictMixed = Callable[[Bools, Ints, Ints], Floats]

# Marks where explained rows differ from the background, in shape (rows, background, predictors).
Differ = Callable[[Ints], Bools]

_ENTRIES_AT_ONCE = 500_000  # predictors × mixtures


def shapley_table(
    predict_mixed: PredictMixed,
    differ: Differ,
    predictions: Floats,
    at_background: Floats,
    predictors: int,
) -> Floats:
    """Return the base, each predictor's contribution and the prediction, as rows of one array.

    The base is the mean prediction at the background. With it, the contributions to an explained
    row sum to that row's prediction.
    """
    # The orders are the same on every call, so a row's explanation does not depend on the others.
    draws = np.random.default_rng(0).random((len(at_background), predictors))
    forwards = np.argsort(draws, axis=1)
    step_of = np.vstack([forwards, predictors - 1 - forwards])  # (paths, predictors)
    predictor_at = np.argsort(step_of, axis=1)  # (paths, steps)
    start_of = np.tile(np.arange(len(at_background)), 2)  # each path's background row
    step_by_predictor = np.ascontiguousarray(step_of.T)
    size = max(1, _ENTRIES_AT_ONCE // predictors)  # mixtures that are predicted at a time

    def explain_rows(rows: Ints) -> Floats:
        row, path, step = np.nonzero(differ(rows)[:, start_of[:, None], predictor_at])
        walk = row * len(step_of) + path
        is_first, is_last = np.diff(walk, prepend=-1) != 0, np.diff(walk, append=-1) != 0
        after = predictions[rows[row]]  # this is already right for the last step of each walk
        inner = np.flatnonzero(~is_last)
        for first in range(0, len(inner), size):
            some = inner[first : first + size]
            moved = step_by_predictor.take(path[some], axis=1) <= step[some]
            after[some] = predict_mixed(moved, rows[row[some]], start_of[path[some]])
        before = np.where(is_first, at_background[start_of[path]], np.roll(after, 1))
        totals = np.zeros((predictors, len(rows)))
        np.add.at(totals, (predictor_at[path, step], row), after - before)
        return totals / len(step_of)

    together = max(1, size // step_of.size)
    pieces = np.split(np.arange(len(predictions)), np.arange(together, len(predictions), together))
    contributions = np.hstack(map_list(explain_rows, pieces, "Explaining rows"))
    return np.vstack([np.full(len(predictions), at_background.mean()), contributions, predictions])


def explain_inputs(
    predict: Callable[[Inputs], Floats], layout: Layout, background: Inputs, inputs: Inputs
) -> Floats:
    """Return the `shapley_table` of a model that predicts from `Inputs`."""

    def predict_mixed(moved: Bools, rows: Ints, background_rows: Ints) -> Floats:
        own, other = inputs.take(rows), background.take(background_rows)
        return predict(mixture(layout, moved, own, other))

    background_values = _by_row(layout, background)

    def differ(rows: Ints) -> Bools:
        own = _by_row(layout, inputs.take(rows))[:, None]
        return np.asarray(
            (own != background_values) & ~(np.isnan(own) & np.isnan(background_values))
        )

    predictions, at_background = predict(inputs), predict(background)
    return shapley_table(predict_mixed, differ, predictions, at_background, len(layout.names))


def mixture(layout: Layout, moved: Bools, source: Inputs, rows: AnyInputs) -> AnyInputs:
    """Return `rows` with the values of `source` wherever `moved[predictor, row]` is true."""
    numbers = np.where(moved[layout.numeric], source.numbers, rows.numbers)
    codes = np.where(moved[layout.categorical], source.codes, rows.codes)
    return replace(rows, numbers=numbers, codes=codes)


def _by_row(layout: Layout, inputs: Inputs) -> Floats:
    """Return the numbers and the codes of levels in one array, of shape (rows, predictors)."""
    values = np.empty((len(inputs), len(layout.names)))
    values[:, layout.numeric], values[:, layout.categorical] = inputs.numbers.T, inputs.codes.T
    return values


def explanation_frame(names: Sequence[str], explained: Floats) -> pl.DataFrame:
    """Name the rows of an explanation. A predictor called `base` or `prediction` gets a number."""
    base, prediction, *predictors = distinct_names(["base", "prediction", *names])
    return pl.DataFrame(dict(zip([base, *predictors, prediction], explained, strict=True)))
