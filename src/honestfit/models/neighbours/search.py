"""Finding nearest neighbours, in a time that hardly depends on the number of coordinates."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Ints, Singles

_LEAF_SIZE, _PROBES = 64, 24


@dataclass(frozen=True, eq=False)
class NeighbourIndex:
    """The leaves of a k-d tree, of which a query scans those with the nearest centres.

    The search is exact while it scans every leaf, and approximate on more points. Kriging loses
    little by that, since it weighs whichever points it is given by their true distances.
    """

    centres: Singles  # (coordinates, leaves)
    leaves: Singles  # (leaves, coordinates, size), padded with infinity
    members: Ints  # (leaves, size)

    @classmethod
    def of(cls, points: Singles) -> "NeighbourIndex":
        """Index points of shape (points, coordinates), halving each node along its widest one."""
        depth = max(0, int(np.ceil(np.log2(len(points) / _LEAF_SIZE))))
        size = -(-len(points) // 2**depth)
        # Repeating a few points makes all nodes of a level equal, so they are split together.
        slots = np.arange(size * 2**depth)[None]
        for _ in range(depth):
            members = slots % len(points)
            widest = points[members[:, :: max(1, slots.shape[1] // 32)]].var(axis=1).argmax(axis=1)
            order = np.argpartition(points[members, widest[:, None]], slots.shape[1] // 2, axis=1)
            slots = np.take_along_axis(slots, order, axis=1).reshape(2 * len(slots), -1)
        members = slots % len(points)
        leaves = points[members]
        centres = leaves.mean(axis=1)
        leaves[slots >= len(points)] = np.inf
        return cls(centres.T.copy(), leaves.transpose(0, 2, 1).copy(), members)

    def nearest(self, queries: Singles, count: int) -> Ints:
        """Return the numbers of each query's nearest points, of shape (queries, count)."""
        from honestfit.models.neighbours.search_loops import nearest

        probes = min(_PROBES, len(self.leaves))
        return nearest(queries, self.centres, self.leaves, self.members, probes, count)
