"""Boosted trees, as a yardstick. They are never returned or saved."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk, Inputs
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.base import Fit
from honestfit.runtime.threads import map_list

MOST_ROWS, MOST_CELLS = 100_000, 1_500_000
_ROUNDS, _LOW_NOISE_R2 = 50, 0.8
_MOST_LEVELS = 255  # scikit-learn's limit; columns with more are split as if ordered


def trees_fit_budget(rows: Rows) -> bool:
    return rows.n <= MOST_ROWS and rows.n * len(rows.encoding.layout.names) <= MOST_CELLS


@cache
def _openmp() -> Any:
    """Trees this small spend longer waking threads than growing. Needs scikit-learn loaded."""

    return ThreadpoolController().select(user_api="openmp")


def _matrix(inputs: Inputs) -> Floats:
    return np.vstack([inputs.numbers, np.where(inputs.codes < 0, np.nan, inputs.codes)]).T


@dataclass(frozen=True, eq=False)
class TreesModel:
    trees: Any
    usable: Any  # columns with a value in the training rows
    centre: float
    spread: float  # the trees work in single precision, so their target is standardised

    def predict(self, inputs: Inputs) -> Floats:
        with _openmp().limit(limits=1):
            standard = self.trees.predict(_matrix(inputs) * self.usable)
        return np.asarray(self.centre + self.spread * standard)


@dataclass(frozen=True)
class Trees:
    """Smaller trees and leaves where the rows are few, and more trees where the noise is low."""

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        from sklearn.ensemble import HistGradientBoostingRegressor

        whole = Chunk.join(rows.reduce(lambda chunk: [chunk], operator.add, "Reading rows"))
        layout = rows.encoding.layout
        categorical = [False] * len(layout.numeric)
        categorical += [2 < len(levels) <= _MOST_LEVELS for levels in layout.levels]

        def fit_fold(fold: Fold) -> Fit:
            train = whole.only(fold.train)
            matrix = _matrix(train)
            usable = ~np.isnan(matrix).all(axis=0)
            matrix[:, ~usable] = 0
            trees = HistGradientBoostingRegressor(
                learning_rate=0.2,
                max_iter=_ROUNDS,
                l2_regularization=min(10, len(train) / 30),
                warm_start=True,
                max_leaf_nodes=int(np.clip(len(train) // 320, 6, 31)),
                min_samples_leaf=int(np.clip(len(train) // 10, 2, 20)),
                categorical_features=categorical if any(categorical) else None,
                early_stopping=False,
                random_state=0,
            )
            centre, spread = float(train.y.mean()), float(train.y.std()) or 1.0
            weights = train.w / train.w.mean() if (train.w != 1).any() else None
            problem = matrix, (train.y - centre) / spread, weights
            with _openmp().limit(limits=1):
                if trees.fit(*problem).score(*problem) > _LOW_NOISE_R2:
                    trees.set_params(max_iter=2 * _ROUNDS).fit(*problem)
            return Fit(TreesModel(trees, usable, centre, spread))

        return map_list(fit_fold, folds, "Growing trees")
