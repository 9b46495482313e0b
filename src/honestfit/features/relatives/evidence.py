"""Whether rows that look related also have errors in common."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.features.anova import intraclass_correlation
from honestfit.features.moments import z_scores
from honestfit.features.relatives.measurements import nearest
from honestfit.features.relatives.residuals import net_of, plain_residuals

FEWEST_UNITS = 8
_LARGEST_UNIT = 1 / 5  # as a share of the rows
_PROBES = 400  # the rows whose residuals are predicted from those of others
_NEIGHBOURS = 6  # from other units, which are weighted by 1, 1/2, 1/3, ...
# The shares of variance that relatives must explain. Less than the second cannot show in R².
_LEAST_OF_RESIDUALS = 0.15
LEAST_OF_TARGET = 0.002


def as_levels(values: Floats | Ints) -> Ints:
    """Number the distinct values from 0, in ascending order."""
    return np.unique(values, return_inverse=True)[1]


def can_be_held_out(unit: Ints) -> bool:
    """Say whether there are enough units, and none that holds a fifth of the rows.

    A few large clusters are kinds of row, such as species, and new rows will be of the same kinds.
    """
    sizes = np.bincount(unit)
    return bool(np.count_nonzero(sizes) >= FEWEST_UNITS and sizes.max() / len(unit) < _LARGEST_UNIT)


@dataclass(frozen=True)
class SharedErrors:
    """The shares of the residuals' variance that a row's neighbours and its relatives explain.

    A curve that the regression missed is shared by all nearby rows, whatever their unit. A unit's
    own effect stops at its edge, and only that flatters a model under shuffled folds.
    """

    by_neighbours: float  # the nearest rows of other units
    by_relatives: float  # the rest of its own unit, in addition
    residual_variance: float  # as a share of the target's

    @classmethod
    def of(cls, rows: Chunk, points: Floats, unit: Ints) -> "SharedErrors":
        """Regress some rows' residuals on the mean residuals of their neighbours and relatives.

        `points` give the distances between the rows, which must be in random order.
        """
        sizes = np.bincount(unit)
        residuals = plain_residuals(rows, len(sizes))
        if not intraclass_correlation(unit, residuals):
            return cls(0.0, 0.0, float(residuals.var()))
        probes = np.arange(min(len(rows), _PROBES))
        outsiders = residuals[nearest(points, probes, _NEIGHBOURS, unit)]
        neighbours = np.average(outsiders, axis=1, weights=1 / np.arange(1, _NEIGHBOURS + 1))
        relatives = (np.bincount(unit, residuals)[unit] - residuals) / sizes[unit]
        own = z_scores(residuals[None, probes])
        known = z_scores(np.array([neighbours, relatives[probes]]))
        by_neighbours = max(float(np.mean(own * known[0])), 0.0) ** 2
        by_both = 1 - float(net_of(own, known, []).var())
        return cls(by_neighbours, by_both - by_neighbours, float(residuals.var()))

    def matters(self, least_of_target: float = LEAST_OF_TARGET) -> bool:
        """Say whether relatives explain much, and more than neighbours do."""
        enough = self.by_relatives > max(_LEAST_OF_RESIDUALS, self.by_neighbours)
        return enough and self.by_relatives * self.residual_variance > least_of_target
