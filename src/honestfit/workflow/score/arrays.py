"""The `score` job on arrays and Series."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.metric import Metric
from honestfit.errors import InputError
from honestfit.evaluate.record import MAX_BUCKETS
from honestfit.options.reading import ReadOptions
from honestfit.results.scores import ScoreResult
from honestfit.runtime.threads import ordered_map
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table
from honestfit.workflow.score.result import score_result
from honestfit.workflow.score.totals import BadValue, Scorer, Totals, merge_totals
from honestfit.workflow.score.truth import level_notes, truth_target

_BATCH_ROWS = 16 * MAX_BUCKETS  # a multiple, so that every batch starts at the first bucket


def score_arrays(
    truth: Any,
    pred: Any,
    weights: Any,
    predictors: int | None,
    metric: Metric,
    positive: str | None,
) -> ScoreResult:
    """Score predictions that are matched to the truth by position, or by a pandas index."""
    named = _named(pred)
    names, given = list(named), list(named.items())
    if weights is not None:
        given.append(("weights", weights))
    y, notes = _truth(truth, positive)
    columns, matched_by = [], "position"
    for name, values in given:
        order = _index_order(truth, values, name)
        column = _vector(values, name)
        if len(column) != len(y):
            raise InputError(
                f"truth has {len(y):,} values, but {name} has {len(column):,}. Give one per row."
            )
        if order is not None:
            column, matched_by = column[order], "index"
        columns.append(column)
    w = None if weights is None else columns.pop()
    scorer = Scorer.of(metric, len(y), y[:_BATCH_ROWS])

    def batch_totals(start: int) -> Totals | None:
        rows = slice(start, start + _BATCH_ROWS)
        predictions = [column[rows] for column in columns]
        try:
            return scorer.totals(y[rows], predictions, None if w is None else w[rows])
        except BadValue as bad:
            name = names[bad.column] if isinstance(bad.column, int) else bad.column
            raise InputError(f"{name} at position {start + bad.row:,} {bad.problem}") from None

    totals = reduce(merge_totals, ordered_map(batch_totals, range(0, len(y), _BATCH_ROWS)), None)
    plotted = np.array([values[:: scorer.plot_step] for values in (y, *columns)], dtype=np.float64)
    label = getattr(truth, "name", None)
    label = label if label and isinstance(label, str) else "truth"
    return score_result(
        totals, metric, len(y), label, names, predictors, matched_by, notes, plotted
    )


def _named(pred: Any) -> dict[str, Any]:
    """Return each prediction by its name, from a dict, a frame, a list of arrays or one array."""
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


def _truth(values: Any, positive: str | None) -> tuple[Floats, tuple[str, ...]]:
    """Return the true values, with two labels as 0 and 1, and a note on which is which."""
    array = np.asarray(values)
    if array.ndim == 1 and len(array) and (positive is not None or array.dtype.kind not in "fiub"):
        source = open_table({"truth": values}, ReadOptions(), Needs(target="truth"))
        if (target := truth_target(source, "truth", positive)).levels:
            batches = source.batches([target.name])
            return np.concatenate([target.read(batch) for batch in batches]), level_notes(target)
    return _vector(values, "truth"), ()


def _vector(values: Any, name: str) -> Floats:
    """Return one number per row in its own type, since batches are widened one at a time."""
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

    source = open_table({name: values}, ReadOptions(), Needs({name: "number"}))
    return np.concatenate([batch.numbers([name])[0] for batch in source.batches([name])])


def _index_order(truth: Any, values: Any, name: str) -> Ints | None:
    """Return where each of truth's ids is in `values`, if they are pandas objects that differ."""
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
