"""An estimator's prediction intervals and background rows, made when they are first needed."""

from dataclasses import replace
from typing import Any

import numpy as np

from honestfit.data.chunk import Chunk
from honestfit.features.rows import Rows
from honestfit.models.background import synthetic_background
from honestfit.models.base import Learner
from honestfit.models.fitted import FittedModel
from honestfit.models.prediction_intervals import Intervals, calibrate_intervals
from honestfit.runtime.threads import blas_for

_FOLDS = 5
_ENOUGH_RESIDUALS = 2000


class DeferredModel:
    """A fitted model, with the training rows that it needs in order to be completed.

    Intervals need refits on folds, which would make every `fit` several times as slow, although
    most are never asked for an interval. The rows are let go once the model is complete, and
    pickling completes it, so that they are never written out.
    """

    def __init__(self, model: FittedModel, learner: Learner, rows: Rows) -> None:
        self.model, self._learner = model, learner
        self._rows: Rows | None = replace(rows)  # a copy has none of the fit's shared work

    def with_background(self) -> FittedModel:
        """Return the model, able to explain its predictions."""
        if (rows := self._rows) is not None and self.model.background is None:
            background = synthetic_background(rows.sample, rows.splits.seed)
            self.model = replace(self.model, background=background)
        return self.model

    def complete(self) -> FittedModel:
        """Return the model, able also to give prediction intervals if its rows allow any."""
        if (rows := self._rows) is not None:
            intervals = _calibrate(self._learner, rows)
            self.model, self._rows = replace(self.with_background(), intervals=intervals), None
        return self.model

    def __getstate__(self) -> dict[str, Any]:
        self.complete()
        return vars(self)


def _calibrate(learner: Learner, rows: Rows) -> Intervals | None:
    """Refit on as many folds as give enough held-out residuals, and calibrate on those."""
    folds = rows.splits.inner(rows.everything, _FOLDS)
    folds = [fold for fold in folds if rows.size(fold.train) > 1]
    tested = [rows.sample.only(fold.test) for fold in folds]
    if not sum(map(len, tested)):
        return None
    needed = np.searchsorted(np.cumsum(list(map(len, tested))), _ENOUGH_RESIDUALS) + 1
    with blas_for(rows.n):
        fits = learner.fit(rows, folds[:needed])
    predictions = [fit.model.predict(own) for fit, own in zip(fits, tested, strict=False)]
    held_out = Chunk.join(tested[:needed])
    return calibrate_intervals(rows, held_out, held_out.y - np.hstack(predictions))
