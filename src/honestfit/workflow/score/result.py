"""The result of `score`, computed from the sums over all the rows."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.metric import RMSLE, Metric
from honestfit.errors import InputError
from honestfit.evaluate.intervals import difference, fixed_interval
from honestfit.evaluate.losses import Losses
from honestfit.evaluate.record import Record
from honestfit.models.linear.criteria import adjusted_r2
from honestfit.results.scores import IntervalScores, Points, ScoreResult
from honestfit.workflow.score.totals import Totals


def score_result(
    totals: Totals | None,
    metric: Metric,
    rows: int,
    truth: str,
    names: list[str],
    predictors: int | None,
    matched_by: str,
    notes: tuple[str, ...],
    plotted: Floats,
) -> ScoreResult:
    """Compute each prediction's scores, and the paired difference between each two.

    `plotted` holds the truth and then each prediction, for the rows that figures show.
    """
    if totals is None:
        raise InputError(f"There is nothing to score: no row has a value of {truth!r}. Give some.")
    record, pairs = totals.record, list(combinations(range(len(names)), 2))
    scores = {name: _with_interval(record, j, predictors) for j, name in enumerate(names)}
    if metric.is_squared_error:
        differences = [difference(record, j, k, names) for j, k in pairs]
    else:
        losses = Losses(metric, totals.losses[:, record.filled], record.sums[0, record.filled])
        differences = [losses.difference(j, k, names) for j, k in pairs]
        for j, name in enumerate(names):
            rmsle = losses.score(j) if metric == RMSLE else None
            scores[name] = replace(scores[name], rmsle=rmsle, loss=losses.estimate(j))
    dropped = rows - record.moments.n
    if dropped:
        plotted = plotted[:, np.isfinite(plotted).all(axis=0)]
    points = {name: Points(plotted[0], plotted[j]) for j, name in enumerate(names, 1)}
    return ScoreResult(
        truth,
        scores,
        tuple(filter(None, differences)),
        matched_by,
        dropped,
        notes,
        points,
        metric.name,
    )


def _with_interval(record: Record, j: int, predictors: int | None) -> IntervalScores:
    """Return prediction `j`'s scores with the interval of R² and the adjusted R²."""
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
