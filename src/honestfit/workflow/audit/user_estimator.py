"""The user's own scikit-learn regressor, refitted whole on each fold."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import narwhals
import numpy as np
import polars as pl
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk, Inputs
from honestfit.data.splits.assigners import TEST
from honestfit.data.splits.folds import Fold
from honestfit.data.target import Target
from honestfit.errors import InputError
from honestfit.features.rows import Rows
from honestfit.models.base import Fit
from honestfit.options.commands import AuditOptions
from honestfit.results.audit import AuditResult
from honestfit.runtime.threads import map_list
from honestfit.workflow.audit.candidates import CandidateSpec
from honestfit.workflow.audit.run import run_audit
from honestfit.workflow.opening import open_job


@dataclass(frozen=True)
class Refitted:
    """The estimator fitted to all training rows."""

    estimator: Any
    hidden: frozenset[str]  # columns that are not predictors
    names: list[Any]  # those that it was fitted on, if they had names
    target: Target
    contains_rows: bool = True  # nothing is known of what it keeps

    def predict(self, data: Any) -> Floats:
        values = _predictions(self.estimator, _without(data, self.hidden, self.names))
        return self.target.to_units(values)

    def predict_interval(self, data: Any, level: float = 0.9) -> Floats:
        raise InputError("Only the model that audit returns has prediction intervals.")

    def save(self, path: str | os.PathLike[str], with_rows: bool = False) -> None:
        raise InputError("honestfit saves only its own models. Yours is result.model.estimator.")


@dataclass(frozen=True, eq=False)
class _Model:
    """It predicts from the user's own table, so that the pipeline sees what it expects."""

    estimator: Any
    table: Any
    test_table: Any

    def predict(self, inputs: Inputs) -> Floats:
        assert isinstance(inputs, Chunk)
        separate = self.test_table is not None and inputs.cell[0] == TEST
        table = self.test_table if separate else self.table
        return _predictions(self.estimator, _safe_indexing(table, inputs.row))


@dataclass(frozen=True, eq=False)
class _Learner:
    estimator: Any
    table: Any
    test_table: Any
    weights_keyword: str | None

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        def targets(chunk: Chunk) -> list[tuple[Ints, Ints, Floats, Floats]]:
            return [(chunk.row, chunk.cell, chunk.y, chunk.w)]

        parts = rows.reduce(targets, list.__add__, "Reading targets")
        row, cell, y, w = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))

        def fit_fold(fold: Fold) -> Fit:
            train = np.isin(cell, fold.train)
            weights = {self.weights_keyword: w[train]} if self.weights_keyword else {}
            fitted = clone(self.estimator)
            fitted.fit(_safe_indexing(self.table, row[train]), y[train], **weights)
            return Fit(_Model(fitted, self.table, self.test_table))

        # One at a time: the estimator may not be safe on threads, or may use its own.
        return map_list(fit_fold, folds, "Refitting your estimator", parallel=False)


def _check_input(estimator: Any, data: Any, save: Any, test: Any) -> None:
    usable = all(hasattr(estimator, name) for name in ("fit", "predict", "get_params"))
    if not usable or isinstance(estimator, type):
        raise InputError("Give a scikit-learn regressor first: audit_estimator(Ridge(), X, y).")
    if hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator):
        raise InputError(f"{type(estimator).__name__} is a classifier. R² needs a regressor.")
    for table in (data, test):
        if isinstance(table, str | os.PathLike) or hasattr(table, "npartitions"):
            raise InputError("An estimator needs its table in memory. Pass a frame or an array.")
    if save is not None:
        raise InputError("honestfit saves only its own models. Leave out save=.")


def audit_user_estimator(estimator: Any, data: Any, y: Any, options: AuditOptions) -> AuditResult:
    """Audit the table as usual, but give the headline to the user's estimator."""
    if options.use is not None or options.predict is not None:
        raise InputError("audit_estimator returns your estimator. Leave out use= and predict=.")
    _check_input(estimator, data, options.save, options.test)
    job = open_job(data, y, options)
    offered = {column.name for column in job.offered}
    hidden = frozenset(column.name for column in job.source.columns) - offered
    # An id would leak the file's order, but a pipeline that names the column needs it.
    named = repr(list(estimator.get_params().values()))
    hidden |= {name for name in job.prepared.identifiers if repr(name) not in named}
    table, test = _without(data, hidden), job.options.test
    if test is not None:
        test = _without(test[0] if isinstance(test, tuple) else test, hidden, _names(table))
    keyword = _weights_keyword(estimator) if job.roles.weights else None
    learner = _Learner(estimator, table, test, keyword)
    name = type(estimator).__name__

    def returned(final: Fit) -> Refitted:
        assert isinstance(final.model, _Model)
        return Refitted(final.model.estimator, hidden, _names(table), job.roles.target)

    return run_audit(
        job, options, (CandidateSpec(name, "estimator", f"your {name}", None, learner), returned)
    )


def _weights_keyword(estimator: Any) -> str:
    if steps := getattr(estimator, "steps", None):
        return f"{steps[-1][0]}__{_weights_keyword(steps[-1][1])}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    for wrapped in ("estimator", "regressor"):  # searches and transformers pass keywords on
        if (inner := getattr(estimator, wrapped, None)) is not None:
            return _weights_keyword(inner)
    raise InputError(f"{type(estimator).__name__} cannot be fitted with weights. Leave them out.")


def _names(table: Any) -> list[Any]:
    return [] if isinstance(table, np.ndarray) else narwhals.from_native(table).columns


def _without(table: Any, hidden: frozenset[str], order: Sequence[Any] = ()) -> Any:
    """The table without its hidden columns, and in `order` if it has those columns."""
    if isinstance(table, np.ndarray | list):
        table = np.asarray(table)
        kept = [j for j in range(table.shape[1]) if f"x{j}" not in hidden]
        return table if len(kept) == table.shape[1] else table[:, kept]
    if isinstance(table, dict):
        table = pl.DataFrame(table)
    frame = narwhals.from_native(table)
    frame = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
    if not order or not set(order) <= set(frame.columns):
        order = [name for name in frame.columns if str(name).strip() not in hidden]
    return frame[:, [frame.columns.index(name) for name in order]].to_native()


def _predictions(estimator: Any, table: Any) -> Floats:
    values = np.asarray(estimator.predict(table), dtype=np.float64).ravel()
    if len(values) != len(table) or not np.isfinite(values).all():
        raise InputError(
            f"{type(estimator).__name__} must predict one finite number for every row."
        )
    return values
