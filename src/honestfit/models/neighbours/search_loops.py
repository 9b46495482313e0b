"""The compiled loops behind `NeighbourIndex`."""

import numpy as np

from honestfit.arrays import Ints, Singles
from honestfit.runtime.compiled import compiled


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
