"""The `score` job on arrays, and the result that every form of it returns."""

import math
from collections.abc import Mapping
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.errors import InputError
from honestfit.evaluate.intervals import difference, fixed_interval
from honestfit.evaluate.record import MAX_BUCKETS, Record
from honestfit.results.scores import FIGURE_ROWS, IntervalScores, Points, ScoreResult
from honestfit.runtime.threads import ordered_map
from honestfit.solvers.criteria import adjusted_r2

_BLOCK_ROWS = 8 * MAX_BUCKETS
_LARGEST = 1e100


def score_arrays(truth: Any, pred: Any, weights: Any, predictors: int | None) -> ScoreResult:
    named = _named(pred)
    y = _vector(truth, "truth")
    columns, by_index = [], False
    for name, values in [*named.items(), *[("weights", weights)] * (weights is not None)]:
        order = _index_order(truth, values, name)
        column = _vector(values, name)
        if len(column) != len(y):
            raise InputError(
                f"truth has {len(y):,} values, but {name} has {len(column):,}. Give one per row."
            )
        columns.append(column if order is None else column[order])
        by_index |= order is not None
    w, names = None if weights is None else columns.pop(), list(named)
    buckets = min(len(y), MAX_BUCKETS)
    centre = next((value for value in y[:100].tolist() if abs(value) < _LARGEST), 0.0)

    def block(start: int) -> Record | None:
        rows = slice(start, start + _BLOCK_ROWS)
        own = y[rows], [column[rows] for column in columns], None if w is None else w[rows]
        try:
            return record_of(*own, names, None, buckets, centre)
        except BadValue as bad:
            raise InputError(f"{bad.name} at position {start + bad.row:,} {bad.problem}") from None

    starts = range(0, len(y), _BLOCK_ROWS)
    record = reduce(merge_records, (ordered_map if len(starts) > 4 else map)(block, starts), None)
    shown = slice(None, None, 1 + (len(y) - 1) // FIGURE_ROWS or 1)
    figures = np.array([values[shown] for values in (y, *columns)], dtype=np.float64)
    label = getattr(truth, "name", None)
    matched = "index" if by_index else "position"
    label = label if label and isinstance(label, str) else "truth"
    return score_result(record, len(y), label, names, predictors, matched, (), figures)


class BadValue(Exception):
    def __init__(self, name: str, row: int, problem: str) -> None:
        super().__init__(name, row, problem)
        self.name, self.row, self.problem = name, row, problem


def record_of(
    y: Floats,
    predictions: list[Floats],
    w: Floats | None,
    names: list[str],
    unit: Ints | None,
    buckets: int,
    centre: float,
) -> Record | None:
    """None if no row can be scored. Cells are inspected only when the sums show a need."""
    y, errors = y.astype(np.float64, copy=False), np.empty((len(predictions), len(y)))
    with np.errstate(all="ignore"):
        for out, values in zip(errors, predictions, strict=True):
            np.subtract(y, values, out=out)
        w = None if w is None else w.astype(np.float64, copy=False)
        if len(y) and (w is None or (w.min() > 0 and w.max() < _LARGEST)):
            record = Record.of(y, w, errors, unit, buckets, centre)
            if math.isfinite(record.moments.tss + sum(record.moments.rss.tolist())):
                return record
    scored = ~np.isnan(y)
    if w is not None:
        _refuse("weights", (w < 0) | (w >= _LARGEST), "is negative or infinite. Correct it.")
        scored &= w > 0
    for name, values in zip(["truth", *names], [y, *predictions], strict=True):
        _refuse(name, scored & np.isnan(values), "is missing. Predict every row that has a truth.")
        _refuse(
            name,
            scored & (np.abs(values) > np.float64(_LARGEST)),
            "is infinite or too large. Correct it.",
        )
    if not scored.any():
        return None
    unit = (np.arange(len(y)) if unit is None else unit)[scored]
    w = None if w is None else w[scored]
    return Record.of(y[scored], w, errors.compress(scored, axis=1), unit, buckets, centre)


def _refuse(name: str, rows: Any, problem: str) -> None:
    if rows.any():
        raise BadValue(name, int(np.argmax(rows)), problem)


def merge_records(earlier: Record | None, later: Record | None) -> Record | None:
    return earlier.merge(later) if earlier and later else earlier or later


def score_result(
    record: Record | None,
    rows: int,
    truth: str,
    names: list[str],
    predictors: int | None,
    matched_by: str,
    notes: tuple[str, ...],
    figures: Floats,
) -> ScoreResult:
    """`figures` holds the truth and each prediction for a few rows."""
    if record is None:
        raise InputError(f"There is nothing to score: no row has a value of {truth!r}. Give some.")
    scores = {name: _with_interval(record, j, predictors) for j, name in enumerate(names)}
    pairs = (difference(record, j, k, names) for j, k in combinations(range(len(names)), 2))
    dropped = rows - record.moments.n
    if dropped:
        figures = figures[:, np.isfinite(figures).all(axis=0)]
    points = {name: Points(figures[0], figures[j]) for j, name in enumerate(names, 1)}
    return ScoreResult(
        truth, scores, tuple(filter(None, pairs)), matched_by, dropped, notes, points
    )


def _with_interval(record: Record, j: int, predictors: int | None) -> IntervalScores:
    scores, interval, adjusted = record.moments.scores(j), fixed_interval(record, j), None
    reasons = scores.reasons
    if interval.r2_low is None:
        reasons["r2_low"] = reasons["r2_high"] = reasons.get("r2", "an interval needs 3 rows")
    if scores.r2 is None:
        reasons["adj_r2"] = reasons["r2"]
    elif predictors is None:
        reasons["adj_r2"] = "the number of predictors was not given (--predictors)"
    elif predictors + 1 >= scores.n:
        reasons["adj_r2"] = "there are no more rows than coefficients"
    else:
        adjusted = adjusted_r2(scores.rss, scores.tss, scores.n, predictors + 1)
    low, high = interval.r2_low, interval.r2_high
    return IntervalScores(**vars(scores), r2_low=low, r2_high=high, adj_r2=adjusted)


def _named(pred: Any) -> dict[str, Any]:
    if isinstance(pred, Mapping):
        named = {str(name): values for name, values in pred.items()}
    elif hasattr(pred, "columns"):
        named = {str(name): pred[name] for name in getattr(pred, "column_names", pred.columns)}
    elif isinstance(pred, list | tuple) and pred and np.size(pred[0]) > 1:
        named = {f"pred {number}": values for number, values in enumerate(pred, 1)}
    else:
        named = {"pred": pred}
    if not named:
        raise InputError("pred holds no predictions. Give an array, or a dict of arrays.")
    return named


def _vector(values: Any, name: str) -> Floats:
    """Numbers of any width. Blocks are widened one at a time."""
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(
            f"{name} must have one number per row, but has shape {array.shape}. To name columns, "
            "give the table as data=; give several predictions as a dict."
        )
    if hasattr(values, "filled"):  # a masked array
        return np.asarray(values.astype(np.float64).filled(np.nan).ravel())
    if array.dtype.kind in "fiub":
        return array
    from honestfit.tables.opening import open_table
    from honestfit.tables.options import Needs, ReadOptions

    source = open_table({name: values}, ReadOptions(), Needs({name: "number"}))
    return np.concatenate([batch.numbers([name])[0] for batch in source.batches([name])])


def _index_order(truth: Any, values: Any, name: str) -> Ints | None:
    """Where each of truth's ids is in `values`, if both are pandas objects that differ."""
    if not (hasattr(truth, "iloc") and hasattr(values, "iloc")) or truth.index.equals(values.index):
        return None
    remedy = f"To match by position instead, pass {name}.to_numpy()."
    for owner, index, other in (
        ("truth", truth.index, values.index),
        (name, values.index, truth.index),
    ):
        if not index.is_unique:
            repeated = index[index.duplicated()].tolist()[0]
            raise InputError(f"The id {repeated!r} occurs twice in {owner}. {remedy}")
        if len(unmatched := index[~index.isin(other)]):
            raise InputError(
                f"{len(unmatched):,} ids are only in {owner}, such as {unmatched.tolist()[0]!r}. "
                f"Give both the same ids. {remedy}"
            )
    return np.asarray(values.index.get_indexer(truth.index))
