"""Runs of similar rows in the order of the file: a time series, or subjects one after another.

Shuffled folds flatter a model when both the errors and the predictors carry over from one row to
the next, since the predictors then lead it to the rows with the same error. Sorting a table makes
neighbours alike too, so whatever the table is sorted by is first taken out of both.
"""

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.data.splits.relatives import SameRun
from honestfit.features.moments import z_scores
from honestfit.features.relatives.evidence import LEAST_OF_TARGET, as_levels, can_be_held_out
from honestfit.features.relatives.measurements import FEWEST_VALUES, Measurements
from honestfit.features.relatives.residuals import (
    linear_spline,
    net_of,
    plain_residuals,
    winsorized,
)

# The autocorrelations at lag 1 that count as carrying over.
_ERROR_CORRELATION, _STRONG_ERROR_CORRELATION, _PREDICTOR_CORRELATION = 0.6, 0.65, 0.6
_MOST_STEPS_BACK = 0.05  # the share of its steps on which a sorted column may go the other way
_FADED = 0.2  # of the autocovariance at lag 1; the lag at which it falls so low is the range
_RANGES_PER_BLOCK, _FEWEST_BLOCKS = 4, 5


def find_runs(rows: Chunk, measurements: Measurements, whole: bool) -> SameRun | None:
    """Return the rule that cuts the table into runs, or None if it has none.

    `rows` are in the order of the file. They are all of it if `whole`, and otherwise a sample.
    """
    # In a sample, the tenth of the pairs that lay closest in the file stand for adjacent rows.
    spacings = np.diff(rows.row)
    adjacent = np.flatnonzero(spacings <= np.sort(spacings)[len(spacings) // 10])
    values = rows.numbers[measurements.positions]
    if not np.any(_autocorrelations(z_scores(values), adjacent) > _PREDICTOR_CORRELATION):
        return None
    unsorted = np.array([not _is_sorted(column) for column in values])
    residuals = plain_residuals(rows)
    both = np.vstack([z_scores(values[unsorted]), residuals])
    both = _without_sorting(rows, both, list(values[~unsorted]))
    correlations = _autocorrelations(both, adjacent)
    carried, correlation = correlations[:-1], correlations[-1]
    persistent = carried > _PREDICTOR_CORRELATION
    if not persistent.any() or correlation < _least_error_correlation(carried):
        return None
    if correlation**2 * both[-1].var() < LEAST_OF_TARGET:
        return None
    if whole and (starts := _breaks(values[unsorted][persistent], residuals)) is not None:
        return SameRun(rows.row[starts], unbroken=False)
    return SameRun(rows.row[_equal_blocks(residuals)], unbroken=True)


def _least_error_correlation(carried: Floats) -> float:
    """Return how strongly errors must carry over, given how strongly each predictor does.

    A table in geographical order has moderately alike errors, and only its coordinates carry over.
    """
    if carried.mean() > _PREDICTOR_CORRELATION:
        return _ERROR_CORRELATION
    several = np.count_nonzero(carried > _PREDICTOR_CORRELATION) > 1
    return _STRONG_ERROR_CORRELATION if several else np.inf


def _autocorrelations(columns: Floats, adjacent: Ints) -> Floats:
    """Return each centred column's correlation between rows `adjacent` and the rows after them."""
    one, following = columns[:, adjacent], columns[:, adjacent + 1]
    squares = (np.vecdot(one, one) + np.vecdot(following, following)) / 2
    return np.asarray(np.vecdot(one, following) / np.maximum(squares, 1e-300))


def _is_sorted(values: Floats) -> bool:
    """Say whether a column runs one way, apart from starting again now and then.

    A column that cycles through a few values in a planned design counts as sorted too.
    """
    steps = np.diff(values)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    restarts = (rises + falls) / len(np.unique(values))
    cycles = restarts >= 2 and min(rises, falls) <= restarts
    return bool(cycles or min(rises, falls) <= _MOST_STEPS_BACK * (rises + falls))


def _without_sorting(rows: Chunk, values: Floats, keys: list[Floats]) -> Floats:
    """Return each column of `values`, net of all that the file may be sorted by.

    That is its categories, numbers that change only a few times, the sorted columns `keys`, the
    target if it is sorted, and a trend, which stands for any key that is not in the table.
    """
    keys = [*keys, np.arange(len(rows), dtype=np.float64)]
    if _is_sorted(rows.y):
        keys.append(rows.y)
    changes = np.count_nonzero(np.diff(rows.numbers, axis=1), axis=1)
    categories = [as_levels(each) for each in (*rows.codes, *rows.numbers[changes < FEWEST_VALUES])]
    return winsorized(net_of(values, np.vstack([linear_spline(key) for key in keys]), categories))


def _breaks(values: Floats, residuals: Floats) -> Ints | None:
    """Return the positions at which a run starts afresh, as with each new subject.

    They are the largest steps in the predictors' ranks. Steps are taken in for as long as the
    errors on their two sides are, on the whole, more like those of unrelated rows than those within
    a run. The answer is None if they are too few to divide the table.
    """
    ranks = np.array([np.where(np.isnan(each), np.nan, as_levels(each)) for each in values])
    steps = np.nan_to_num(np.diff(ranks / np.nanmax(ranks, axis=1, keepdims=True), axis=1))
    largest = np.argsort(-np.sum(steps**2, axis=0), kind="stable")
    changes = np.abs(np.diff(residuals))[largest]
    within = changes[len(changes) // 2 :].mean()
    unrelated = np.abs(residuals - np.random.default_rng(0).permutation(residuals)).mean()
    count = np.argmax(np.cumsum(changes - (within + unrelated) / 2)) + 1
    starts = np.sort(largest[:count]) + 1
    unit = np.searchsorted(starts, np.arange(len(residuals)), side="right")
    return starts if can_be_held_out(unit) else None


def _equal_blocks(residuals: Floats) -> Ints:
    """Return the starts of blocks that are several times as long as errors stay correlated."""
    count = len(residuals)
    covariances = np.fft.irfft(np.abs(np.fft.rfft(residuals, 2 * count)) ** 2)[:count]
    error_range = max(int(np.argmax(covariances < _FADED * covariances[1])), 1)
    blocks = max(count // (_RANGES_PER_BLOCK * error_range), _FEWEST_BLOCKS)
    return np.arange(1, blocks) * count // blocks
