"""The compiled loops that grow a tree and that walk a forest.

A tree is complete and stored as a heap: the root is node 1, and node k has the children 2k and
2k + 1. A row goes to the second child if its value exceeds the node's cut. A node that does not
split has a cut that nothing exceeds. Indices are unsigned, so that numba does not test their sign.
"""

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Bools, Floats, Indices, Ints
from honestfit.runtime.compiled import compiled

Bins = NDArray[np.uint8]
NO_CUT = 255
_LEARNING_RATE = 0.12
_PENALTY, _FEWEST_ROWS = 3.0, 3.0  # on a leaf's squared value, and in a leaf
_ROWS_AT_A_TIME = 256


@compiled
def weighted_derivatives(slope: Floats, curvature: Floats, w: Floats) -> Floats:
    """Return the loss's weighted slope and curvature, of shape (rows, 2).

    They are in units of the mean curvature, so that the penalty and the least leaf count rows.
    """
    total, derivatives = 0.0, np.empty((len(w), 2))
    for i in range(len(w)):
        total += w[i] * curvature[i]
    scale = 1 / max(total / len(w), 1e-300)
    for i in range(len(w)):
        derivatives[i, 0] = scale * w[i] * slope[i]
        derivatives[i, 1] = scale * w[i] * curvature[i]
    return derivatives


@compiled
def step_leaves(
    leaf: Indices, derivatives: Floats, largest_step: float, leaves: Floats, score: Floats
) -> None:
    """Set the `leaves` to a share of Newton's step on all their rows, and add them to `score`."""
    sums = np.zeros((len(leaves), 2))
    for i in range(len(leaf)):
        sums[leaf[i], 0] += derivatives[i, 0]
        sums[leaf[i], 1] += derivatives[i, 1]
    for k in range(len(leaves)):
        step = sums[k, 0] / (sums[k, 1] + _PENALTY)
        leaves[k] = _LEARNING_RATE * min(max(step, -largest_step), largest_step)
    for i in range(len(leaf)):
        score[i] += leaves[leaf[i]]


@compiled
def grow(
    bins: Bins,
    is_drawn: Bools,
    derivatives: Floats,
    offers: Ints,
    columns: Ints,
    cuts: Ints,
) -> Indices:
    """Grow one tree level by level, fill in its `columns` and `cuts`, and return each row's leaf.

    `bins` has shape (columns, rows). Only the drawn rows choose the cuts, and `derivatives` has
    the slope G and the curvature H of each. A cut maximises the sum of G² / (H + penalty) over its
    two sides. `offers[level]` lists what a level may split on: a column, the number of its bins,
    and a shift and an offset that merge its bins into runs (bin + offset) >> shift.
    """
    node, drawn = np.ones(bins.shape[1], dtype=np.uint32), np.empty(bins.shape[1], np.uint32)
    sample, count = np.empty_like(derivatives), 0
    for i in range(len(node)):  # a row that is not drawn is overwritten by the next
        drawn[count], sample[count, 0], sample[count, 1] = i, derivatives[i, 0], derivatives[i, 1]
        count += int(is_drawn[i])
    place = np.empty(count, np.uint32)
    for level in range(len(offers)):
        first = 1 << level
        for i in range(count):
            place[i] = node[drawn[i]] - first
        gains = np.zeros(first)
        for column, bin_count, shift, offset in offers[level]:
            runs = ((bin_count - 1 + offset) >> shift) + 1
            sums, values = np.zeros((first, runs, 2)), bins[column]
            for i in range(count):
                run = np.uint32((values[drawn[i]] + offset) >> shift)
                sums[place[i], run, 0] += sample[i, 0]
                sums[place[i], run, 1] += sample[i, 1]
            for k in range(first):
                gain, last_run = _best_cut(sums[k])
                if gain > gains[k]:
                    gains[k], columns[first + k] = gain, column
                    cuts[first + k] = ((last_run + 1) << shift) - offset - 1
        for i in range(len(node)):
            at = node[i]
            node[i] = 2 * at + (bins[np.uint32(columns[at]), i] > cuts[at])
    for i in range(len(node)):
        node[i] -= len(cuts)
    return node


@compiled
def _best_cut(sums: Floats) -> tuple[float, int]:
    """Return the gain of a node's best cut, and the last run on its first side."""
    slope = curvature = 0.0
    for run in range(len(sums)):
        slope += sums[run, 0]
        curvature += sums[run, 1]
    unsplit = slope**2 / (curvature + _PENALTY)
    best, last_run, left_slope, left_curvature = unsplit, 0, 0.0, 0.0
    for run in range(len(sums) - 1):
        left_slope += sums[run, 0]
        left_curvature += sums[run, 1]
        if curvature - left_curvature < _FEWEST_ROWS:
            break
        if left_curvature >= _FEWEST_ROWS:
            score = left_slope**2 / (left_curvature + _PENALTY)
            score += (slope - left_slope) ** 2 / (curvature - left_curvature + _PENALTY)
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
