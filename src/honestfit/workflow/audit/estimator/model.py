"""The user's estimator as an audit returns it, with predictions and their Shapley values."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from honestfit.arrays import Bools, Floats, Ints
from honestfit.data.target import Target
from honestfit.errors import InputError
from honestfit.models.background import synthetic_background
from honestfit.models.scikit_learn import Inspectable
from honestfit.models.shapley import explanation_frame, shapley_table
from honestfit.phrases import listed
from honestfit.workflow.audit.estimator.learner import PredictFunction
from honestfit.workflow.audit.estimator.mixing import (
    ESTIMATOR_LOCK,
    RowMixer,
    mix_rows,
    stack_rows,
    visible_names,
)
from honestfit.workflow.audit.estimator.table import TrainingColumns
from honestfit.workflow.job import Job


@dataclass(frozen=True, eq=False)
class EstimatorModel(Inspectable):
    """The user's estimator, fitted to all the training rows."""

    predictor: PredictFunction
    columns: TrainingColumns
    names: list[str]  # of those columns in an explanation, which an array's columns have too
    target: Target
    background: Any  # made-up rows in the type of the user's table; None if that is a series
    contains_rows: bool = True  # nothing is known of what it keeps

    @classmethod
    def of(
        cls, job: Job, predictor: PredictFunction, table: Any, columns: TrainingColumns
    ) -> "EstimatorModel":
        """Wrap an estimator that was fitted to `table`, and make up its background rows."""
        background = None
        if len(table.shape) > 1:
            sample, seed = job.rows.sample, job.rows.splits.seed
            wanted = synthetic_background(sample, seed)
            rows = np.random.default_rng(seed).choice(sample.row, len(wanted))
            background = RowMixer.of(job, table, columns.hidden, sample).rows_like(rows, wanted)
        names = visible_names(job, columns.hidden)
        return cls(predictor, columns, names, job.roles.target, background)

    @property
    def estimator(self) -> Any:
        return self.predictor.estimator

    @property
    def hidden(self) -> frozenset[int]:
        return self.columns.hidden

    def predict(self, data: Any) -> Floats:
        """Predict in the target's units. A classifier gives the positive level's probability."""
        return self.target.to_units(self.predictor(self.columns.select(data)))

    def explain(self, data: Any) -> pl.DataFrame:
        """Split each prediction into `base` and a Shapley value per column, which sum to it."""
        if self.background is None:
            raise InputError(
                "Your estimator takes a single column, so there is nothing to share out."
            )
        table, width = self.columns.select(data), self.columns.width
        if table.shape[1:] != (width,):
            raise InputError(f"To be explained, rows must have the columns {listed(self.names)}.")
        both = stack_rows(table, self.background)

        def predict_mixed(moved: Bools, rows: Ints, background_rows: Ints) -> Floats:
            sources = np.where(moved, rows, len(table) + background_rows)
            mixed = mix_rows(both, rows, dict(enumerate(sources)))
            with ESTIMATOR_LOCK:
                return self.predict(mixed)

        def differ(rows: Ints) -> Bools:
            # Cells may hold any object, so they are not compared.
            return np.ones((len(rows), len(self.background), width), dtype=bool)

        predictions, at_background = self.predict(table), self.predict(self.background)
        explained = shapley_table(predict_mixed, differ, predictions, at_background, width)
        return explanation_frame(self.names, explained)

    def predict_interval(self, data: Any, level: float = 0.9) -> Floats:
        raise InputError("Only the model that audit returns has prediction intervals.")

    def save(self, path: str | os.PathLike[str], with_rows: bool = False) -> None:
        raise InputError("honestfit saves only its own models. Yours is result.model.estimator.")
