"""The `ladder` job, and the parts of a result that `audit` shares with it."""

from typing import TYPE_CHECKING, Any

from honestfit.models.base import Learner
from honestfit.models.gaussian import Gaussian
from honestfit.results.findings import Finding
from honestfit.results.ladder import FormulaFit, LadderResult
from honestfit.runtime.threads import blas_for
from honestfit.workflow.findings import in_order, ladder_findings
from honestfit.workflow.job import Job
from honestfit.workflow.repeats import repeat_splits
from honestfit.workflow.rungs import Climb, climb, picks, plan_rungs

if TYPE_CHECKING:
    from honestfit.models.formula import FormulaLearner


def run_ladder(job: Job) -> LadderResult:
    with blas_for(job.rows.n):
        return _ladder(job)


def _ladder(job: Job) -> LadderResult:
    formulas = parse_formulas(job)
    ladder = climb(job, *plan_rungs(job), shrink=False)
    fits: tuple[FormulaFit, ...] = ()
    if formulas:
        from honestfit.workflow.comparison import compare, worth_folds
        from honestfit.workflow.formulas import describe_formulas

        rungs: dict[str, Learner] = {
            f"rung {step.order}": Gaussian(step.order, ladder.rungs[step.order - 1].penalty)
            for step in worth_folds(job.rows, ladder.steps)
        }
        fits = describe_formulas(job, formulas, compare(job, rungs | formulas), list(rungs))
    return LadderResult(**ladder_fields(job, ladder, fits, []))


def parse_formulas(job: Job) -> "dict[str, FormulaLearner]":
    if not job.settings.formula:
        return {}
    from honestfit.workflow.formulas import formula_learners

    return formula_learners(job)


def ladder_fields(
    job: Job, ladder: Climb, formulas: tuple[FormulaFit, ...], more: list[Finding]
) -> dict[str, Any]:
    return {
        "run": job.run(ladder.plan, ladder.left_out),
        "rows": job.row_counts(),
        "predictors": job.rows.encoding.layout.names,
        "columns": job.column_readings(),
        "ladder": ladder.rungs,
        "picks": picks(ladder.rungs),
        "formulas": formulas,
        "repeats": repeat_splits(job, ladder.steps),
        "findings": in_order([*ladder_findings(job, ladder), *more]),
    }
