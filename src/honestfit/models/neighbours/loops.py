"""The compiled loops behind the search for neighbours and the kriging of many small sets.

The sets lie along the last axis of every array, so that each loop over them vectorises. Values for
pairs of a set's points are packed as a lower triangle: pair (i, j ≤ i) is row i(i + 1)/2 + j.
"""

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Floats, Ints
from honestfit.runtime.compiled import compiled

Singles = NDArray[np.float32]


@compiled
def nearest(
    queries: Singles, centres: Singles, leaves: Singles, members: Ints, probes: int, count: int
) -> Ints:
    """Return each query's `count` nearest points among the `probes` leaves with nearest centres.

    `queries` has shape (queries, coordinates), `centres` (coordinates, leaves), `leaves` (leaves,
    coordinates, size) and `members` (leaves, size). The result is (queries, count), nearest first.
    """
    found = np.zeros((len(queries), count), dtype=np.int64)
    leaf_numbers, probed = np.arange(len(leaves)), np.zeros(probes, dtype=np.int64)
    to_centres, to_points = np.empty(len(leaves), np.float32), np.empty(leaves.shape[2], np.float32)
    least_to_centres, least = np.empty(probes, np.float32), np.empty(count, np.float32)
    for q in range(len(queries)):
        least_to_centres[:], least[:] = np.inf, np.inf
        _squared_distances(queries[q], centres, to_centres)
        _keep_least(to_centres, leaf_numbers, least_to_centres, probed)
        for leaf in probed:
            _squared_distances(queries[q], leaves[leaf], to_points)
            _keep_least(to_points, members[leaf], least, found[q])
    return found


@compiled
def _squared_distances(query: Singles, points: Singles, out: Singles) -> None:
    out[:] = 0
    for c in range(len(query)):
        at = query[c]
        for i in range(len(out)):
            out[i] += (points[c, i] - at) * (points[c, i] - at)


@compiled
def _keep_least(values: Singles, labels: Ints, least: Singles, kept: Ints) -> None:
    """Insert values into the sorted array `least`, and their labels into `kept`."""
    last, one = np.uint64(len(least) - 1), np.uint64(1)
    for i in range(len(values)):
        value = values[i]
        if value < least[last]:
            place = last
            while place > 0 and least[place - one] > value:
                least[place], kept[place] = least[place - one], kept[place - one]
                place -= one
            least[place], kept[place] = value, labels[i]


@compiled
def pair_distances(points: Singles) -> Singles:
    """Return the distances within each set. `points` has shape (size, coordinates, sets)."""
    size, coordinates, sets = points.shape
    squares = np.zeros((size * (size + 1) // 2, sets), dtype=np.float32)
    for i in range(size):
        for j in range(i):
            out = squares[i * (i + 1) // 2 + j]
            for c in range(coordinates):
                for s in range(sets):
                    step = points[i, c, s] - points[j, c, s]
                    out[s] += step * step
    return np.sqrt(squares)


@compiled
def point_gradients(points: Singles, pulls: Singles) -> Singles:
    """Return, for each point i, the sum over j of pulls[i, j] × (point i − point j)."""
    size, coordinates, sets = points.shape
    gradients = np.zeros_like(points)
    for i in range(size):
        for j in range(size):
            pull = pulls[max(i, j) * (max(i, j) + 1) // 2 + min(i, j)]
            for c in range(coordinates):
                for s in range(sets):
                    gradients[i, c, s] += pull[s] * (points[i, c, s] - points[j, c, s])
    return gradients


@compiled
def solve(matrices: Floats, sides: Floats) -> None:
    """Solve packed positive definite systems by Cholesky's method, overwriting both arguments.

    `sides` has shape (right-hand sides, size, sets). The diagonal is left holding reciprocals.
    """
    _, size, sets = sides.shape
    total = np.empty(sets)
    for i in range(size):
        row = i * (i + 1) // 2
        for j in range(i + 1):
            other = j * (j + 1) // 2
            for s in range(sets):
                total[s] = matrices[row + j, s]
            for k in range(j):
                left, right = matrices[row + k], matrices[other + k]
                for s in range(sets):
                    total[s] -= left[s] * right[s]
            out, pivot = matrices[row + j], matrices[other + j]
            if j < i:
                for s in range(sets):
                    out[s] = total[s] * pivot[s]
            else:
                for s in range(sets):
                    out[s] = 1 / np.sqrt(max(total[s], 1e-12))
    for side in sides:
        for i in range(size):
            for k in range(i):
                _subtract_product(side[i], matrices[i * (i + 1) // 2 + k], side[k])
            side[i] *= matrices[i * (i + 3) // 2]
        for i in range(size - 1, -1, -1):
            side[i] *= matrices[i * (i + 3) // 2]
            for k in range(i):
                _subtract_product(side[k], matrices[i * (i + 1) // 2 + k], side[i])


@compiled
def _subtract_product(total: Floats, left: Floats, right: Floats) -> None:
    for s in range(len(total)):
        total[s] -= left[s] * right[s]


@compiled
def bend(values: Singles, heights: Floats, reach: float) -> Singles:
    """Map each column of `values` through a broken line with evenly spaced knots on ±`reach`.

    `heights` has shape (columns, knots). The outer pieces go on beyond the knots.
    """
    bent, pieces = np.empty_like(values), heights.shape[1] - 1
    for i in range(len(values)):
        for c in range(values.shape[1]):
            position = (values[i, c] + reach) * (pieces / (2 * reach))
            piece = min(max(int(position), 0), pieces - 1)
            rise = heights[c, piece + 1] - heights[c, piece]
            bent[i, c] = heights[c, piece] + (position - piece) * rise
    return bent


@compiled
def height_gradients(values: Singles, gradients: Singles, pieces: int, reach: float) -> Floats:
    """Carry gradients by the results of `bend` back to its `heights`."""
    sums = np.zeros((values.shape[1], pieces + 1))
    for i in range(len(values)):
        for c in range(values.shape[1]):
            position = (values[i, c] + reach) * (pieces / (2 * reach))
            piece = min(max(int(position), 0), pieces - 1)
            sums[c, piece] += (1 - position + piece) * gradients[i, c]
            sums[c, piece + 1] += (position - piece) * gradients[i, c]
    return sums
