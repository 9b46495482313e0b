"""The `audit` job: the ladder, the shrunk models on the same folds, and the verdict."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.data.metric import METRICS, Metric
from honestfit.errors import InputError
from honestfit.explain.explanation import explain
from honestfit.features.rows import Rows
from honestfit.findings import verdict_findings
from honestfit.models.background import synthetic_background
from honestfit.models.base import Fit
from honestfit.models.fitted import FittedModel
from honestfit.models.prediction_intervals import calibrate_intervals
from honestfit.models.targets.bounds import bounded_target
from honestfit.options.commands import AuditOptions
from honestfit.options.prediction import PredictionOptions
from honestfit.options.reading import DEFAULT_MEMORY, ReadOptions
from honestfit.phrases import listed
from honestfit.results.audit import (
    AuditResult,
    Predicts,
)
from honestfit.results.findings import Finding
from honestfit.runtime import progress
from honestfit.runtime.threads import blas_for
from honestfit.workflow.audit.candidates import CandidateSpec
from honestfit.workflow.audit.estimator.explanation import UserModel, explain_user_estimator
from honestfit.workflow.audit.fitted_candidates import FittedCandidates, fit_candidates
from honestfit.workflow.audit.more_rows import more_rows
from honestfit.workflow.audit.other_rows import new_groups, settle_relatives
from honestfit.workflow.audit.out_of_fold import OutOfFold
from honestfit.workflow.audit.targets import held_out_calibration, with_target_measures
from honestfit.workflow.audit.verdict import describe_candidate, describe_recommended
from honestfit.workflow.comparison import Comparison
from honestfit.workflow.formulas.fits import FormulaReport, describe_formulas
from honestfit.workflow.job import Job
from honestfit.workflow.ladder.run import ladder_fields
from honestfit.workflow.predict import NewRows, write_predictions
from honestfit.workflow.target import check_domain

# A model of the user's own, which gets the verdict instead of ours, and how to hand it back.
UserEstimator = tuple[CandidateSpec, Callable[[Fit], UserModel]]


def run_audit(
    job: Job, options: AuditOptions, user_estimator: UserEstimator | None = None
) -> AuditResult:
    """Compare the candidates on shared folds, choose one, and describe it."""
    with blas_for(job.rows.n):
        return _audit(job, options, user_estimator)


def _audit(job: Job, options: AuditOptions, user_estimator: UserEstimator | None) -> AuditResult:
    metric = METRICS[options.metric]
    _check_target(job.rows, metric)
    new_rows = _open_new_rows(job, options)
    users_own = user_estimator[0] if user_estimator else None
    fitted = fit_candidates(job, options, users_own)
    fitted, r2_if_independent = settle_relatives(fitted, options, users_own)
    job, comparison, winner = fitted.job, fitted.comparison, fitted.selection.spec
    candidates = tuple(describe_candidate(comparison, each, winner) for each in fitted.specs)
    recommended = describe_recommended(comparison, fitted.selection, candidates)
    recommended = replace(
        with_target_measures(recommended, comparison, fitted.selection),
        r2_if_independent=r2_if_independent,
        new_groups=new_groups(fitted, options),
    )
    place = comparison.names.index(winner.name)
    held_out, residuals = comparison.held_out.rows(), comparison.held_out.residuals(place)
    findings = verdict_findings(recommended, candidates, held_out, residuals)
    left_out = [*fitted.ladder.left_out, *_short_of_memory(comparison)]
    if user_estimator:
        theirs = user_estimator[1](comparison.fits.final[winner.name])
        model: Predicts = theirs
        explanation, unexplained = explain_user_estimator(
            job, comparison.fits, winner.name, held_out, theirs.hidden, metric
        )
        left_out += unexplained
    else:
        model = _returned_model(fitted, held_out, residuals)
        explanation = explain(job.rows, comparison.fits, winner.name, held_out, metric)
        if new_rows is not None:
            findings += _predict_new_rows(model, new_rows, options)
    ladder = replace(fitted.ladder, left_out=left_out)
    out_of_fold = OutOfFold(job, comparison, winner.name)
    result = AuditResult(
        **ladder_fields(job, ladder, _formula_report(fitted), findings),
        candidates=candidates,
        recommended=recommended,
        metric=options.metric,
        folds=len(job.rows.folds),
        **vars(explanation),
        more_rows=more_rows(comparison, winner, ladder.rungs),
        points=comparison.held_out.points(place),
        calibration=held_out_calibration(comparison, recommended),
        model=model,
        out_of_fold=out_of_fold.on_demand(),
    )
    if options.oof:
        out_of_fold.write(options.oof)
    if options.save:
        model.save(options.save, with_rows=options.with_rows)
    return result


def _returned_model(fitted: FittedCandidates, held_out: Chunk, residuals: Floats) -> FittedModel:
    """Add to the winner's fit on all rows what it needs for intervals, bounds and explanations."""
    job, name = fitted.job, fitted.selection.spec.name
    model = job.fitted_model(name, fitted.comparison.fits.final[name].model)
    return replace(
        model,
        intervals=calibrate_intervals(job.rows, held_out, residuals),
        target=bounded_target(job.rows, model.target),
        background=synthetic_background(job.rows.sample, job.options.seed),
    )


def _formula_report(fitted: FittedCandidates) -> FormulaReport:
    """Describe the user's formulas, and compare them with the rungs and the returned model."""
    if not fitted.formulas:
        return FormulaReport()
    winner = fitted.selection.spec
    rivals = [spec.name for spec in fitted.specs if spec.kind == "rung" or spec is winner]
    return describe_formulas(fitted.job, fitted.formulas, fitted.comparison, rivals)


def _predict_new_rows(
    model: FittedModel, new_rows: NewRows, options: AuditOptions
) -> list[Finding]:
    """Write the predictions that --predict asks for, and return the findings on those rows."""
    notes, findings = write_predictions(model, new_rows, PredictionOptions.taken_from(options))
    for note in notes:
        progress.announce(note)
    return list(findings)


def _check_target(rows: Rows, metric: Metric) -> None:
    if not rows.y_sd:
        raise InputError(
            f"{rows.target.name!r} has the same value in every training row, so there is nothing "
            "to predict. Choose another --target."
        )
    if rows.target.levels and not metric.is_squared_error:
        raise InputError(
            f"{rows.target.name!r} has two levels, and --metric {metric.name} does not reward true "
            "probabilities. Leave it out."
        )
    check_domain(rows, metric)


def _open_new_rows(job: Job, options: AuditOptions) -> NewRows | None:
    """Open the table of --predict before fitting, so that a fault in it costs no time."""
    if options.predict is None:
        return None
    reading = ReadOptions.taken_from(options)
    return NewRows.open(job.preprocessor, options.predict, reading, options.id)


def _short_of_memory(comparison: Comparison) -> Iterator[str]:
    """Yield a line for each candidate that more memory would have let do more."""
    for name, fit in comparison.fits.final.items():
        if fit.tuning.left_out:
            omitted = listed(fit.tuning.left_out)
            yield f"No room in the {name} for {omitted}. Raise --memory, or drop columns."
        elif fit.tuning.memory_limited and comparison.rows.memory < DEFAULT_MEMORY:
            yield f"Some of the {name}'s terms, for lack of room. Raise --memory."
