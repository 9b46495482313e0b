"""The compiled loops that grow a tree and that walk a forest.

A tree is complete and stored as a heap: the root is node 1, and node k has the children 2k and
2k + 1. A row goes to the second child if its value exceeds the node's cut. A node that does not
split has a cut that nothing exceeds. Indices are unsigned, so that numba does not test their sign.
"""

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Floats, Indices, Ints
from honestfit.runtime.compiled import compiled

Bins = NDArray[np.uint8]
NO_CUT = 255
_ROWS_AT_A_TIME = 256


@compiled
def grow(
    bins: Bins,
    drawn: Indices,
    derivatives: Floats,
    offers: Ints,
    penalty: float,
    least_curvature: float,
    columns: Ints,
    cuts: Ints,
) -> Indices:
    """Grow one tree level by level, fill in its `columns` and `cuts`, and return each row's leaf.

    `bins` has shape (columns, rows). Only the `drawn` rows choose the cuts, and `derivatives` has
    the slope G and the curvature H of each. A cut maximises the sum of G² / (H + penalty) over its
    two sides. `offers[level]` lists what a level may split on: a column, the number of its bins,
    and a shift and an offset that merge its bins into runs (bin + offset) >> shift.
    """
    node = np.ones(bins.shape[1], dtype=np.uint32)
    for level in range(len(offers)):
        first = 1 << level
        place = (node[drawn] - first).astype(np.uint32)
        gains = np.zeros(first)
        for column, bin_count, shift, offset in offers[level]:
            runs = ((bin_count - 1 + offset) >> shift) + 1
            sums, values = np.zeros((first, runs, 2)), bins[column]
            for i in range(len(drawn)):
                run = np.uint32((values[drawn[i]] + offset) >> shift)
                sums[place[i], run, 0] += derivatives[i, 0]
                sums[place[i], run, 1] += derivatives[i, 1]
            for k in range(first):
                gain, last_run = _best_cut(sums[k], penalty, least_curvature)
                if gain > gains[k]:
                    gains[k], columns[first + k] = gain, column
                    cuts[first + k] = ((last_run + 1) << shift) - offset - 1
        for i in range(len(node)):
            at = node[i]
            node[i] = 2 * at + (bins[np.uint32(columns[at]), i] > cuts[at])
    return (node - len(cuts)).astype(np.uint32)


@compiled
def _best_cut(sums: Floats, penalty: float, least_curvature: float) -> tuple[float, int]:
    """Return the gain of a node's best cut, and the last run on its first side."""
    slope = curvature = 0.0
    for run in range(len(sums)):
        slope += sums[run, 0]
        curvature += sums[run, 1]
    unsplit = slope**2 / (curvature + penalty)
    best, last_run, left_slope, left_curvature = unsplit, 0, 0.0, 0.0
    for run in range(len(sums) - 1):
        left_slope += sums[run, 0]
        left_curvature += sums[run, 1]
        if curvature - left_curvature < least_curvature:
            break
        if left_curvature >= least_curvature:
            score = left_slope**2 / (left_curvature + penalty)
            score += (slope - left_slope) ** 2 / (curvature - left_curvature + penalty)
            if score > best:
                best, last_run = score, run
    return best - unsplit, last_run


@compiled
def walk(values: Floats, columns: Indices, cuts: Floats, leaves: Floats) -> Floats:
    """Sum the leaves that each row reaches. `values` has shape (columns, rows)."""
    size = leaves.shape[1]
    total, node = np.zeros(values.shape[1]), np.empty(_ROWS_AT_A_TIME, dtype=np.uint32)
    for start in range(0, len(total), _ROWS_AT_A_TIME):
        block = values[:, start : start + _ROWS_AT_A_TIME].copy()
        sums = total[start : start + _ROWS_AT_A_TIME]
        for tree in range(len(leaves)):
            column, cut, leaf = columns[tree], cuts[tree], leaves[tree]
            node[:] = 1
            # All rows descend in step, which leaves no branch to mispredict.
            width = 1
            while width < size:
                for i in range(len(sums)):
                    at = node[i]
                    node[i] = 2 * at + (block[column[at], i] > cut[at])
                width *= 2
            for i in range(len(sums)):
                sums[i] += leaf[np.uint32(node[i] - size)]
    return total
