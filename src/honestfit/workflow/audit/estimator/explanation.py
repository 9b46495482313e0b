"""Importance and curves for the user's estimator, which takes their table and not our arrays."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, Protocol, cast

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk, Inputs
from honestfit.data.metric import Metric
from honestfit.errors import InputError
from honestfit.evaluate.crossfit import CrossFits
from honestfit.explain.explanation import Explanation, explain
from honestfit.models.base import Fit
from honestfit.results.audit import Predicts
from honestfit.workflow.audit.estimator.mixing import ESTIMATOR_LOCK, RowMixer
from honestfit.workflow.job import Job

Predict = Callable[[Any], Floats]  # from rows of the user's table


class UserModel(Predicts, Protocol):
    """The estimator as an audit returns it."""

    @property
    def hidden(self) -> frozenset[int]:
        """The positions of the table's columns that it does not see."""


class _FittedOnTable(Protocol):
    """The estimator as it is fitted on a fold."""

    table: Any
    predictor: Predict


@dataclass(frozen=True, eq=False)
class _ModelOfAlteredRows:
    """The estimator as a `Model` of rows whose predictors have been altered."""

    predictor: Predict
    mixer: RowMixer

    def predict(self, inputs: Inputs) -> Floats:
        assert isinstance(inputs, Chunk)
        table = self.mixer.rows_like(inputs.row, inputs)
        with ESTIMATOR_LOCK:
            try:
                return self.predictor(table)
            except Exception as error:  # an estimator can fail in any way
                raise InputError(
                    f"Your estimator fails on rows that mix the values of others: {error}"
                ) from error


def explain_user_estimator(
    job: Job, fits: CrossFits, name: str, held_out: Chunk, hidden: Collection[int], metric: Metric
) -> tuple[Explanation, list[str]]:
    """Return the estimator's explanation, or else a line on why it has none."""
    table = cast(_FittedOnTable, fits.final[name].model).table
    if len(table.shape) == 1:
        return Explanation(), []
    mixer = RowMixer.of(job, table, hidden, Chunk.join([job.rows.sample, held_out]))

    def alterable(fit: Fit) -> Fit:
        return Fit(_ModelOfAlteredRows(cast(_FittedOnTable, fit.model).predictor, mixer))

    refits, final = list(map(alterable, fits.fits[name])), alterable(fits.final[name])
    fits = replace(fits, fits={name: refits}, final={name: final})
    try:
        return explain(job.rows, fits, name, held_out, metric), []
    except InputError as error:
        return Explanation(), [f"Importance and curves. {error}"]
