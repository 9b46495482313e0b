"""The user's own formulas as a result reports them: scores, criteria, coefficients and steps."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from honestfit.arrays import Floats, add_into
from honestfit.data.chunk import Chunk
from honestfit.evaluate.criteria import CRITERIA
from honestfit.evaluate.regressions import SolvedRegression, score_regressions
from honestfit.models.formula.learner import FormulaLearner
from honestfit.models.linear.criteria import adjusted_r2, deviance
from honestfit.results.formulas import FormulaFit, Step
from honestfit.workflow.comparison import Comparison
from honestfit.workflow.formulas.inference import FormulaDetail, coefficient_table
from honestfit.workflow.formulas.slopes import moderations
from honestfit.workflow.formulas.steps import nested_steps
from honestfit.workflow.job import Job
from honestfit.workflow.ladder.detail import Detail
from honestfit.workflow.ladder.rungs import regression_fields


@dataclass(frozen=True)
class FormulaReport:
    """The fields of a result that concern formulas."""

    formulas: tuple[FormulaFit, ...] = ()
    steps: tuple[Step, ...] = ()


def describe_formulas(
    job: Job, learners: dict[str, FormulaLearner], comparison: Comparison, rivals: list[str]
) -> FormulaReport:
    """Describe each formula, and compare it with the others and with `rivals` on shared folds."""
    rows, exact = job.rows, _least_squares_fields(job, learners)
    others = [name for name in dict.fromkeys([*rivals, *learners]) if name in comparison.names]
    fits, details = {}, {}
    for text, learner in learners.items():
        solved = learner.solved(rows)
        predictor = job.fitted_model(text, solved.model)
        detail = details[text] = FormulaDetail(rows, predictor, solved.system.solution, solved)
        fields = exact.get(text) or _likelihood_fields(job, detail, comparison, text)
        fields["detail"] = detail
        differences = (comparison.gain(text, name) for name in others if name != text)
        robust, count = detail.robust, len(detail.coef)
        clustered = robust is not None and robust.kind == "clustered"
        fits[text] = FormulaFit(
            formula=text,
            family=learner.family.name,
            n_coefficients=count,
            p_over_n=count / rows.n,
            coefficients=coefficient_table(detail),
            errors="clustered" if clustered else "HC3",
            clusters=int(robust.degrees) + 1 if robust and clustered else None,
            moderation=moderations(detail),
            loss=comparison.loss(text),
            differences=tuple(filter(None, differences)),
            **vars(comparison.estimate(text)),
            **fields,
        )
    return FormulaReport(tuple(fits.values()), nested_steps(job, fits, details, comparison))


def _least_squares_fields(
    job: Job, learners: dict[str, FormulaLearner]
) -> dict[str, dict[str, Any]]:
    """Score the linear regressions exactly as the rungs are scored, in one pass."""
    rows, prepared = job.rows, job.prepared
    entries = {
        text: SolvedRegression(learner.solved(rows).system.solution, 0.0, learner)
        for text, learner in learners.items()
        if learner.is_least_squares
    }
    if not entries:
        return {}
    scored = score_regressions(rows, list(entries.values()), prepared.test, prepared.test_rows)[0]
    uncentred_tss = float((rows.y_moments.squares + rows.y_moments.weight * rows.y_mean**2)[0])
    by_text = {}
    for (text, entry), scores in zip(entries.items(), scored, strict=True):
        fields = by_text[text] = regression_fields(job, entry, scores, text, Detail)
        if not entry.solution.has_intercept and uncentred_tss:
            fields["r2_uncentred"] = 1 - fields["train"].rss / uncentred_tss
    return by_text


def _likelihood_fields(
    job: Job, detail: FormulaDetail, comparison: Comparison, text: str
) -> dict[str, Any]:
    """Score a formula with a link or an offset. Its held-out scores come from the folds."""
    held_out, train, test = comparison.scores(text)
    n, rank, model = job.rows.n, detail.solution.rank, detail.solved.model
    fields: dict[str, Any] = {"train": train, "loo": held_out, "test": test, "rank": rank}
    fields["loo_scheme"] = "forward" if job.rows.splits.scheme == "time" else "folds"
    fields["penalty"] = 0.0

    def sums(chunk: Chunk) -> Floats:
        eta = model.terms(chunk) + model.basis.offset(chunk)
        saturated, constant = model.family.saturated(chunk.y, chunk.w)
        own = constant + chunk.w * (chunk.y * eta - model.family.moments(eta)[0])
        return np.array([own.sum(), 2 * (saturated - own).sum(), np.log(chunk.w).sum()])

    log_likelihood, residual_deviance, log_weights = job.rows.reduce(
        sums, add_into, "Scoring formulas"
    )
    if detail.known_scale:
        fields["deviance"] = float(residual_deviance)
        misfit = -2 * float(log_likelihood)
        fields |= {"aic": misfit + 2 * rank, "bic": misfit + math.log(n) * rank}
    elif rank < n and train.rss and train.tss:
        misfit = deviance(train.rss, n, float(log_weights))
        fields |= {"aic": misfit + 2 * (rank + 1), "bic": misfit + math.log(n) * (rank + 1)}
        fields["adj_r2"] = adjusted_r2(train.rss, train.tss, n, rank)
    why = "it is computed only for least squares without an offset"
    fields["reasons"] = {name: why for name in CRITERIA if name not in fields}
    if test is None:
        fields["reasons"]["test"] = "no holdout was asked for"
    return fields
