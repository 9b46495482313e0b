"""Training rows in a form that depends neither on their order nor on how repeats were written."""

from dataclasses import replace

import numpy as np

from honestfit.arrays import Ints
from honestfit.data.chunk import Chunk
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
    chunk = chunk.take(_canonical_order(chunk, rows))
    cells = min(rows.splits.by_row.cells, len(chunk))
    assigner = RowAssigner(len(chunk), 0, cells, rows.splits.seed)
    cell, original = assigner.assign(0, len(chunk)), np.ones(len(chunk), dtype=bool)
    chunk = replace(chunk, cell=cell, unit=np.arange(len(chunk)), original=original)
    return replace(
        rows,
        stream=replace(rows.stream, held=chunk),
        splits=replace(rows.splits, scheme="rows", by_row=assigner, by_key=None, copies=None),
        cell_sizes=np.bincount(cell),
        sample=chunk,
    )


def _canonical_order(chunk: Chunk, rows: Rows) -> Ints:
    """Sort by the target, towards its longer tail so that its sign does not matter."""
    z = (chunk.y - rows.y_mean) / (rows.y_sd or 1.0)
    y = -chunk.y if np.average(z**3, weights=chunk.w) < -1e-9 else chunk.y
    order = np.argsort(y)
    if np.diff(y[order]).all():
        return order
    # Ties are broken by size first, which units and column order do not change.
    size = np.sum(rows.encoding.standardised.number_codes(chunk) ** 2, axis=0).round(8)
    return np.lexsort((whole_row_keys(chunk.numbers, chunk.codes, y), size, y))
