"""The user's own regressor or binary classifier, refitted whole on each fold."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import is_classifier
from sklearn.utils import _safe_indexing

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk, Inputs
from honestfit.data.splits.assigners import TEST
from honestfit.data.splits.folds import Fold
from honestfit.data.target import Target
from honestfit.errors import InputError
from honestfit.features.rows import Rows
from honestfit.models.base import Fit
from honestfit.models.scikit_learn import Inspectable
from honestfit.options.commands import AuditOptions
from honestfit.phrases import listed
from honestfit.results.audit import AuditResult
from honestfit.results.findings import Finding
from honestfit.runtime.threads import map_list
from honestfit.workflow.audit import user_table
from honestfit.workflow.audit.candidates import CandidateSpec
from honestfit.workflow.audit.run import run_audit
from honestfit.workflow.audit.user_explanation import background_table, explain_table
from honestfit.workflow.audit.user_metadata import check_takes_weights, fit_copy, needs_groups
from honestfit.workflow.job import Job
from honestfit.workflow.opening import open_job


@dataclass(frozen=True, eq=False)
class _Predictor:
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
class Refitted(Inspectable):
    """The user's estimator, fitted to all the training rows."""

    predictor: _Predictor
    names: list[Any]  # of the columns that it was fitted on, if they had names
    width: int
    hidden: frozenset[int]  # positions of the table's other columns
    target: Target
    background: Any  # made-up rows of the user's table, against which predictions are explained
    contains_rows: bool = True  # nothing is known of what it keeps

    @property
    def estimator(self) -> Any:
        return self.predictor.estimator

    def predict(self, data: Any) -> Floats:
        """Predict in the target's units. A classifier gives the positive level's probability."""
        table = user_table.like_training(data, self.names, self.width, self.hidden)
        return self.target.to_units(self.predictor(table))

    def explain(self, data: Any) -> pl.DataFrame:
        """Split each prediction into `base` and a Shapley value per column, which sum to it."""
        table = user_table.like_training(data, self.names, self.width, self.hidden)
        return explain_table(self.predict, table, self.background)

    def predict_interval(self, data: Any, level: float = 0.9) -> Floats:
        raise InputError("Only the model that audit returns has prediction intervals.")

    def save(self, path: str | os.PathLike[str], with_rows: bool = False) -> None:
        raise InputError("honestfit saves only its own models. Yours is result.model.estimator.")


@dataclass(frozen=True, eq=False)
class _Model:
    """It predicts from the user's own table, so that the pipeline sees what it expects."""

    predictor: _Predictor
    table: Any
    test_table: Any

    def predict(self, inputs: Inputs) -> Floats:
        assert isinstance(inputs, Chunk)
        separate = self.test_table is not None and inputs.cell[0] == TEST
        table = self.test_table if separate else self.table
        return self.predictor(_safe_indexing(table, inputs.row))


@dataclass(frozen=True, eq=False)
class _Learner:
    """Fits a clone of the estimator to each fold's rows of the user's table."""

    estimator: Any
    table: Any
    test_table: Any
    weighted: bool
    groups: Any  # the user's own labels, if they named groups
    labels: Any  # the target as the user wrote it, for a classifier

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        row, cell, unit, y, w = _row_facts(rows)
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
            return Fit(_Model(_Predictor(fitted, values), self.table, self.test_table))

        # One at a time: the estimator may not be safe on threads, or may use its own.
        return map_list(fit_fold, folds, "Refitting your estimator", parallel=False)


def audit_user_estimator(estimator: Any, data: Any, y: Any, options: AuditOptions) -> AuditResult:
    """Audit the table as usual, but give the headline to the user's estimator."""
    _check_input(estimator, data, options)
    job, unreadable = _open(data, y, options)
    whole = user_table.as_table(data)
    hidden = user_table.hidden_positions(estimator, job, unreadable)
    table, test = user_table.without(whole, hidden), options.test
    layout = user_table.column_names(table), table.shape[-1], hidden
    if test is not None:
        test = user_table.like_training(test[0] if isinstance(test, tuple) else test, *layout)
    name, groups, labels = type(estimator).__name__, None, None
    if job.roles.group is not None:
        groups = _as_given(options.group, job.roles.group, whole, job)
    elif job.rows.splits.independent and needs_groups(estimator):
        raise InputError(
            f"Your {name} splits its rows by group. Name the groups with group=, so that the "
            "audit holds them out together too."
        )
    if _classifies(estimator):
        _check_two_levels(estimator, job.rows)
        labels = _as_given(y, job.roles.target.name, whole, job)
    learner = _Learner(estimator, table, test, job.roles.weights is not None, groups, labels)

    def returned(final: Fit) -> Refitted:
        assert isinstance(final.model, _Model)
        background = background_table(job, table, hidden)
        return Refitted(final.model.predictor, *layout, job.roles.target, background)

    spec = CandidateSpec(name, "estimator", f"your {name}", None, learner)
    result = run_audit(job, options, (spec, returned))
    given = {each.name for j, each in enumerate(job.source.columns) if j not in hidden}
    findings = tuple(_for_estimator(finding, name, given) for finding in result.findings)
    return replace(result, findings=findings)


