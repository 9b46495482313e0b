"""Agglomerative clustering by centroid linkage, up to a given distance."""

from collections.abc import Iterator

import numpy as np
import scipy

from honestfit.arrays import Floats, Ints
from honestfit.features.relatives.evidence import as_levels

_MOST_ROUNDS = 60  # of merging, at each radius


def centroid_linkage(points: Floats, radii: Floats) -> Iterator[tuple[Floats, Ints]]:
    """Yield the centres, and each point's cluster, for each of some increasing radii.

    Clusters whose centres are each other's nearest are merged until none are within the radius.
    Unlike linking every close pair, this does not chain through a dense region.
    """
    centres, unit, sizes = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    for radius in radii:
        active = np.arange(len(centres))  # those that had another within the radius
        for _ in range(_MOST_ROUNDS):
            own, closest = np.arange(len(centres)), np.full(len(centres), -1)
            closest[active] = np.append(active, -1)[_closest_other(centres[active], radius)]
            mutual = (closest >= 0) & (closest[closest] == own)
            if not mutual.any():
                break
            merged = as_levels(np.where(mutual, np.minimum(own, closest), own))
            sums = np.column_stack([np.bincount(merged, sizes * column) for column in centres.T])
            unit, sizes = merged[unit], np.bincount(merged, sizes)
            centres, active = sums / sizes[:, None], np.unique(merged[closest >= 0])
        yield centres, unit


def _closest_other(points: Floats, radius: float) -> Ints:
    """Return each point's nearest other point, or len(points) if none is within the radius."""
    tree = scipy.spatial.KDTree(points)
    found: Ints = tree.query(points, k=2, distance_upper_bound=radius)[1]
    return np.where(found[:, 0] == np.arange(len(points)), found[:, 1], found[:, 0])
