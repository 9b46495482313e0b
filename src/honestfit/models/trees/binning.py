"""Predictors as small whole numbers, which is all that growing a tree needs of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.features.layout import Layout
from honestfit.models.trees.model import as_numbers

_MOST_CUTS = 254
_LEVEL_PRIOR_ROWS = 10.0


@dataclass(frozen=True, eq=False)
class Binned:
    """A row's bin is the number of cuts that its value exceeds. Gaps have bin 0 to themselves."""

    level_scores: tuple[Floats, ...]
    cuts: Floats  # (predictors, cuts), padded with at least one infinity
    counts: Ints  # of each predictor's bins
    bins: NDArray[np.uint8]  # (predictors, rows)

    @classmethod
    def of(cls, layout: Layout, train: Chunk) -> "Binned":
        level_scores = tuple(
            _level_scores(codes, len(levels), train)
            for codes, levels in zip(train.codes, layout.levels, strict=True)
        )
        values = as_numbers(train, level_scores)
        cuts = np.full((len(values), min(len(train), _MOST_CUTS + 1) + 1), np.inf)
        bins = np.zeros(values.shape, dtype=np.uint8)
        for j, column in enumerate(values):
            own = _cuts(column)
            cuts[j, : len(own)] = own
            bins[j] = np.where(np.isnan(column), 0, np.searchsorted(own, column))
        return cls(level_scores, cuts, bins.max(axis=1).astype(np.int64) + 1, bins)


def _level_scores(codes: Ints, levels: int, train: Chunk) -> Floats:
    """Order a category's levels by their mean target, shrunk towards the overall mean.

    For squared error the best split of the levels is a cut in the order of their means (Fisher,
    1958). The extra last entry, 0, serves unseen levels.
    """
    seen, w = codes >= 0, train.w / train.w.mean()
    deviations = w * (train.y - np.average(train.y, weights=w))
    sums = np.bincount(codes[seen], deviations[seen], levels + 1)
    return np.asarray(sums / (np.bincount(codes[seen], w[seen], levels + 1) + _LEVEL_PRIOR_ROWS))


def _cuts(column: Floats) -> Floats:
    """Return midpoints between distinct values: all of them, or those nearest to quantiles."""
    distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    below = np.arange(len(distinct) - 1)
    if len(below) > _MOST_CUTS:
        # Half by rows and half by values, so that one common value does not use up the cuts.
        position = np.cumsum(counts / counts.sum() + 1 / len(counts))[:-1]
        wanted = np.linspace(0, position[-1], _MOST_CUTS + 2)[1:-1]
        below = np.unique(np.searchsorted(position, wanted))
    midpoints = distinct[below] / 2 + distinct[below + 1] / 2
    return np.append(-np.inf, midpoints) if counts.sum() < len(column) else midpoints
