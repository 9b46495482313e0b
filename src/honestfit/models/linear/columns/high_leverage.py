"""Rows whose leverage is too close to one for 1 - h to tell whether it is one.

The difference matters: a row of leverage one is predicted without its own term, and one that the
others barely inform is missed by far. Since H = H², h_ii(1 - h_ii) is the sum of h_ij² over the
other rows, which does not cancel. Since He = 0, h_ii e_i is minus their sum of h_ij e_j.
"""

import numpy as np

from honestfit.arrays import Floats, add_into
from honestfit.data.chunk import Chunk
from honestfit.features.basis import expanded
from honestfit.features.rows import Rows
from honestfit.models.linear.columns.system import ColumnSolution


def leverage_resolution(solution: ColumnSolution) -> float:
    """Return the value of 1 - h below which the subtraction leaves under five digits."""
    return min(1e-4, 1e4 * solution.zero) if solution.rank < solution.rows else -1.0


def recompute_high_leverages(rows: Rows, solution: ColumnSolution, doubtful: Chunk) -> bool:
    """Recompute 1 - h where it is in doubt, and store the values that are not 0 in `solution`.

    Returns whether there are any.
    """
    blur = max(1e-13, 10 * max(10.0, rows.encoding.reach) * solution.fit.precision) ** 2
    # Nearly always all are 0, which one mixture of the rows shows for the price of one.
    mixture = np.cos(np.arange(len(doubtful)))[None] + 2
    if _sums_over_other_rows(rows, solution, doubtful, mixture)[0, 0] <= blur:
        return False
    sums = _sums_over_other_rows(rows, solution, doubtful, np.eye(len(doubtful)))
    for row, (squares, products) in zip(doubtful.row.tolist(), sums.T.tolist(), strict=True):
        if squares > blur:
            solution.measured[row] = squares / (1 - squares), -products / (1 - squares)
    return bool(solution.measured)


def _sums_over_other_rows(
    rows: Rows, solution: ColumnSolution, doubtful: Chunk, mixtures: Floats
) -> Floats:
    """Return Σh² and Σhe for each mixture of the doubtful rows of H, over the other rows."""
    fit, basis, loaded = solution.fit, solution.basis, mixtures * np.sqrt(doubtful.w)
    mixed = loaded @ (basis.columns(doubtful).T - fit.centre)
    directions = mixed @ fit.whitener @ fit.whitener.T
    offsets = fit.mean_leverage * loaded.sum(axis=1, keepdims=True)
    order, level = np.argsort(doubtful.row), solution.y_mean + fit.y_centre
    known, unused = doubtful.row[order], mixtures[:, order] == 0

    def measure(chunk: Chunk) -> Floats:
        total = np.zeros((2, len(directions)))
        for piece, columns in expanded(basis, chunk):
            columns -= fit.centre[:, None]
            hat, own = directions @ columns + offsets, np.isin(chunk.row[piece], known)
            hat[:, own] *= unused[:, np.searchsorted(known, chunk.row[piece][own])]
            residual = chunk.y[piece] - level - fit.solution @ columns
            total += hat**2 @ chunk.w[piece], hat @ (chunk.w[piece] * residual)
        return total

    return rows.reduce(measure, add_into, "Checking high leverages")
