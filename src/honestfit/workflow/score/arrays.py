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
from honestfit.results.scores import FIGURE_ROWS, ScoreResult
from honestfit.runtime.threads import ordered_map
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table
from honestfit.workflow.score.result import (
    LARGEST,
    BadValue,
    Totals,
    merge_totals,
    score_result,
    totals_of,
)
from honestfit.workflow.score.truth import level_notes, truth_target

_BLOCK_ROWS = 16 * MAX_BUCKETS


def score_arrays(
    truth: Any,
    pred: Any,
    weights: Any,
    predictors: int | None,
    metric: Metric,
    positive: str | None,
) -> ScoreResult:
    named = _named(pred)
    y, notes = _truth(truth, positive)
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
    centre = next((value for value in y[:100].tolist() if abs(value) < LARGEST), 0.0)

    def block(start: int) -> Totals | None:
        rows = slice(start, start + _BLOCK_ROWS)
        own = y[rows], [column[rows] for column in columns], None if w is None else w[rows]
        try:
            return totals_of(*own, names, None, buckets, centre, metric)
        except BadValue as bad:
            raise InputError(f"{bad.name} at position {start + bad.row:,} {bad.problem}") from None

    starts = range(0, len(y), _BLOCK_ROWS)
    totals = reduce(merge_totals, ordered_map(block, starts), None)
    shown = slice(None, None, 1 + (len(y) - 1) // FIGURE_ROWS or 1)
    figures = np.array([values[shown] for values in (y, *columns)], dtype=np.float64)
    label = getattr(truth, "name", None)
    matched = "index" if by_index else "position"
    label = label if label and isinstance(label, str) else "truth"
    return score_result(totals, metric, len(y), label, names, predictors, matched, notes, figures)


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
    """Return one number per row, in any width of type. Blocks are widened later, one at a time."""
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
