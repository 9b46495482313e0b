"""Rows whose measurements nearly coincide: a record entered twice, or a subject measured again.

Under any smooth density in m dimensions, the spacings k·log(d[k + 1] / d[k]) between the distances
to a row's successive neighbours are close to independent and exponential with mean 1/m, however
dense the region is (Levina and Bickel, 2004). A row with k near-copies has one spacing far beyond
that. Where many rows have such a jump, the distances inside it give the size of a cluster, and rows
are joined up to that size. Who is joined to whom depends on the predictors alone.
"""

from dataclasses import dataclass
from itertools import chain, islice, takewhile

import numpy as np
import scipy

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.features.moments import z_scores
from honestfit.features.relatives.evidence import (
    FEWEST_UNITS,
    LEAST_OF_TARGET,
    SharedErrors,
    can_be_held_out,
)
from honestfit.features.relatives.linkage import centroid_linkage
from honestfit.features.relatives.measurements import Measurements, nearest
from honestfit.features.relatives.residuals import plain_residuals

# Probes are the rows from which distances to all the others are measured.
_FEWEST_PROBES, _MOST_PROBES, _DISTANCES_MEASURED = 64, 400, 800_000
# The least correlation of nearest neighbours' errors, before and after the columns are weighted.
_CORRELATION_BEFORE, _CORRELATION_AFTER = 0.15, 0.25
_REWEIGHTINGS, _LEAST_WEIGHT = 3, 0.01
_MOSTLY_TIED = 0.9  # the share of probes that have the same value as their nearest neighbour
_TYPICAL_NEIGHBOURS = 24  # those from which the mean spacing is estimated
_CHANCE_OF_A_JUMP = 0.02  # for each probe, under a smooth density
_SMALLEST_JUMP = 1.2  # as a ratio of successive distances
_SHARE_WITH_JUMPS, _FEWEST_JUMPS = 0.035, 6  # of the probes, which must be more than chance gives
# The radii that are tried, as multiples of the distance inside the jumps.
_FIRST_RADII, _WIDER_RADII = (0.75, 1.0, 1.3), (1.7, 2.2, 3.0)
_NEARLY_AS_MUCH = 0.95  # of what narrower clusters explain, which wider ones must keep
# Real tables are lumpy, so where only some rows show a jump, more of the target must be at stake.
_CLEAR_SHARE, _LEAST_IF_UNCLEAR = 0.5, 0.06
_DISTANCES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Clusters:
    """The centres of sets of near-copies, by which any row of the table can be given its set."""

    measurements: Measurements
    centres: Floats  # (clusters, measurements)

    def nearest_to(self, numbers: Floats) -> Ints:
        """Return the cluster of each row, judged by the measurements that it has."""
        points = self.measurements.points(numbers)
        complete = ~np.isnan(points).any(axis=1)
        unit = np.empty(len(points), dtype=np.int64)
        unit[complete] = scipy.spatial.KDTree(self.centres).query(points[complete], eps=0.2)[1]
        with_gaps, at_once = np.flatnonzero(~complete), 1 + _DISTANCES_AT_ONCE // len(self.centres)
        for start in range(0, len(with_gaps), at_once):
            rows = with_gaps[start : start + at_once]
            known, values = ~np.isnan(points[rows]), np.nan_to_num(points[rows])
            distances = known @ (self.centres**2).T - 2 * values @ self.centres.T
            unit[rows] = distances.argmin(axis=1)
        return unit


@dataclass(frozen=True)
class _Jumps:
    """The jumps in the distances from some rows to their successive neighbours."""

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
    residuals = plain_residuals(rows)
    if (weighed := _column_weights(blurred, probes, residuals)) is None:
        return None
    # Exact ties come as readily from a calendar or a design, and are left to the search for visits.
    weights, closest = weighed
    values = rows.numbers[measurements.positions]
    weights[np.mean(values[:, probes] == values[:, closest], axis=1) > _MOSTLY_TIED] = 0
    if np.count_nonzero(weights) < 2:
        return None
    if (jumps := _jumps(blurred * weights, probes)) is None:
        return None
    measurements = measurements.weighted(weights)
    centres = _clusters_sharing_errors(rows, measurements.points(rows.numbers), jumps)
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
    return float(np.mean(np.prod(z_scores(np.array([one, other])), axis=0)))


def _jumps(points: Floats, probes: Ints) -> _Jumps | None:
    """Measure the jumps in the distances from the probes, if enough of them show one."""
    squares = scipy.spatial.distance.cdist(points[probes], points, "sqeuclidean").astype(np.float32)
    squares.sort(axis=1)
    distances = np.maximum(np.sqrt(squares[:, 1 : len(points) // 6 + 2]), 1e-12)
    k, steps = np.arange(1, distances.shape[1]), np.diff(np.log(distances), axis=1)
    # The median of an exponential is log 2 times its mean, and a few jumps do not move it.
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
    # After a very large jump there is room to spare, so looser relatives are taken in too.
    return _Jumps(len(jumped) / len(probes), float(max(inside, outside / 5)))


def _clusters_sharing_errors(rows: Chunk, points: Floats, jumps: _Jumps) -> Floats | None:
    """Return the centres of clusters of about the jumps' radius, if they share their errors.

    The rows that show a jump are those with the closest relatives, so the radius is then widened
    for as long as clusters keep growing, and their rows explain each other's errors as well.
    """
    least = LEAST_OF_TARGET if jumps.share > _CLEAR_SHARE else _LEAST_IF_UNCLEAR
    linkage = centroid_linkage(points, jumps.radius * np.array([*_FIRST_RADII, *_WIDER_RADII]))
    usable = takewhile(lambda stage: can_be_held_out(stage[1]), linkage)
    stages = ((centres, SharedErrors.of(rows, points, unit)) for centres, unit in usable)
    sharing = [stage for stage in islice(stages, len(_FIRST_RADII)) if stage[1].matters(least)]
    if not sharing:
        return None
    centres, most = sharing[0][0], sharing[0][1].by_relatives
    for wider, errors in chain(sharing[1:], stages):
        if len(wider) == len(centres) or errors.by_relatives < _NEARLY_AS_MUCH * most:
            break
        centres, most = wider, max(most, errors.by_relatives)
    return centres
