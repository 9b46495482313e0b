"""The user's regressor or binary classifier as a `Learner`, refitted whole on each fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk, Inputs
from honestfit.data.splits.assigners import TEST
from honestfit.data.splits.folds import Fold
from honestfit.errors import InputError
from honestfit.features.rows import Rows
from honestfit.models.base import Fit
from honestfit.runtime.threads import map_list
from honestfit.workflow.audit.estimator.metadata import fit_copy, needs_groups


@dataclass(frozen=True, eq=False)
class PredictFunction:
    """A fitted estimator, as a function from the user's rows to numbers on the fitted scale."""

    estimator: Any
    class_values: Floats | None  # the target's number for each of a classifier's `classes_`

    def __call__(self, table: Any) -> Floats:
        if self.class_values is None:
            values = np.asarray(self.estimator.predict(table), dtype=np.float64).ravel()
        else:
            values = np.asarray(self.estimator.predict_proba(table)) @ self.class_values
        if len(values) != len(table) or not np.isfinite(values).all():
            name = type(self.estimator).__name__
            raise InputError(f"{name} must predict one finite number for every row.")
        return values


@dataclass(frozen=True, eq=False)
class EstimatorFit:
    """One fit of the estimator, as a `Model`.

    It looks up each row in the user's own table, so that a pipeline sees the types that it expects.
    """

    predictor: PredictFunction
    table: Any
    test_table: Any

    def predict(self, inputs: Inputs) -> Floats:
        assert isinstance(inputs, Chunk)
        separate = self.test_table is not None and inputs.cell[0] == TEST
        table = self.test_table if separate else self.table
        return self.predictor(_safe_indexing(table, inputs.row))


@dataclass(frozen=True, eq=False)
class EstimatorLearner:
    """Fits a clone of the estimator to each fold's rows of the user's table."""

    estimator: Any
    table: Any
    test_table: Any
    weighted: bool
    groups: Any  # the user's own labels, if they named groups
    labels: Any  # the target as the user wrote it, for a classifier

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        row, cell, unit, y, w = _row_arrays(rows)
        # Without named groups, each unit of related rows is a group.
        groups = unit if self.groups is None else self.groups[row]
        grouped = not rows.splits.independent or needs_groups(self.estimator)

        def fit_fold(fold: Fold) -> Fit:
            train = np.isin(cell, fold.train)
            table = _safe_indexing(self.table, row[train])
            target = y[train]
            if self.labels is not None:
                # Through a list, since labels that stood beside gaps are stored as objects.
                target = np.array(self.labels[row[train]].tolist())
            weights = w[train] if self.weighted else None
            fitted = fit_copy(
                self.estimator, table, target, weights, groups[train] if grouped else None
            )
            values = None if self.labels is None else _class_values(fitted, target, y[train])
            return Fit(EstimatorFit(PredictFunction(fitted, values), self.table, self.test_table))

        # One at a time: the estimator may not be safe on threads, or may use its own.
        return map_list(fit_fold, folds, "Refitting your estimator", parallel=False)


def _class_values(classifier: Any, labels: Any, y: Floats) -> Floats:
    """Return the number that stands for each column of `predict_proba`."""
    if not hasattr(classifier, "predict_proba"):
        raise InputError(
            f"{type(classifier).__name__} gives no probabilities, which R² needs. Wrap it in "
            "sklearn.calibration.CalibratedClassifierCV."
        )
    classes = getattr(classifier, "classes_", np.unique(labels))
    return np.array([y[np.argmax(labels == label)] for label in classes])


def _row_arrays(rows: Rows) -> list[Any]:
    """Return each training row's position in the table, its cell, unit, target and weight."""

    def facts(chunk: Chunk) -> list[tuple[Ints, Ints, Ints, Floats, Floats]]:
        return [(chunk.row, chunk.cell, chunk.unit, chunk.y, chunk.w)]

    chunks = rows.reduce(facts, list.__add__, "Reading targets")
    return [np.concatenate(arrays) for arrays in zip(*chunks, strict=True)]


def count_target_values(rows: Rows) -> int:
    """Return how many different values the target has in the training rows."""
    *_, y, _ = _row_arrays(rows)
    return len(np.unique(y))
