"""Rows that are the sums of other rows, whatever they are called.

A pivot table gives a subtotal the bare name of its group, and a table of countries calls its total
"World". With no label to go by, the arithmetic must leave no doubt. Sums must be all but exact in
two columns or more, and together they must account for every row of the table.
"""

import numpy as np

from honestfit.arrays import Bools, Floats

_TOLERANCE = 2e-4
_FEWEST_TERMS = 8  # rows that are summed, in the whole table
_SHORTEST_SEARCH = 64


def rows_of_sums(values: Floats) -> Bools:
    """Mark the grand total and the subtotals among `values`, whose shape is (rows, columns)."""
    values = np.where(np.isfinite(values), values, 0.0)
    # In a column that is mostly 0, a value often equals the sum of its neighbours by chance.
    values = values[:, (values != 0).mean(axis=0) > 0.5]
    marked = np.zeros(len(values), dtype=bool)
    if len(values) <= _FEWEST_TERMS or values.shape[1] < 2:
        return marked
    total = values.sum(axis=0)
    marked = _are_equal(values, total - values)
    if marked.any():
        return marked
    # A column with a grand total and subtotals holds everything three times.
    grand = _are_equal(values, (total - values) / 2)
    others = np.flatnonzero(~grand)
    for rows in (others, others[::-1]):  # subtotals stand above their groups, or below them
        heads = _heads_of_groups(values[rows])
        if heads and len(rows) - len(heads) >= max(_FEWEST_TERMS, 2 * len(heads)):
            grand[rows[heads]] = True
            return grand
    return marked


def _heads_of_groups(values: Floats) -> list[int]:
    """Split the rows into groups that each start with their sum. Return [] if that fails."""
    heads, head = [], 0
    while head < len(values):
        size = _size_of_group(values[head], values[head + 1 :])
        if not size:
            return []
        heads.append(head)
        head += 1 + size
    return heads


def _size_of_group(head: Floats, below: Floats) -> int:
    """Count the first rows of `below` that add up to `head`, or return 0 if none do."""
    reach = _SHORTEST_SEARCH
    while True:
        sums = np.cumsum(below[:reach], axis=0)
        sizes = 1 + np.flatnonzero(_are_equal(head[None], sums))
        if reach >= len(below) or (len(sizes) and sizes[-1] < reach):
            return int(sizes.max(initial=0))  # the longest takes in any rows of zeros
        reach *= 8


def _are_equal(values: Floats, sums: Floats) -> Bools:
    """Mark the rows that equal their sums. Years and rates do not add up, so a third will do."""
    telling = (values != 0) & (values != 1)
    matching = telling & (np.abs(values - sums) <= _TOLERANCE * np.abs(sums))
    return np.asarray(matching.sum(axis=1) >= np.maximum(telling.sum(axis=1) / 3, 2))
