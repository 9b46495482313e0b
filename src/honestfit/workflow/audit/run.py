"""The `audit` job: the ladder, the shrunk models on the same folds, and the verdict."""

from collections.abc import Callable
from dataclasses import replace

from honestfit.data.metric import METRICS, Metric
from honestfit.errors import InputError
from honestfit.explain.explanation import explain
from honestfit.features.rows import Rows
from honestfit.findings import verdict_findings
from honestfit.models.background import synthetic_background
from honestfit.models.base import Fit, Tuning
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
from honestfit.runtime import progress
from honestfit.runtime.threads import blas_for
from honestfit.workflow.audit.candidates import (
    CandidateSpec,
)
from honestfit.workflow.audit.fitted_candidates import fit_candidates
from honestfit.workflow.audit.more_rows import more_rows
from honestfit.workflow.audit.other_rows import new_groups, settle_relatives
from honestfit.workflow.audit.out_of_fold import OutOfFold
from honestfit.workflow.audit.targets import held_out_calibration, with_target_measures
from honestfit.workflow.audit.user_explanation import UserModel, explain_user_estimator
from honestfit.workflow.audit.verdict import describe_candidate, describe_recommended
from honestfit.workflow.formulas.fits import FormulaReport, describe_formulas
from honestfit.workflow.job import Job
from honestfit.workflow.ladder.run import ladder_fields
from honestfit.workflow.predict import NewRows, write_predictions

# A model of the user's own, which gets the verdict instead of ours, and how to hand it back.
UserEstimator = tuple[CandidateSpec, Callable[[Fit], UserModel]]


def run_audit(
    job: Job, options: AuditOptions, user_estimator: UserEstimator | None = None
) -> AuditResult:
    """Compare the candidates on shared folds, choose one, and describe it."""
    with blas_for(job.rows.n):
        return _audit(job, options, user_estimator)


def _audit(job: Job, options: AuditOptions, user_estimator: UserEstimator | None) -> AuditResult:
    _check_target(job.rows, METRICS[options.metric])
    new_rows = _open_new_rows(job, options)
    users_own = user_estimator[0] if user_estimator else None
    fitted = fit_candidates(job, options, users_own)
    fitted, r2_if_independent = settle_relatives(fitted, options, users_own)
    job, ladder, formulas, specs = fitted.job, fitted.ladder, fitted.formulas, fitted.specs
    rows, comparison, selection = job.rows, fitted.comparison, fitted.selection
    for name, fit in comparison.fits.final.items():
        ladder.left_out.extend(_short_of_memory(name, fit.tuning, rows.memory))
    winner = selection.spec
    place = comparison.names.index(winner.name)
    held_out, residuals = comparison.held_out.rows(), comparison.held_out.residuals(place)
    candidates = tuple(describe_candidate(comparison, each, winner) for each in specs)
    recommended = replace(
        with_target_measures(
            describe_recommended(comparison, selection, candidates), comparison, selection
        ),
        r2_if_independent=r2_if_independent,
        new_groups=new_groups(fitted, options),
    )
    final = comparison.fits.final[winner.name]
    if user_estimator:
        theirs = user_estimator[1](final)
        model: Predicts = theirs
        explanation, unexplained = explain_user_estimator(
            job, comparison.fits, winner.name, held_out, theirs.hidden
        )
        ladder.left_out.extend(unexplained)
    else:
        intervals = calibrate_intervals(rows, held_out, residuals)
        model = replace(job.fitted_model(winner.name, final.model), intervals=intervals)
        model = replace(model, target=bounded_target(rows, model.target))
        model = replace(model, background=synthetic_background(rows.sample, options.seed))
        explanation = explain(rows, comparison.fits, winner.name, held_out)
    fits = FormulaReport()
    if formulas:
        rivals = [spec.name for spec in specs if spec.kind == "rung" or spec is winner]
        fits = describe_formulas(job, formulas, comparison, rivals)
    findings = verdict_findings(recommended, candidates, held_out, residuals)
    if new_rows is not None:
        assert isinstance(model, FittedModel)
        notes, unfamiliar = write_predictions(
            model, new_rows, PredictionOptions.taken_from(options)
        )
        findings += unfamiliar
        for note in notes:
            progress.announce(note)
    out_of_fold = OutOfFold(job, comparison, winner.name)
    result = AuditResult(
        **ladder_fields(job, ladder, fits, findings),
        candidates=candidates,
        recommended=recommended,
        metric=options.metric,
        folds=len(rows.folds),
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
    if rows.target.to_units(rows.y_moments.low)[0] < metric.lowest_target:
        raise InputError(
            f"--metric {metric.name} needs {rows.target.name!r} to be {metric.lowest_target:g} or "
            "more. Choose another."
        )


def _open_new_rows(job: Job, options: AuditOptions) -> NewRows | None:
    """Open the table of --predict before fitting, so that a fault in it costs no time."""
    if options.predict is None:
        return None
    reading = ReadOptions.taken_from(options)
    return NewRows.open(job.preprocessor, options.predict, reading, options.id)


def _short_of_memory(name: str, tuning: Tuning, memory: int) -> list[str]:
    if tuning.left_out:
        omitted = listed(tuning.left_out)
        return [f"The {name} has no room for {omitted}. Raise --memory, or drop columns."]
    if tuning.cramped and memory < DEFAULT_MEMORY:
        return [f"Some of the {name}'s terms, for lack of room. Raise --memory."]
    return []
