"""Counting the gaps of each column in the whole table."""

from collections.abc import Sequence

import numpy as np

from honestfit.arrays import Floats, add_into
from honestfit.features.prepare import Prepared
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Column


def count_gaps(prepared: Prepared, offered: Sequence[Column]) -> dict[str, int]:
    """Return the gaps of the target and of each predictor, in all the rows that were read."""
    encoding, source = prepared.rows.encoding, prepared.source
    columns = [column for column in offered if column.name in encoding.layout.names]
    counts = dict.fromkeys((column.name for column in columns), 0)
    counts[prepared.roles.target.name] = prepared.census.dropped["no target"]
    if prepared.rows.n == source.rows:
        # The encoding has seen every row, so it knows which columns need no count.
        with_gaps = encoding.names_with_gaps
        columns = [column for column in columns if column.name in with_gaps]
    numbers = [column.name for column in columns if column.kind != "category"]
    labels = [column.name for column in columns if column.kind == "category"]

    def count(batch: Batch) -> Floats:
        blanks = [np.count_nonzero(batch.labels(name).codes < 0) for name in labels]
        return np.append(np.isnan(batch.numbers(numbers)).sum(axis=1), blanks).astype(np.float64)

    if columns:
        found = source.reduce([*numbers, *labels], count, add_into, "Counting gaps")
        counts |= dict(zip([*numbers, *labels], map(int, found), strict=True))
    return counts
