"""The candidates of an audit, fitted on the same folds, and the one that is returned."""

from dataclasses import dataclass, replace

from honestfit.data.metric import METRICS
from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.models.formula.learner import FormulaLearner
from honestfit.options.commands import AuditOptions
from honestfit.results.audit import Estimate
from honestfit.workflow.audit.candidates import (
    CandidateSpec,
    candidate_specs,
    formula_specs,
    named_spec,
)
from honestfit.workflow.audit.selection import Selection, select
from honestfit.workflow.comparison import Comparison, compare
from honestfit.workflow.formulas.learners import formula_learners
from honestfit.workflow.job import Job
from honestfit.workflow.ladder.rungs import fit_ladder, plan_rungs


@dataclass(frozen=True, eq=False)
class FittedCandidates:
    """Everything that was fitted for one way of splitting the rows."""

    job: Job
    ladder: LadderFit
    formulas: dict[str, FormulaLearner]
    specs: list[CandidateSpec]  # those that could be fitted
    comparison: Comparison
    selection: Selection

    @property
    def headline(self) -> Estimate:
        return self.comparison.estimate(self.selection.spec.name, self.selection.optimism)


def fit_candidates(
    job: Job, options: AuditOptions, users_own: CandidateSpec | None
) -> FittedCandidates:
    """Fit the ladder and every candidate, and select one. `users_own` is selected if given."""
    formulas = formula_learners(job)
    ladder = fit_ladder(job, *plan_rungs(job), shrink=True)
    specs, plan, left_out = candidate_specs(job.rows, options, ladder)
    specs += formula_specs(formulas)
    asked = users_own
    if users_own:
        specs.append(users_own)
    elif options.use is not None:
        asked = named_spec(specs, options.use)
    comparison = compare(job, {spec.name: spec.learner for spec in specs}, METRICS[options.metric])
    left_out += [f"{name.capitalize()}: {why}" for name, why in comparison.fits.failed.items()]
    ladder = replace(ladder, plan=ladder.plan + plan, left_out=ladder.left_out + left_out)
    specs = [spec for spec in specs if spec.name in comparison.names]
    selection = select(comparison, specs, asked, options)
    return FittedCandidates(job, ladder, formulas, specs, comparison, selection)
