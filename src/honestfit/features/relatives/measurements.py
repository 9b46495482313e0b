"""The columns by which related rows can be recognised, and distances between rows."""

from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Floats, Ints

# Where more than one pair of rows in this many ties, a column is a setting or a grade, and
# unrelated rows share its values as a rule.
FEWEST_VALUES = 15
_MOST_EXAMINED, _MOST_KEPT = 64, 16  # columns
_WINSORIZED_SHARE = 0.01  # at each end of a column, before its scale is measured
_MOST_GAPS = 0.5  # as a share of a column
_FARTHEST = 1e6  # so that squared distances fit in single precision


@dataclass(frozen=True, eq=False)
class Measurements:
    """The numeric predictors that take many values. Each array has one entry for each of them."""

    positions: Ints  # in `Inputs.numbers`
    centre: Floats
    scale: Floats
    resolution: Floats  # the median step from one of a column's values to the next
    ties: Floats  # the share of pairs of rows that have the same value

    @classmethod
    def of(cls, numbers: Floats) -> "Measurements":
        """Select from `numbers` of shape (columns, rows), those with the fewest ties first."""
        examined = np.linspace(0, len(numbers) - 1, min(len(numbers), _MOST_EXAMINED)).astype(int)
        usable = examined[np.isnan(numbers[examined]).mean(axis=1) < _MOST_GAPS]
        described = np.array([_describe(numbers[j]) for j in usable]).reshape(-1, 4)
        centre, scale, resolution, ties = described.T
        count = min(np.count_nonzero(ties < 1 / FEWEST_VALUES), _MOST_KEPT)
        kept = np.argsort(ties, kind="stable")[:count]
        return cls(usable[kept], centre[kept], scale[kept], resolution[kept], ties[kept])

    def __len__(self) -> int:
        return len(self.positions)

    def weighted(self, weights: Floats) -> "Measurements":
        """Return the columns whose weight is not 0, rescaled to multiply `points` by it."""
        kept = np.flatnonzero(weights)
        chosen = Measurements(*(values[kept] for values in vars(self).values()))
        return replace(chosen, scale=chosen.scale / weights[kept])

    def points(self, numbers: Floats) -> Floats:
        """Return the scaled measurements, of shape (rows, columns). NaN is a gap."""
        scaled = (numbers[self.positions].T - self.centre) / self.scale
        return np.ascontiguousarray(scaled.clip(-_FARTHEST, _FARTHEST))


def _describe(column: Floats) -> tuple[float, float, float, float]:
    """Return a column's median, winsorized standard deviation, resolution and share of ties."""
    ordered = np.sort(column[~np.isnan(column)])
    steps, rows = np.diff(ordered), len(ordered)
    changes = np.flatnonzero(steps)
    if not len(changes):
        return 0.0, 1.0, 0.0, 1.0
    counts = np.diff(np.concatenate([[-1], changes, [rows - 1]]))
    tail = int(np.ceil(_WINSORIZED_SHARE * rows))
    spread = ordered.clip(ordered[tail], ordered[-1 - tail]).std()
    resolution = np.partition(steps[changes], len(changes) // 2)[len(changes) // 2]
    ties = counts @ (counts - 1) / (rows * (rows - 1))
    return ordered[rows // 2], spread, resolution, ties


def nearest(points: Floats, probes: Ints, count: int, unit: Ints | None = None) -> Ints:
    """Return each probe's `count` nearest other points, nearest first, in shape (probes, count).

    With `unit`, points of the probe's own unit are passed over. Single precision is enough, since
    points that it cannot tell apart serve equally well.
    """
    single = points.astype(np.float32)
    single[np.isnan(single)] = 0
    # One product gives |b|² - 2a·b, which orders the points as their distances from a do.
    left = np.column_stack([-2 * single[probes], np.ones(len(probes), dtype=np.float32)])
    distances = left @ np.column_stack([single, np.vecdot(single, single)]).T
    own = np.arange(len(probes))
    distances[own, probes] = np.inf
    if unit is not None:
        distances[unit[probes, None] == unit] = np.inf
    found = np.empty((len(probes), count), dtype=np.int64)
    for rank in range(count):
        found[:, rank] = distances.argmin(axis=1)
        distances[own, found[:, rank]] = np.inf
    return found
