"""Scoring several models' predictions on a stream of rows, on each scale that is reported."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.data.keys import uniform
from honestfit.data.metric import R2, RMSLE, Metric
from honestfit.data.target import Target
from honestfit.evaluate.losses import Losses
from honestfit.evaluate.record import MAX_BUCKETS, Record
from honestfit.features.rows import Rows, Stream
from honestfit.models.base import Model
from honestfit.models.targets.bounds import predict_bounded
from honestfit.results.scores import FIGURE_ROWS, Points, Scores


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Mergeable sums of several models' predictions, and a bounded share of the rows themselves."""

    record: Record  # on the scale that was fitted
    original: Record | None  # in the user's units, where those differ
    scale: str
    metric: Metric
    bucket_losses: Floats  # (models, buckets): the metric's weighted loss
    log_losses: Floats  # (models,): weighted squared log errors; NaN unless RMSLE is reported
    kept: list[tuple[Chunk, Floats]]  # rows, and their predictions of shape (models, rows)

    def merge(self, later: "Evaluation") -> "Evaluation":
        return Evaluation(
            self.record.merge(later.record),
            self.original and later.original and self.original.merge(later.original),
            self.scale,
            self.metric,
            self.bucket_losses + later.bucket_losses,
            self.log_losses + later.log_losses,
            self.kept + later.kept,
        )

    def scores(self, j: int, train_mean: float | None = None) -> Scores:
        """Return model j's scores on the fitted scale, with those in the user's units inside."""
        scores, rmsle = self.record.moments.scores(j, train_mean), None
        if math.isfinite(self.log_losses[j]):
            rmsle = RMSLE.score(self.log_losses[j] / self.record.moments.weight)
        if self.original is None:
            return replace(scores, rmsle=rmsle)
        in_units = replace(self.original.moments.scores(j), rmsle=rmsle)
        return replace(scores, scale=self.scale, original=in_units)

    @property
    def losses(self) -> Floats:
        """The metric's loss, of shape (models, units), for the same units as the record's."""
        return self.bucket_losses[:, self.record.filled]

    @property
    def unit_losses(self) -> Losses:
        """The metric's losses, in the form that gives intervals and paired differences."""
        return Losses(self.metric, self.losses, self.record.sums[0, self.record.filled])

    def metric_score(self, j: int) -> float | None:
        """Return model j's score under the metric that was asked for."""
        if self.metric.name == R2.name:
            return self.scores(j).r2
        return self.unit_losses.score(j)

    def rows(self) -> Chunk:
        """Return the rows that were kept."""
        return Chunk.join([chunk for chunk, _ in self.kept])

    def predictions(self, j: int) -> Floats:
        """Return model j's predictions for the rows that were kept."""
        return np.concatenate([predictions[j] for _, predictions in self.kept])

    def residuals(self, j: int) -> Floats:
        """Return model j's errors, truth minus prediction, on the rows that were kept."""
        return np.concatenate([chunk.y - predictions[j] for chunk, predictions in self.kept])

    def points(self, j: int) -> Points:
        """Return evenly spaced rows of the truth and of model j's predictions, for figures."""
        truth = np.concatenate([chunk.y for chunk, _ in self.kept])
        shown = np.linspace(0, len(truth) - 1, min(len(truth), FIGURE_ROWS)).astype(int)
        return Points(truth[shown], self.predictions(j)[shown])


@dataclass(frozen=True, eq=False)
class Scorer:
    """Turns predictions into an `Evaluation`. It holds no rows, so it can be sent to a worker."""

    centre: float  # any value near the mean of y
    target: Target
    kept_share: float
    buckets: int = 0  # none unless intervals are wanted
    metric: Metric = R2

    @classmethod
    def of(cls, rows: Rows, scored: int, kept: int = FIGURE_ROWS) -> "Scorer":
        """Return a scorer for `scored` rows, of which about `kept` will be kept."""
        return cls(rows.y_mean, rows.target, kept / scored)

    def with_intervals(self, rows: Rows, metric: Metric = R2) -> "Scorer":
        """Return a scorer that also sums losses by unit, as intervals and the choice need."""
        return replace(self, buckets=min(MAX_BUCKETS, rows.splits.by_row.rows), metric=metric)

    def evaluate(self, chunk: Chunk, predictions: Floats) -> Evaluation:
        """Score predictions of shape (models, rows), given on the fitted scale."""
        weights = chunk.w if (chunk.w != 1).any() else None

        def record(truth: Floats, predicted: Floats, centre: Floats) -> Record:
            errors = truth - predicted
            return Record.of(truth, weights, errors, chunk.unit, self.buckets, float(centre))

        fitted = in_units = chunk.y, predictions, np.array(self.centre)
        original = None
        if self.target.is_transformed:
            truth, predicted, centre = map(self.target.to_units, fitted)
            in_units = truth, predicted, centre
            original = record(*in_units)
        truth, predicted, _ = fitted if self.metric.is_squared_error else in_units
        losses = self._bucket_losses(chunk, truth, predicted)
        log_losses = np.full(len(predictions), np.nan)
        if self.target.is_logged or self.metric == RMSLE:
            with np.errstate(invalid="ignore", divide="ignore"):  # a test row may be negative
                log_losses = RMSLE.loss(*in_units[:2]) @ chunk.w
        kept = chunk, predictions
        if self.kept_share < 1:
            index = np.flatnonzero(uniform(chunk.row, 1) < self.kept_share)
            kept = chunk.take(index), predictions[:, index]
        return Evaluation(
            record(*fitted), original, self.target.scale, self.metric, losses, log_losses, [kept]
        )

    def run(self, stream: Stream, predict: Callable[[Chunk], Floats], label: str) -> Evaluation:
        """Score in one pass what `predict` returns for each chunk, in shape (models, rows)."""
        return stream.reduce(
            lambda rows: self.evaluate(rows, predict(rows)), Evaluation.merge, label
        )

    def run_models(self, stream: Stream, models: list[Model], label: str) -> Evaluation:
        return self.run(stream, partial(predict_bounded, models), label)

    def _bucket_losses(self, chunk: Chunk, truth: Floats, predicted: Floats) -> Floats:
        if not self.buckets:
            return np.empty((len(predicted), 0))
        bucket, losses = chunk.unit % self.buckets, chunk.w * self.metric.loss(truth, predicted)
        return np.array([np.bincount(bucket, loss, self.buckets) for loss in losses])
