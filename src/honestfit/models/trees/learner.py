"""Boosted trees, averaged over inner folds and stopped by their out-of-fold loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.base import Fit, Tuning
from honestfit.models.cross_fitting import cross_fitted
from honestfit.models.held_rows import held_rows, lack_of_room, winsorized
from honestfit.models.trees.binning import Binned
from honestfit.models.trees.model import TreesModel
from honestfit.models.trees.objectives import OBJECTIVES, ObjectiveName

_STAGES = (10, 20, 35, 55, 80, 115, 160, 220, 300, 400)  # numbers of trees
_ROW_SHARE, _COLUMN_SHARE = 0.7, 0.4
_CUTS_OFFERED = 32  # of each column, to each level of a tree


@dataclass(frozen=True)
class Trees:
    """Newton boosting, in which each tree sees a random share of the rows, columns and cuts.

    Predictions are on the target's scale: the mean, the median for "absolute", or the probability
    for "logistic". "poisson" needs a target that is never negative, and "logistic" one in [0, 1].
    """

    objective: ObjectiveName = "squared"

    patience: ClassVar[int] = 1

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        tuning = Tuning(left_out=lack_of_room(rows))
        return [Fit(each.model, tuning) for each in cross_fitted(self, rows, folds)]

    def loss(self, truth: Floats, predicted: Floats) -> Floats:
        return OBJECTIVES[self.objective].loss(truth, predicted)

    def stages(self, rows: Rows, cells: tuple[int, ...]) -> Iterator[TreesModel]:
        """Yield forests of more and more trees, each of which extends the one before."""
        from honestfit.models.trees.loops import NO_CUT, grow, step_leaves, weighted_derivatives

        train, objective = held_rows(rows).only(cells), OBJECTIVES[self.objective]
        train = replace(train, y=winsorized(train.y))
        binned, y, w = Binned.of(rows.encoding.layout, train), train.y, train.w / train.w.mean()
        del train  # many of these generators wait side by side
        rng = np.random.default_rng([rows.splits.seed, *cells])
        depth = int(np.clip(np.log2(len(y)) / 1.5 - 1.5, 3, 8))
        shape = _STAGES[-1], 2**depth
        columns, cuts, leaves = np.zeros(shape, np.int64), np.full(shape, NO_CUT), np.zeros(shape)
        start = objective.start(y, w)
        score = np.full(len(y), start)
        for first, last in zip((0, *_STAGES), _STAGES, strict=False):
            offers = _offers(binned.counts, (last - first, depth), rng)
            for tree, offered in enumerate(offers, first):
                slope, curvature = objective.derivatives(y, objective.inverse_link(score))
                drawn = rng.random(len(y), np.float32) < _ROW_SHARE
                derivatives = weighted_derivatives(slope, curvature, w)
                leaf = grow(binned.bins, drawn, derivatives, offered, columns[tree], cuts[tree])
                step_leaves(leaf, derivatives, objective.largest_step, leaves[tree], score)
            yield TreesModel(
                self.objective,
                start,
                binned.level_scores,
                columns[:last].astype(np.uint32),
                binned.cuts[columns[:last], np.minimum(cuts[:last], binned.cuts.shape[1] - 1)],
                leaves[:last],
            )


def _offers(bin_counts: Ints, shape: tuple[int, int], rng: np.random.Generator) -> Ints:
    """Draw the columns and cuts that each level of each tree may use, as `grow` takes them."""
    total = len(bin_counts)
    offered = int(np.ceil(min(_COLUMN_SHARE * total, 4 * np.sqrt(total))))
    offered = max(offered, min(total, 2))
    draws = shape[0] * shape[1] * offered
    shuffles = rng.permuted(np.tile(np.arange(total), (-(-draws // total), 1)), axis=1)
    columns = shuffles.ravel()[:draws].reshape(*shape, offered)
    counts = bin_counts[columns]
    shifts = np.ceil(np.log2(np.maximum(counts / _CUTS_OFFERED, 1))).astype(np.int64)
    return np.stack([columns, counts, shifts, rng.integers(1 << shifts)], axis=-1)