def _for_estimator(finding: Finding, name: str, given: set[str]) -> Finding:
    """Add to a note on removed columns that the user's estimator still gets some of them."""
    still_given = [column for column in finding.columns if column in given]
    if finding.code != "id_column" or finding.severity != "note" or not still_given:
        return finding
    addition = f"Your {name} is still given {listed(still_given)}."
    return replace(finding, message=f"{finding.message} {addition}")


def _check_input(estimator: Any, data: Any, options: AuditOptions) -> None:
    # A stacking ensemble has `predict` on its class, but not on an unfitted instance.
    predicts = hasattr(estimator, "predict") or hasattr(type(estimator), "predict")
    if isinstance(estimator, type) or not (predicts and hasattr(estimator, "fit")):
        raise InputError(
            "Give an estimator with fit and predict first: audit_estimator(Ridge(), X, y)."
        )
    for table in (data, options.test):
        if isinstance(table, str | os.PathLike) or hasattr(table, "npartitions"):
            raise InputError("An estimator needs its table in memory. Pass a frame or an array.")
    if options.save is not None:
        raise InputError("honestfit saves only its own models. Leave out save=.")
    if options.use is not None or options.predict is not None:
        raise InputError("audit_estimator returns your estimator. Leave out use= and predict=.")
    if options.weights is not None:
        check_takes_weights(estimator)


def _open(data: Any, y: Any, options: AuditOptions) -> tuple[Job, list[str]]:
    """Open the table for our own models, and name the columns that only the estimator can read."""
    try:
        return open_job(data, y, options, text_suffices=True), []
    except InputError:
        unreadable = user_table.unreadable_names(data, y, options)
        if not unreadable:
            raise
    options = replace(options, drop=(*options.drop, *unreadable))
    return open_job(data, y, options, text_suffices=True), unreadable


def _classifies(estimator: Any) -> bool:
    if hasattr(estimator, "predict_proba"):
        return True
    return hasattr(estimator, "get_metadata_routing") and bool(is_classifier(estimator))


def _check_two_levels(estimator: Any, rows: Rows) -> None:
    *_, y, _ = _row_facts(rows)
    if (levels := len(np.unique(y))) > 2:
        raise InputError(
            f"{type(estimator).__name__} is a classifier, but {rows.target.name!r} has {levels:,} "
            "different values. Give a regressor, or a target with two levels."
        )


def _class_values(classifier: Any, labels: Any, y: Floats) -> Floats:
    """Return the number that stands for each column of `predict_proba`."""
    if not hasattr(classifier, "predict_proba"):
        raise InputError(
            f"{type(classifier).__name__} gives no probabilities, which R² needs. Wrap it in "
            "sklearn.calibration.CalibratedClassifierCV."
        )
    classes = getattr(classifier, "classes_", np.unique(labels))
    return np.array([y[np.argmax(labels == label)] for label in classes])


def _as_given(value: Any, name: str, table: Any, job: Job) -> Any:
    """Return a role's values as the user wrote them, whether they gave an array or a name."""
    if isinstance(value, str | int):
        value = user_table.column(table, [each.name for each in job.source.columns].index(name))
    return np.asarray(value).ravel()


def _row_facts(rows: Rows) -> list[Any]:
    """Return each training row's position in the table, its cell, unit, target and weight."""

    def facts(chunk: Chunk) -> list[tuple[Ints, Ints, Ints, Floats, Floats]]:
        return [(chunk.row, chunk.cell, chunk.unit, chunk.y, chunk.w)]

    chunks = rows.reduce(facts, list.__add__, "Reading targets")
    return [np.concatenate(arrays) for arrays in zip(*chunks, strict=True)]
