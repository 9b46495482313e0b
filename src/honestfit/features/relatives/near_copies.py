"""Rows whose measurements nearly coincide: a record entered twice, or a subject measured again.

Under any smooth density in m dimensions, the spacings k·log(d[k + 1] / d[k]) between the distances
to a row's successive neighbours are close to independent and exponential with mean 1/m, however
dense the region is (Levina and Bickel, 2004). A row with k near-copies has one spacing far beyond
that. Where many rows have such a jump, the distances inside it give the size of a cluster, and rows
are joined up to that size. Who is joined to whom depends on the predictors alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, takewhile

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.features.relatives.evidence import (
    FEWEST_UNITS,
    LEAST_OF_TARGET,
    Leak,
    as_levels,
    can_be_held_out,
    plain_residuals,
    standardised,
)
from honestfit.features.relatives.measurements import Measurements, nearest

_FEWEST_PROBES, _MOST_PROBES, _DISTANCES_MEASURED = 64, 400, 800_000
_CORRELATION_BEFORE, _CORRELATION_AFTER = 0.15, 0.25
_REWEIGHTINGS, _LEAST_WEIGHT, _TIED = 3, 0.01, 0.9
_TYPICAL_NEIGHBOURS = 24
_CHANCE_OF_A_JUMP, _SMALLEST_JUMP = 0.02, 1.2
_SHARE_WITH_JUMPS, _FEWEST_JUMPS = 0.035, 6
_FIRST_RADII, _WIDER_RADII, _NEARLY_AS_MUCH = (0.75, 1.0, 1.3), (1.7, 2.2, 3.0), 0.95
# Real tables are lumpy, so where only some rows show a jump, more of the target must be at stake.
_CLEAR_SHARE, _LEAST_IF_UNCLEAR = 0.5, 0.06
_MOST_ROUNDS = 60
_DISTANCES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Clusters:
    """The centres of sets of near-copies, by which any row of the table can be given its set."""

    measurements: Measurements
    centres: Floats  # (clusters, measurements)

    def nearest_to(self, numbers: Floats) -> Ints:
        """Return the cluster of each row, judged by the measurements that it has."""
        points = self.measurements.points(numbers)
        complete, unit = ~np.isnan(points).any(axis=1), np.empty(len(points), dtype=np.int64)
        unit[complete] = KDTree(self.centres).query(points[complete], eps=0.2)[1]
        others, step = np.flatnonzero(~complete), 1 + _DISTANCES_AT_ONCE // len(self.centres)
        for rows in (others[start : start + step] for start in range(0, len(others), step)):
            known, values = ~np.isnan(points[rows]), np.nan_to_num(points[rows])
            distances = known @ (self.centres**2).T - 2 * values @ self.centres.T
            unit[rows] = distances.argmin(axis=1)
        return unit


@dataclass(frozen=True)
class _Jumps:
    share: float  # of the probes that show one
    radius: float  # the typical distance from such a probe to the farthest of its near-copies


def find_near_copies(rows: Chunk, measurements: Measurements) -> Clusters | None:
    """Return clusters of near-copies that share their errors. `rows` must be in random order."""
    complete = np.flatnonzero(~np.isnan(rows.numbers[measurements.positions]).any(axis=0))
    if len(measurements) < 2 or len(complete) < 5 * _FEWEST_JUMPS:
        return None
    rows = rows.take(complete)
    probes = np.arange(min(len(rows), _probe_count(len(rows))))
    # Rounded values would show a jump at every step of their grid, so the rounding is undone.
    blurred = measurements.points(rows.numbers)
    rounding = np.random.default_rng(0).uniform(-0.5, 0.5, blurred.shape)
    blurred += rounding * measurements.resolution / measurements.scale
    residuals = plain_residuals(rows, len(rows) // 5)
    if (weighed := _column_weights(blurred, probes, residuals)) is None:
        return None
    # Exact ties come as readily from a calendar or a design, and are left to the search for visits.
    weights, closest = weighed
    values = rows.numbers[measurements.positions]
    weights[np.mean(values[:, probes] == values[:, closest], axis=1) > _TIED] = 0
    if np.count_nonzero(weights) < 2:
        return None
    if (jumps := _jumps(blurred * weights, probes)) is None:
        return None
    measurements = measurements.weighted(weights)
    centres = _leaking_clusters(rows, measurements.points(rows.numbers), jumps)
    return None if centres is None else Clusters(measurements, centres)


def _probe_count(rows: int) -> int:
    """Return how many rows to measure from: more as clusters get crowded, until that is costly."""
    wanted = np.clip(rows // 5, _MOST_PROBES // 2, _MOST_PROBES)
    return int(max(min(wanted, _DISTANCES_MEASURED // rows), _FEWEST_PROBES))


def _column_weights(points: Floats, probes: Ints, residuals: Floats) -> tuple[Floats, Ints] | None:
    """Weigh each column by how closely it agrees between neighbours that have similar errors.

    That mutes the columns which change from one visit to the next. Returns the weights and each
    probe's nearest neighbour, or None if those do not share their errors, as on most tables.
    """
    weights, neighbours = np.ones(points.shape[1]), nearest(points, probes, 3)
    if _correlation(residuals[probes], residuals[neighbours[:, 0]]) < _CORRELATION_BEFORE:
        return None
    for _ in range(_REWEIGHTINGS):
        disagreement = np.abs(residuals[probes, None] - residuals[neighbours])
        differences = points[probes, None] - points[neighbours]
        spread = np.sqrt(np.mean(differences[disagreement <= np.median(disagreement)] ** 2, axis=0))
        weights = np.maximum(spread.min() / spread, _LEAST_WEIGHT)
        neighbours = nearest(points * weights, probes, 3)
    shared = _correlation(residuals[probes], residuals[neighbours[:, 0]]) > _CORRELATION_AFTER
    return (weights, neighbours[:, 0]) if shared else None


def _correlation(one: Floats, other: Floats) -> float:
    return float(np.mean(np.prod(standardised(np.array([one, other])), axis=0)))


def _jumps(points: Floats, probes: Ints) -> _Jumps | None:
    """Measure the jumps in the distances from the probes, if enough of them show one."""
    squares = cdist(points[probes], points, "sqeuclidean").astype(np.float32)
    squares.sort(axis=1)
    distances = np.maximum(np.sqrt(squares[:, 1 : len(points) // 6 + 2]), 1e-12)
    k, steps = np.arange(1, distances.shape[1]), np.diff(np.log(distances), axis=1)
    mean_spacing = np.median((k * steps)[:, :_TYPICAL_NEIGHBOURS]) / np.log(2)
    # The chance of a false jump is shared among the ranks as 1/(k(k + 1)), which sums to 1.
    by_chance = mean_spacing * np.log(k * (k + 1) / _CHANCE_OF_A_JUMP) / k
    jumps = steps > np.maximum(by_chance, np.log(_SMALLEST_JUMP))
    jumped = np.flatnonzero(jumps.any(axis=1))
    if len(jumped) < max(_SHARE_WITH_JUMPS * len(probes), _FEWEST_JUMPS):
        return None
    last = np.argmax(np.where(jumps, steps, 0)[jumped], axis=1)
    if np.median(last + 2) > len(points) / FEWEST_UNITS:  # a few large clusters are kinds of row
        return None
    inside, outside = np.median(distances[jumped, last]), np.median(distances[jumped, last + 1])
    return _Jumps(len(jumped) / len(probes), float(max(inside, outside / 5)))


def _leaking_clusters(rows: Chunk, points: Floats, jumps: _Jumps) -> Floats | None:
    """Return the centres of clusters of about the jumps' radius, if they share their errors.

    The rows that show a jump are those with the closest relatives, so the radius is then widened
    for as long as clusters keep growing, and their rows explain each other's errors as well.
    """
    least = LEAST_OF_TARGET if jumps.share > _CLEAR_SHARE else _LEAST_IF_UNCLEAR
    linkage = _centroid_linkage(points, jumps.radius * np.array([*_FIRST_RADII, *_WIDER_RADII]))
    usable = takewhile(lambda stage: can_be_held_out(stage[1]), linkage)
    stages = ((centres, Leak.of(rows, points, unit)) for centres, unit in usable)
    leaking = [stage for stage in islice(stages, len(_FIRST_RADII)) if stage[1].matters(least)]
    if not leaking:
        return None
    centres, most = leaking[0][0], leaking[0][1].by_relatives
    for wider, leak in chain(leaking[1:], stages):
        if len(wider) == len(centres) or leak.by_relatives < _NEARLY_AS_MUCH * most:
            break
        centres, most = wider, max(most, leak.by_relatives)
    return centres


def _centroid_linkage(points: Floats, radii: Floats) -> Iterator[tuple[Floats, Ints]]:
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
    found: Ints = KDTree(points).query(points, k=2, distance_upper_bound=radius)[1]
    return np.where(found[:, 0] == np.arange(len(points)), found[:, 1], found[:, 0])
