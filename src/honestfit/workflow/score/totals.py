"""Checking the rows that `score` is given, and reducing them to sums that can be merged."""

import math
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import LARGEST_NUMBER, Bools, Floats, Ints
from honestfit.data.metric import Metric
from honestfit.evaluate.record import MAX_BUCKETS, Record
from honestfit.results.scores import FIGURE_ROWS


class BadValue(Exception):
    """A value that cannot be scored. The caller knows how to say where it is.

    `column` is "truth", "weights", or the position of a prediction among the predictions.
    """

    def __init__(self, column: str | int, row: int, problem: str) -> None:
        super().__init__(column, row, problem)
        self.column, self.row, self.problem = column, row, problem


@dataclass(frozen=True, eq=False)
class Totals:
    """Sums over some scored rows, kept by bucket of rows so that they also give intervals."""

    record: Record
    losses: Floats  # (predictions, buckets), under a metric that is not squared error


def merge_totals(earlier: Totals | None, later: Totals | None) -> Totals | None:
    """Add two sets of sums. None stands for no scored rows."""
    if earlier is None or later is None:
        return earlier or later
    return Totals(earlier.record.merge(later.record), earlier.losses + later.losses)


@dataclass(frozen=True, eq=False)
class Scorer:
    """Sums batches of one table in the same way, so that their totals can be merged."""

    metric: Metric
    buckets: int
    centre: float  # a true value, which is subtracted before squaring to keep the sums precise
    plot_step: int  # figures show the rows whose position is a multiple of this

    @classmethod
    def of(cls, metric: Metric, rows: int, first_truths: Floats) -> "Scorer":
        """Return the scorer of a table that has `rows` rows and starts with these true values."""
        centre = next((y for y in map(float, first_truths) if abs(y) < LARGEST_NUMBER), 0.0)
        return cls(metric, min(rows, MAX_BUCKETS), centre, max(1, math.ceil(rows / FIGURE_ROWS)))

    def totals(
        self, y: Floats, predictions: list[Floats], w: Floats | None, row: Ints | None = None
    ) -> Totals | None:
        """Sum a batch, or return None if none of its rows has a truth and a positive weight.

        `row` holds the rows' positions in the table. It may be left out for consecutive rows that
        start at a multiple of the number of buckets.
        """
        y = y.astype(np.float64, copy=False)
        w = None if w is None else w.astype(np.float64, copy=False)
        if (record := self._squared_errors(y, predictions, w, row)) is None:
            return None
        if self.metric.is_squared_error:
            return Totals(record, np.empty(0))
        metric, w = self.metric, np.ones(len(y)) if w is None else w
        scored = ~np.isnan(y) & (w > 0)
        problem = f"is under {metric.lowest_target:g}, which --metric {metric.name} cannot score."
        _refuse("truth", scored & (y < metric.lowest_target), problem)
        bucket = (np.arange(len(y)) if row is None else row)[scored] % self.buckets
        y, w = y[scored], w[scored]
        losses = (metric.loss(y, each[scored].astype(np.float64)) for each in predictions)
        sums = [np.bincount(bucket, w * each, self.buckets) for each in losses]
        return Totals(record, np.array(sums))

    def _squared_errors(
        self, y: Floats, predictions: list[Floats], w: Floats | None, row: Ints | None
    ) -> Record | None:
        """Sum the squared errors. Values are checked one by one only if a sum is not finite."""
        # One allocation: several would go back to the system after every batch, and fault in again.
        space = np.empty((2 * len(predictions) + 1, len(y)))
        errors, scratch = space[: len(predictions)], space[len(predictions) :]
        with np.errstate(all="ignore"):
            for out, values in zip(errors, predictions, strict=True):
                np.subtract(y, values, out=out)
            if len(y) and (w is None or (w.min() > 0 and w.max() < LARGEST_NUMBER)):
                record = Record.of(y, w, errors, row, self.buckets, self.centre, scratch)
                if math.isfinite(record.moments.tss + sum(record.moments.rss.tolist())):
                    return record
        scored = _checked_rows(y, predictions, w)
        if not scored.any():
            return None
        row = (np.arange(len(y)) if row is None else row)[scored]
        w, errors = None if w is None else w[scored], errors.compress(scored, axis=1)
        return Record.of(y[scored], w, errors, row, self.buckets, self.centre)


def _checked_rows(y: Floats, predictions: list[Floats], w: Floats | None) -> Bools:
    """Mark the rows that have a truth and a positive weight, and refuse a bad value in them."""
    scored = ~np.isnan(y)
    if w is not None:
        _refuse("weights", (w < 0) | (w >= LARGEST_NUMBER), "is negative or infinite. Correct it.")
        scored &= w > 0
    columns: list[tuple[str | int, Floats]] = [("truth", y), *enumerate(predictions)]
    for column, values in columns:
        missing, too_large = np.isnan(values), np.abs(values) > np.float64(LARGEST_NUMBER)
        _refuse(column, scored & missing, "is missing. Predict every row that has a truth.")
        _refuse(column, scored & too_large, "is infinite or too large. Correct it.")
    return scored


def _refuse(column: str | int, is_bad: Bools, problem: str) -> None:
    if is_bad.any():
        raise BadValue(column, int(np.argmax(is_bad)), problem)
