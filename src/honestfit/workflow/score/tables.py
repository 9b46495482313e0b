"""The `score` job on columns of one table, or of two tables matched by id."""

from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.metric import Metric
from honestfit.data.target import Target
from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.results.scores import ScoreResult
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Kind
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table
from honestfit.tables.source import Source
from honestfit.workflow.score.matching import ScoredColumns, matched_rows, shared_id
from honestfit.workflow.score.result import score_result
from honestfit.workflow.score.totals import BadValue, Scorer, Totals, merge_totals
from honestfit.workflow.score.truth import level_notes, truth_target


@dataclass(frozen=True, eq=False)
class _Summary:
    """The sums over some rows, and those of the rows that figures show."""

    totals: Totals | None
    plotted: list[Floats]  # each holds the truth and then the predictions

    def merge(self, later: "_Summary") -> "_Summary":
        return _Summary(merge_totals(self.totals, later.totals), self.plotted + later.plotted)


def score_tables(
    tables: list[Any],
    truth: str,
    pred: list[str],
    id_column: str | None,
    weights: str | None,
    predictors: int | None,
    metric: Metric,
    positive: str | None,
    reading: ReadOptions,
) -> ScoreResult:
    """Score columns. The truth and weights come from the first table, predictions from the last."""
    first, last = _open(tables, truth, pred, id_column, weights, reading)
    truth_names = [first.find(truth, "--truth").name]
    if weights:
        truth_names.append(first.find(weights, "--weights").name)
    names = list(dict.fromkeys(last.find(name, "--pred").name for name in pred))
    target = truth_target(first, truth_names[0], positive)
    truths = ScoredColumns(first, truth_names, partial(_read_truth, target, truth_names[1:]))
    predictions = ScoredColumns(last, names, partial(Batch.numbers, names=names))
    scorer = Scorer.of(metric, first.rows, target.read(next(first.batches(truth_names))))
    notes = tuple(dict.fromkeys((*first.notes, *last.notes, *level_notes(target))))
    try:
        if first is last:
            id_column, summary = None, _one_table(scorer, truths, predictions)
        else:
            id_column = id_column or shared_id(first, last, [*truth_names, *names])
            summary = _two_tables(scorer, truths, predictions, id_column, reading.memory_bytes)
    except BadValue as bad:
        if isinstance(bad.column, int):
            source, column = last, names[bad.column]
        else:
            source, column = first, target.name if bad.column == "truth" else truth_names[1]
        raise InputError(f"{column!r} in {source.locate(bad.row)} {bad.problem}") from None
    if first is not last and not id_column:
        notes += ("Rows were matched by position. If the files differ in order, add --id COL.",)
    matched_by, plotted = id_column or "position", np.hstack(summary.plotted)
    return score_result(
        summary.totals,
        metric,
        first.rows,
        target.name,
        names,
        predictors,
        matched_by,
        notes,
        plotted,
    )


def _open(
    tables: list[Any],
    truth: str,
    pred: list[str],
    id_column: str | None,
    weights: str | None,
    reading: ReadOptions,
) -> tuple[Source, Source]:
    """Return the source of the truth and that of the predictions, which may be the same."""
    ids: dict[str, Kind] = {id_column: "category"} if id_column else {}
    weight_kinds: dict[str, Kind] = {weights: "number"} if weights else {}
    pred_kinds: dict[str, Kind] = dict.fromkeys(pred, "number")
    one_table = len(tables) == 1
    # Two tables without --id may be matched by any of their columns.
    only_kinds = one_table or bool(ids)
    kinds = weight_kinds | (pred_kinds if one_table else {}) | ids
    kinds.pop(truth, None)  # the reader decides whether a target has numbers or two labels
    first = open_table(tables[0], reading, Needs(kinds, only_kinds=only_kinds, target=truth))
    if one_table:
        return first, first
    return first, open_table(tables[1], reading, Needs(pred_kinds | ids, only_kinds=only_kinds))


def _read_truth(target: Target, weights: list[str], batch: Batch) -> Floats:
    """Return the true values, and below them the weights if a column of them is named."""
    return np.vstack([target.read(batch), batch.numbers(weights)])


def _one_table(scorer: Scorer, truths: ScoredColumns, predictions: ScoredColumns) -> _Summary:
    if predictions.names == truths.names[:1]:
        raise InputError(
            f"{truths.names[0]!r} is given as both the truth and the prediction. Name another "
            "column, or add the file that holds the predictions."
        )
    read_truth, read_predictions = truths.read, predictions.read

    def per_batch(batch: Batch) -> _Summary:
        row = batch.start + np.arange(batch.size)
        return _summarise(scorer, read_truth(batch), read_predictions(batch), row, row)

    names = [*truths.names, *predictions.names]
    return truths.source.reduce(names, per_batch, _Summary.merge, "Scoring")


def _two_tables(
    scorer: Scorer,
    truths: ScoredColumns,
    predictions: ScoredColumns,
    id_column: str | None,
    memory: int,
) -> _Summary:
    summaries = (
        _summarise(scorer, left.values, right.values, left.positions, right.positions)
        for left, right in matched_rows(truths, predictions, id_column, memory)
    )
    return reduce(_Summary.merge, summaries)


def _summarise(
    scorer: Scorer, truth: Floats, predictions: Floats, truth_row: Ints, prediction_row: Ints
) -> _Summary:
    """Sum some matched rows, whose positions in their tables are given for error messages."""
    y, w = truth[0], truth[1] if len(truth) > 1 else None
    try:
        totals = scorer.totals(y, list(predictions), w, truth_row)
    except BadValue as bad:
        row = prediction_row if isinstance(bad.column, int) else truth_row
        raise BadValue(bad.column, int(row[bad.row]), bad.problem) from None
    shown = truth_row % scorer.plot_step == 0
    return _Summary(totals, [np.vstack([y[shown], predictions[:, shown]])])
