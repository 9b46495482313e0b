"""Training rows in a form that depends neither on their order nor on how repeats were written."""

from dataclasses import replace

import numpy as np

from honestfit.data.splits.assigners import RowAssigner
from honestfit.data.splits.copies import whole_row_keys
from honestfit.features.rows import Rows


def canonical(rows: Rows) -> Rows:
    """Merge copied rows into one with their summed weight, and assign folds in sorted order.

    Sorting looks at the target, so this suits tuning a model but not scoring one. Tables that
    are streamed or grouped are returned as they are.
    """
    if not rows.small or rows.splits.scheme not in ("rows", "copies"):
        return rows
    chunk = rows.sample
    if rows.splits.copies is not None:
        keys = whole_row_keys(chunk.numbers, chunk.codes, chunk.y)
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        chunk = replace(chunk.take(first), w=np.bincount(inverse, chunk.w).astype(np.float64))
    if len(chunk) < 2:
        return rows
    # Towards the longer tail, so that the target's sign does not matter either.
    centred = (chunk.y - rows.y_mean) / (rows.y_sd or 1.0)
    y = -chunk.y if centred**2 @ (centred * chunk.w) < -1e-9 * chunk.w.sum() else chunk.y
    order = np.argsort(y)
    if not np.diff(y[order]).all():
        # Ties are broken by size first, which units and column order do not change.
        size = np.sum(rows.encoding.standardised.number_codes(chunk) ** 2, axis=0).round(8)
        order = np.lexsort((whole_row_keys(chunk.numbers, chunk.codes, y), size, y))
    chunk = chunk.take(order)
    assigner = RowAssigner(
        len(chunk), 0, min(rows.splits.by_row.cells, len(chunk)), rows.splits.seed
    )
    cell, original = assigner.assign(0, len(chunk)), np.ones(len(chunk), dtype=bool)
    chunk = replace(chunk, cell=cell, unit=np.arange(len(chunk)), original=original)
    return replace(
        rows,
        stream=replace(rows.stream, held=chunk),
        splits=replace(rows.splits, scheme="rows", by_row=assigner, by_key=None, copies=None),
        cell_sizes=np.bincount(cell),
        sample=chunk,
    )
