"""The `ladder` job, and the parts of a result that `audit` shares with it."""

from typing import Any

from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.findings import in_order, ladder_findings
from honestfit.models.base import Learner
from honestfit.models.linear.ridge import Ridge
from honestfit.results.findings import Finding
from honestfit.results.ladder import LadderResult
from honestfit.runtime.threads import blas_for
from honestfit.workflow.comparison import compare, worth_folds
from honestfit.workflow.description import column_readings, describe_run, row_counts
from honestfit.workflow.formulas.fits import FormulaReport, describe_formulas
from honestfit.workflow.formulas.learners import formula_learners
from honestfit.workflow.job import Job
from honestfit.workflow.ladder.repeats import repeat_splits
from honestfit.workflow.ladder.rungs import fit_ladder, picks, plan_rungs


def run_ladder(job: Job) -> LadderResult:
    """Fit and score the rungs, and any formulas beside them."""
    with blas_for(job.rows.n):
        return _ladder(job)


def _ladder(job: Job) -> LadderResult:
    formulas = formula_learners(job)
    ladder = fit_ladder(job, *plan_rungs(job), shrink=False)
    fits = FormulaReport()
    if formulas:
        rungs: dict[str, Learner] = {
            f"rung {step.order}": Ridge(step.order, ladder.rungs[step.order - 1].penalty)
            for step in worth_folds(job.rows, ladder)
        }
        fits = describe_formulas(job, formulas, compare(job, rungs | formulas), list(rungs))
    return LadderResult(**ladder_fields(job, ladder, fits, []))


def ladder_fields(
    job: Job, ladder: LadderFit, report: FormulaReport, more: list[Finding]
) -> dict[str, Any]:
    """Return the fields of a `LadderResult`, with `more` findings added to the ladder's own."""
    return {
        "run": describe_run(job, ladder.plan, ladder.left_out),
        "rows": row_counts(job),
        "predictors": job.rows.encoding.layout.predictor_names,
        "columns": column_readings(job),
        "ladder": ladder.rungs,
        "picks": picks(ladder.rungs),
        "formulas": report.formulas,
        "steps": report.steps,
        "repeats": repeat_splits(job, ladder.steps),
        "findings": in_order([*ladder_findings(job.prepared, ladder), *more]),
    }
