"""What every form of `score` shares: checking and summing rows, and the result."""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.metric import RMSLE, Metric
from honestfit.errors import InputError
from honestfit.evaluate.intervals import difference, fixed_interval
from honestfit.evaluate.losses import Losses
from honestfit.evaluate.record import Record
from honestfit.models.linear.criteria import adjusted_r2
from honestfit.results.scores import IntervalScores, Points, ScoreResult

LARGEST = 1e100


class BadValue(Exception):
    """A value that cannot be scored. The caller knows how to say where it is."""

    def __init__(self, name: str, row: int, problem: str) -> None:
        super().__init__(name, row, problem)
        self.name, self.row, self.problem = name, row, problem


@dataclass(frozen=True, eq=False)
class Totals:
    """Mergeable sums of some scored rows."""

    record: Record
    losses: Floats  # (predictions, buckets), under a metric that is not squared error

    def merge(self, later: "Totals") -> "Totals":
        return Totals(self.record.merge(later.record), self.losses + later.losses)


def totals_of(
    y: Floats,
    predictions: list[Floats],
    w: Floats | None,
    names: list[str],
    unit: Ints | None,
    buckets: int,
    centre: float,
    metric: Metric,
) -> Totals | None:
    """Summarise a block of rows, or return None if none can be scored."""
    if (record := _record_of(y, predictions, w, names, unit, buckets, centre)) is None:
        return None
    if metric.is_squared_error:
        return Totals(record, np.empty(0))
    w = np.ones(len(y)) if w is None else w
    scored = ~np.isnan(y) & (w > 0)
    problem = f"is under {metric.lowest_target:g}, which --metric {metric.name} cannot score."
    _refuse("truth", scored & (y < metric.lowest_target), problem)
    bucket = (np.arange(len(y)) if unit is None else unit)[scored] % buckets
    y, w = y[scored].astype(np.float64), w[scored]
    losses = (metric.loss(y, each[scored].astype(np.float64)) for each in predictions)
    return Totals(record, np.array([np.bincount(bucket, w * each, buckets) for each in losses]))


def _record_of(
    y: Floats,
    predictions: list[Floats],
    w: Floats | None,
    names: list[str],
    unit: Ints | None,
    buckets: int,
    centre: float,
) -> Record | None:
    """Sum the squared errors of a block of rows, if any can be scored.

    Single values are inspected only when the sums show that one is missing or infinite.
    """
    # One allocation: several would go back to the system after every block, and fault in again.
    space = np.empty((2 * len(predictions) + 1, len(y)))
    errors, scratch = space[: len(predictions)], space[len(predictions) :]
    y = y.astype(np.float64, copy=False)
    with np.errstate(all="ignore"):
        for out, values in zip(errors, predictions, strict=True):
            np.subtract(y, values, out=out)
        w = None if w is None else w.astype(np.float64, copy=False)
        if len(y) and (w is None or (w.min() > 0 and w.max() < LARGEST)):
            record = Record.of(y, w, errors, unit, buckets, centre, scratch)
            if math.isfinite(record.moments.tss + sum(record.moments.rss.tolist())):
                return record
    scored = ~np.isnan(y)
    if w is not None:
        _refuse("weights", (w < 0) | (w >= LARGEST), "is negative or infinite. Correct it.")
        scored &= w > 0
    for name, values in zip(["truth", *names], [y, *predictions], strict=True):
        _refuse(name, scored & np.isnan(values), "is missing. Predict every row that has a truth.")
        _refuse(
            name,
            scored & (np.abs(values) > np.float64(LARGEST)),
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


def merge_totals(earlier: Totals | None, later: Totals | None) -> Totals | None:
    return earlier.merge(later) if earlier and later else earlier or later


def score_result(
    totals: Totals | None,
    metric: Metric,
    rows: int,
    truth: str,
    names: list[str],
    predictors: int | None,
    matched_by: str,
    notes: tuple[str, ...],
    figures: Floats,
) -> ScoreResult:
    """Build the result. `figures` holds the truth and each prediction for a few rows."""
    if totals is None:
        raise InputError(f"There is nothing to score: no row has a value of {truth!r}. Give some.")
    record, places = totals.record, list(combinations(range(len(names)), 2))
    scores = {name: _with_interval(record, j, predictors) for j, name in enumerate(names)}
    if metric.is_squared_error:
        pairs = [difference(record, j, k, names) for j, k in places]
    else:
        losses = Losses(metric, totals.losses[:, record.filled], record.sums[0, record.filled])
        pairs = [losses.difference(j, k, names) for j, k in places]
        for j, name in enumerate(names):
            rmsle = losses.score(j) if metric == RMSLE else None
            scores[name] = replace(scores[name], rmsle=rmsle, loss=losses.estimate(j))
    dropped = rows - record.moments.n
    if dropped:
        figures = figures[:, np.isfinite(figures).all(axis=0)]
    points = {name: Points(figures[0], figures[j]) for j, name in enumerate(names, 1)}
    return ScoreResult(
        truth, scores, tuple(filter(None, pairs)), matched_by, dropped, notes, points, metric.name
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
