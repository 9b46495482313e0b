"""The best constant under a loss, against which every model is judged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.data.metric import Metric
from honestfit.data.splits.folds import Fold
from honestfit.features.interactions.design import Design
from honestfit.features.rows import Rows
from honestfit.models.base import Fit
from honestfit.models.linear.model import ColumnModel
from honestfit.models.linear.ridge import Ridge


@dataclass(frozen=True)
class Constant:
    """Predicts the mean, the median or another constant. Only the mean needs more than a sample."""

    metric: Metric

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        if self.metric.is_squared_error:
            return Ridge(0, 0.0).fit(rows, folds)
        return [Fit(self._model(rows, fold)) for fold in folds]

    def _model(self, rows: Rows, fold: Fold) -> ColumnModel:
        train, target = rows.sample.only(fold.train), rows.target
        constant = self.metric.best_constant(target.to_units(train.y), train.w)
        intercept = float(target.to_scale(np.array(constant)))
        return ColumnModel(Design(rows.encoding, 0), intercept, np.empty(0))
