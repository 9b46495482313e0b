"""Rows that are the sums of other rows, whatever they are called.

A pivot table gives a subtotal the bare name of its group, and a table of countries calls its total
"World". With no label to go by, the arithmetic must leave no doubt. Sums must be all but exact in
two columns or more, and together they must account for every row of the table.
"""

import numpy as np

from honestfit.arrays import Bools, Floats

_TOLERANCE = 2e-4  # relative
_FEWEST_TERMS = 8  # rows that are summed, in the whole table
_SHORTEST_SEARCH = 64  # rows; the search grows from this, so that small groups cost little
SHARE_THAT_ADDS_UP = 1 / 3  # of the columns, since years and rates are not summed


def rows_of_sums(values: Floats) -> Bools:
    """Mark the grand total and the subtotals among `values`, whose shape is (rows, columns)."""
    values = np.where(np.isfinite(values), values, 0.0)
    # In a column that is mostly 0, a value often equals the sum of its neighbours by chance.
    values = values[:, (values != 0).mean(axis=0) > 0.5]
    marked = np.zeros(len(values), dtype=bool)
    if len(values) <= _FEWEST_TERMS or values.shape[1] < 2:
        return marked
    total = values.sum(axis=0)
    marked = _is_exact_sum(values, total - values)
    if marked.any():
        return marked
    # A column with a grand total and subtotals holds everything three times.
    grand = _is_exact_sum(values, (total - values) / 2)
    others = np.flatnonzero(~grand)
    for rows in (others, others[::-1]):  # subtotals stand above their groups, or below them
        subtotals = _subtotal_positions(values[rows])
        if subtotals and len(rows) - len(subtotals) >= max(_FEWEST_TERMS, 2 * len(subtotals)):
            grand[rows[subtotals]] = True
            return grand
    return marked


def _subtotal_positions(values: Floats) -> list[int]:
    """Split the rows into groups that each start with their sum. Return [] if that fails."""
    subtotals, subtotal = [], 0
    while subtotal < len(values):
        size = _size_of_group(values[subtotal], values[subtotal + 1 :])
        if not size:
            return []
        subtotals.append(subtotal)
        subtotal += 1 + size
    return subtotals


def _size_of_group(subtotal: Floats, below: Floats) -> int:
    """Count the first rows of `below` that add up to `subtotal`, or return 0 if none do."""
    reach = _SHORTEST_SEARCH
    while True:
        sums = np.cumsum(below[:reach], axis=0)
        sizes = 1 + np.flatnonzero(_is_exact_sum(subtotal[None], sums))
        if reach >= len(below) or (len(sizes) and sizes[-1] < reach):
            return int(sizes.max(initial=0))  # the longest takes in any rows of zeros
        reach *= 8


def _is_exact_sum(values: Floats, sums: Floats) -> Bools:
    return rows_agree(values, sums, _TOLERANCE, SHARE_THAT_ADDS_UP, fewest=2)


def rows_agree(
    values: Floats, expected: Floats, tolerance: float, share: float, fewest: int
) -> Bools:
    """Mark the rows that are within a relative `tolerance` of `expected` in enough columns.

    Enough is a `share` of the row's informative values, and at least `fewest`. Gaps, 0 and 1 are
    not informative, since they match by chance.
    """
    informative = np.isfinite(values) & (values != 0) & (values != 1)
    matching = informative & (np.abs(values - expected) <= tolerance * np.abs(expected))
    return np.asarray(matching.sum(axis=1) >= np.maximum(share * informative.sum(axis=1), fewest))
