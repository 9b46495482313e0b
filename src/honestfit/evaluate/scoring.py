"""Scoring several models' errors on a stream of rows, on each scale that is reported."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.chunk import Chunk
from honestfit.design.rows import Rows, Stream
from honestfit.evaluate.record import MAX_BUCKETS, Record
from honestfit.frozen import frozen
from honestfit.models.base import Model
from honestfit.models.linear import predict_all
from honestfit.models.predictor import from_log
from honestfit.results.scores import FIGURE_ROWS, Points, Scores
from honestfit.splits.keys import uniform


@frozen
class Evaluation:
    record: Record
    original: Record | None  # in the user's units, when the log was fitted
    metric: Record | None  # whose "squared errors" are the losses of --metric mae or rmsle
    kept: list[tuple[Chunk, Floats]]  # a bounded share of the rows, with their errors

    def merge(self, later: "Evaluation") -> "Evaluation":
        return Evaluation(
            self.record.merge(later.record),
            self.original and later.original and self.original.merge(later.original),
            self.metric and later.metric and self.metric.merge(later.metric),
            self.kept + later.kept,
        )

    def scores(self, j: int, train_mean: float | None = None) -> Scores:
        scores = self.record.moments.scores(j, train_mean)
        if self.original is None:
            return scores
        return replace(scores, scale="log", original=self.original.moments.scores(j))

    def rows(self) -> Chunk:
        return Chunk.join([chunk for chunk, _ in self.kept])

    def errors(self, j: int) -> Floats:
        return np.concatenate([errors[j] for _, errors in self.kept])

    def points(self, j: int) -> Points:
        truth = np.concatenate([chunk.y for chunk, _ in self.kept])
        shown = np.linspace(0, len(truth) - 1, min(len(truth), FIGURE_ROWS)).astype(int)
        return Points(truth[shown], (truth - self.errors(j))[shown])


@frozen
class Scorer:
    centre: float
    log: bool
    kept_share: float
    buckets: int = 0  # none unless intervals are wanted
    metric: str = "r2"

    @classmethod
    def of(cls, rows: Rows, scored: int, kept: int = FIGURE_ROWS) -> "Scorer":
        """For `scored` rows, of which about `kept` are kept."""
        return cls(rows.y_mean, rows.log, kept / scored)

    def with_intervals(self, rows: Rows, metric: str = "r2") -> "Scorer":
        return replace(self, buckets=min(MAX_BUCKETS, rows.splits.by_row.rows), metric=metric)

    def evaluate(self, chunk: Chunk, errors: Floats) -> Evaluation:
        w = chunk.w if (chunk.w != 1).any() else None

        def record(y: Floats, errors: Floats, centre: float) -> Record:
            return Record.of(y, w, errors, chunk.unit, self.buckets, centre)

        truth, missed, original, metric = chunk.y, errors, None, None
        if self.log:
            truth = np.exp(chunk.y)
            missed = truth - from_log(chunk.y - errors)
            original = record(truth, missed, float(np.exp(self.centre)))
        if self.metric == "mae":
            metric = record(truth, np.sqrt(np.abs(missed)), self.centre)
        elif self.metric == "rmsle":
            logged = np.log1p(truth)
            metric = record(logged, logged - np.log1p(np.maximum(truth - missed, 0)), self.centre)
        kept = chunk, errors
        if self.kept_share < 1:
            index = np.flatnonzero(uniform(chunk.row, 1) < self.kept_share)
            kept = chunk.take(index), errors[:, index]
        return Evaluation(record(chunk.y, errors, self.centre), original, metric, [kept])

    def run(self, stream: Stream, errors: Callable[[Chunk], Floats], label: str) -> Evaluation:
        return stream.reduce(
            lambda rows: self.evaluate(rows, errors(rows)), Evaluation.merge, label
        )

    def run_models(self, stream: Stream, models: list[Model], label: str) -> Evaluation:
        return self.run(stream, lambda chunk: chunk.y - predict_all(models, chunk), label)
