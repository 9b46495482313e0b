"""Boosted trees, as a yardstick. They are never returned or saved."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.chunk import Chunk, Inputs
from honestfit.design.rows import Rows
from honestfit.models.base import Fit
from honestfit.runtime.threads import map_list
from honestfit.splits.splits import Fold

MOST_ROWS, MOST_CELLS = 100_000, 1_500_000
_MOST_LEVELS = 255  # scikit-learn's limit; columns with more are split as if ordered


def trees_fit_budget(rows: Rows) -> bool:
    return rows.n <= MOST_ROWS and rows.n * len(rows.encoding.layout.names) <= MOST_CELLS


def _matrix(inputs: Inputs) -> Floats:
    return np.vstack([inputs.numbers, np.where(inputs.codes < 0, np.nan, inputs.codes)]).T


@dataclass(frozen=True)
class TreesModel:
    trees: Any
    usable: Any  # columns with a value in the training rows

    def predict(self, inputs: Inputs) -> Floats:
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1, user_api="openmp"):
            return np.asarray(self.trees.predict(_matrix(inputs) * self.usable))


@dataclass(frozen=True)
class Trees:
    """scikit-learn's defaults, with smaller trees and leaves where the rows are few."""

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        from sklearn.ensemble import HistGradientBoostingRegressor
        from threadpoolctl import ThreadpoolController

        whole = Chunk.join(rows.reduce(lambda chunk: [chunk], operator.add, "Reading rows"))
        layout, openmp = rows.encoding.layout, ThreadpoolController().select(user_api="openmp")
        categorical = [False] * len(layout.numeric)
        categorical += [2 < len(levels) <= _MOST_LEVELS for levels in layout.levels]

        def fit_fold(fold: Fold) -> Fit:
            train = whole.only(fold.train)
            matrix = _matrix(train)
            usable = ~np.isnan(matrix).all(axis=0)
            matrix[:, ~usable] = 0
            trees = HistGradientBoostingRegressor(
                max_leaf_nodes=int(np.clip(len(train) // 160, 6, 31)),
                min_samples_leaf=int(np.clip(len(train) // 10, 2, 20)),
                categorical_features=categorical if any(categorical) else None,
                early_stopping=False,
                random_state=0,
            )
            # Trees this small spend longer waking threads than growing.
            with openmp.limit(limits=1):
                weights = train.w / train.w.mean() if (train.w != 1).any() else None
                return Fit(TreesModel(trees.fit(matrix, train.y, weights), usable))

        return map_list(fit_fold, folds, "Growing trees", parallel=rows.n > 3000)
