"""Repeated visits, in which some measurements stay exactly the same while others change.

Age and height, say, identify a person as surely as an id does.
"""

import numpy as np

from honestfit.arrays import Floats, Ints, equal_pairs
from honestfit.data.chunk import Chunk
from honestfit.features.moments import z_scores
from honestfit.features.relatives.evidence import SharedErrors, as_levels, can_be_held_out
from honestfit.features.relatives.measurements import Measurements

_FIRST_COLUMNS_TRIED = 4
# Agreement is how often a column has one value in two rows that agree in some other columns.
_TIMES_CHANCE, _LEAST_AGREEMENT = 2.0, 0.05  # for a column to be tried beside the first
_FIXED_AGREEMENT = 0.6  # for a column to count as fixed within a subject
_SMOOTHEST = 0.85  # a rank autocorrelation, above which one column is a function of another
_PAIRS_PER_ROW = 0.08  # the fewest pairs of related rows that are worth finding


def find_fixed_measurements(rows: Chunk, measurements: Measurements) -> Ints | None:
    """Return the positions of numbers that together identify subjects whose rows share errors."""
    values = rows.numbers[measurements.positions]
    repeated = np.flatnonzero(measurements.ties * len(rows) > 2 * _PAIRS_PER_ROW)
    if len(repeated) < 2:
        return None
    for first in repeated[:_FIRST_COLUMNS_TRIED]:
        if columns := _repeating_together(values, measurements.ties, first):
            unit, points = joint_levels(values[columns]), measurements.points(rows.numbers)
            if can_be_held_out(unit) and SharedErrors.of(rows, points, unit).matters():
                return np.sort(measurements.positions[columns])
    return None


def joint_levels(values: Floats) -> Ints:
    """Number the distinct combinations of some columns of shape (columns, rows)."""
    level = as_levels(values[0])
    for column in values[1:]:
        level = as_levels(level * len(level) + as_levels(column))
    return level


def _repeating_together(values: Floats, chance: Floats, first: int) -> list[int]:
    """Return `first` and the columns whose values repeat with it, or nothing if none do."""
    agreement = _agreement(values, as_levels(values[first]))
    likely = np.flatnonzero(agreement > np.maximum(_TIMES_CHANCE * chance, _LEAST_AGREEMENT))
    partners = [int(j) for j in likely if j != first and not _on_a_curve(values[first], values[j])]
    if not partners:
        return []
    # Two rounded columns can still confuse subjects, whom any further fixed columns tell apart.
    level = joint_levels(values[[first, max(partners, key=lambda j: agreement[j])]])
    columns = np.flatnonzero(_agreement(values, level) > _FIXED_AGREEMENT).tolist()
    if len(columns) < 2 or equal_pairs(joint_levels(values[columns])) < _PAIRS_PER_ROW * len(level):
        return []
    # A column that is merely common among the others' rows, as a popular size is, is not fixed.
    for column in columns:
        others = joint_levels(values[[j for j in columns if j != column]])
        if _agreement(values[[column]], others)[0] < _FIXED_AGREEMENT / 2:
            return []
    return list(columns)


def _agreement(values: Floats, level: Ints) -> Floats:
    """Return how often each column has one value in two rows that are of the same level."""
    order = np.argsort(level, kind="stable")
    pairs = np.flatnonzero(np.diff(level[order]) == 0)
    one, other = values[:, order[pairs]], values[:, order[pairs + 1]]
    known = np.count_nonzero(~np.isnan(one + other), axis=1)
    return np.asarray(np.count_nonzero(one == other, axis=1) / np.maximum(known, 1))


def _on_a_curve(one: Floats, other: Floats) -> bool:
    """Say whether either column varies smoothly with the other, as its square or its sine would.

    A sine and a cosine lie on a circle, which is smooth once it is folded at its middle.
    """
    folded = np.abs(other - (np.nanmin(other) + np.nanmax(other)) / 2)
    pairs = (one, other), (other, one), (one, folded)
    return any(_smoothness(*pair) > _SMOOTHEST for pair in pairs)


def _smoothness(column: Floats, other: Floats) -> float:
    """Return the rank correlation of `other` between successive values of `column`."""
    first_rows = np.unique(column, return_index=True)[1]
    ranks = z_scores(as_levels(other[first_rows])[None].astype(np.float64))[0]
    return float(1 - np.mean(np.diff(ranks) ** 2) / 2)
