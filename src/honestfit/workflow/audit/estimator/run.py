"""Checking and opening the user's estimator and table, and auditing them."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from honestfit.errors import InputError
from honestfit.features.rows import Rows
from honestfit.models.base import Fit
from honestfit.options.commands import AuditOptions
from honestfit.phrases import listed
from honestfit.results.audit import AuditResult
from honestfit.results.findings import Finding
from honestfit.workflow.audit.candidates import CandidateSpec
from honestfit.workflow.audit.estimator import table as user_table
from honestfit.workflow.audit.estimator.learner import (
    EstimatorFit,
    EstimatorLearner,
    count_target_values,
)
from honestfit.workflow.audit.estimator.metadata import check_takes_weights, needs_groups
from honestfit.workflow.audit.estimator.mixing import visible_names
from honestfit.workflow.audit.estimator.model import EstimatorModel
from honestfit.workflow.audit.run import run_audit
from honestfit.workflow.job import Job
from honestfit.workflow.opening import open_job


def audit_user_estimator(estimator: Any, data: Any, y: Any, options: AuditOptions) -> AuditResult:
    """Audit the table as usual, but give the headline to the user's estimator."""
    _check_input(estimator, data, options)
    job, unreadable = _open(data, y, options)
    whole = user_table.as_table(data)
    hidden = user_table.hidden_positions(estimator, job, unreadable)
    table, test = user_table.without(whole, hidden), options.test
    columns = user_table.TrainingColumns(user_table.column_names(table), table.shape[-1], hidden)
    if test is not None:
        test = columns.select(test[0] if isinstance(test, tuple) else test)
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
    learner = EstimatorLearner(
        estimator, table, test, job.roles.weights is not None, groups, labels
    )

    def returned(final: Fit) -> EstimatorModel:
        assert isinstance(final.model, EstimatorFit)
        return EstimatorModel.of(job, final.model.predictor, table, columns)

    spec = CandidateSpec(name, "estimator", f"your {name}", None, learner)
    result = run_audit(job, options, (spec, returned))
    given = set(visible_names(job, hidden))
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
    """Refuse what is not an estimator, and the options that cannot apply to one."""
    # A stacking ensemble has `predict` on its class, but not on an unfitted instance.
    predicts = hasattr(estimator, "predict") or hasattr(type(estimator), "predict")
    if isinstance(estimator, type) or not (predicts and hasattr(estimator, "fit")):
        raise InputError(
            "Give an estimator with fit and predict first: audit_estimator(Ridge(), X, y)."
        )
    user_table.check_in_memory(data)
    user_table.check_in_memory(options.test)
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
    """Say whether the estimator is a classifier, whether or not it comes from scikit-learn."""
    if hasattr(estimator, "predict_proba"):
        return True
    return hasattr(estimator, "get_metadata_routing") and bool(is_classifier(estimator))


def _check_two_levels(estimator: Any, rows: Rows) -> None:
    if (levels := count_target_values(rows)) > 2:
        raise InputError(
            f"{type(estimator).__name__} is a classifier, but {rows.target.name!r} has {levels:,} "
            "different values. Give a regressor, or a target with two levels."
        )


def _as_given(value: Any, name: str, table: Any, job: Job) -> Any:
    """Return a role's values as the user wrote them, whether they gave an array or a name."""
    if isinstance(value, str | int):
        value = user_table.column(table, [each.name for each in job.source.columns].index(name))
    return np.asarray(value).ravel()
