"""Made-up rows that resemble the training rows, against which a prediction is explained.

They are saved with the model, so none may be a training row. Each column holds the means of equal
slices of its distribution, and the columns are shuffled separately until their correlations match
the table's (Iman and Conover 1982).
"""

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk, Inputs
from honestfit.features.moments import z_scores

# A prediction's explanation costs 2 × predictors × rows predictions, so wide tables get fewer rows.
_FEWEST_ROWS, _MOST_ROWS, _MOST_VALUES = 16, 64, 1024
_ROWS_AVERAGED = 5  # training rows that are averaged before anything is kept
_CORRELATION_ROWS, _CORRELATION_VALUES = 4000, 400_000  # at most, to estimate the correlations
_ROUNDS = 8  # of rotating and reordering


def synthetic_background(sample: Chunk, seed: int = 0) -> Inputs:
    """Return rows with about the sample's distributions, gaps and correlations."""
    rng = np.random.default_rng(seed)
    predictors = len(sample.numbers) + len(sample.codes)
    count = int(np.clip(_MOST_VALUES // max(predictors, 1), _FEWEST_ROWS, _MOST_ROWS))
    numbers = np.array([_slice_means(each, sample.w, count) for each in sample.numbers])
    codes = np.array([_slice_levels(each, sample.w, count) for each in sample.codes], np.int64)
    ordered = Inputs(numbers.reshape(-1, count), codes.reshape(-1, count))
    size = min(_CORRELATION_ROWS, max(_CORRELATION_VALUES // max(predictors, 1), count))
    few = sample.take(rng.permutation(len(sample))[:size])
    places = _matching_places(
        _unit_vectors(ordered, np.ones(count)), _unit_vectors(few, few.w), rng
    )
    return Inputs(
        np.take_along_axis(ordered.numbers, places[: len(numbers)], axis=1),
        np.take_along_axis(ordered.codes, places[len(numbers) :], axis=1),
    )


def _slice_means(values: Floats, weights: Floats, count: int) -> Floats:
    """Return the means of slices of equal weight, with the column's share of gaps in the middle."""
    present = np.flatnonzero(~np.isnan(values))
    slices = round(count * weights[present].sum() / weights.sum())
    if not slices:
        return np.full(count, np.nan)
    order = present[np.argsort(values[present])]
    centre = values[order[len(order) // 2]]
    mass = np.append(0, np.cumsum(weights[order]))
    integral = np.append(0, np.cumsum(weights[order] * (values[order] - centre)))
    # Joining only every few points of the integral averages the rows between them.
    segments = max(len(order) // _ROWS_AVERAGED, 1)
    joined = np.linspace(0, len(order), segments + 1).round().astype(np.int64)
    edges = np.linspace(0, mass[-1], slices + 1)
    means = centre + np.diff(np.interp(edges, mass[joined], integral[joined])) / np.diff(edges)
    # A gap counts as the mean in correlations, so that is its place in the order.
    return np.insert(means, np.searchsorted(means, means.mean()), np.full(count - slices, np.nan))


def _slice_levels(codes: Ints, weights: Floats, count: int) -> Ints:
    """Return level codes in order, each about as often as in the table."""
    order = np.argsort(codes, kind="stable")
    mass = np.cumsum(weights[order])
    middles = (np.arange(count) + 0.5) / count * mass[-1]
    return np.asarray(codes[order[np.searchsorted(mass, middles)]])


def _unit_vectors(inputs: Inputs, weights: Floats) -> Floats:
    """Return a row for each predictor, scaled so that their dot products are correlations."""
    scores = z_scores(np.vstack([inputs.numbers, inputs.codes]), weights)
    return np.asarray(scores * np.sqrt(weights / weights.sum()))


def _matching_places(ordered: Floats, table: Floats, rng: np.random.Generator) -> Ints:
    """Return a permutation of each row of `ordered`, under which they correlate as in `table`.

    Each round finds the nearest scores that have just those correlations, by an orthogonal
    Procrustes rotation, and then puts every predictor's values in the order of its scores.
    """
    count = ordered.shape[1]
    directions, sizes, _ = np.linalg.svd(table, full_matrices=False)
    loadings = (directions * sizes)[:, : count - 1]
    places = np.argsort(rng.random(ordered.shape), axis=1)
    for _ in range(_ROUNDS):
        current = np.take_along_axis(ordered, places, axis=1)
        left, _, right = np.linalg.svd(loadings.T @ current, full_matrices=False)
        places = np.argsort(np.argsort(loadings @ left @ right, axis=1), axis=1)
    return places
