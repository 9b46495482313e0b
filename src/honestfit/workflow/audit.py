"""The `audit` job: the ladder, the shrunk models on the same folds, and the verdict."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from honestfit.errors import InputError
from honestfit.evaluate.choice import choose, optimism
from honestfit.evaluate.intervals import usual_interval
from honestfit.evaluate.moments import Moments
from honestfit.evaluate.reliance import Explanation, explain
from honestfit.models.base import Fit, Learner
from honestfit.models.noise import Noise
from honestfit.phrases import listed
from honestfit.results.audit import (
    AuditResult,
    Candidate,
    Estimate,
    PenaltyPath,
    Predicts,
    Recommended,
)
from honestfit.results.ladder import FormulaFit
from honestfit.runtime.threads import blas_for
from honestfit.tables.options import DEFAULT_MEMORY
from honestfit.workflow.candidates import Entrant, entrants
from honestfit.workflow.comparison import Comparison, compare
from honestfit.workflow.findings import unnamed_subjects, verdict_findings
from honestfit.workflow.job import Job
from honestfit.workflow.ladder import ladder_fields, parse_formulas
from honestfit.workflow.more_rows import more_rows
from honestfit.workflow.predict import write_out_of_fold
from honestfit.workflow.rungs import climb, plan_rungs

_MOST_TERMS_SHOWN = 200
_STEADY_PENALTY = 10
# A model of the user's own, which gets the verdict instead of ours, and how to hand it back.
Guest = tuple[Entrant, Callable[[Fit], Predicts]]


def run_audit(job: Job, guest: Guest | None = None) -> AuditResult:
    with blas_for(job.rows.n):
        return _audit(job, guest)


def _audit(job: Job, guest: Guest | None) -> AuditResult:
    rows, settings = job.rows, job.settings
    if not rows.y_sd:
        raise InputError(
            f"{job.roles.target!r} has the same value in every training row, so there is nothing "
            "to predict. Choose another --target."
        )
    formulas = parse_formulas(job)
    ladder = climb(job, *plan_rungs(job), shrink=True)
    field, plan, left_out = entrants(job, ladder)
    field += [guest[0]] if guest else []
    learners: dict[str, Learner] = {entrant.name: entrant.learner for entrant in field}
    comparison = compare(job, learners | formulas)
    left_out += [f"{name.capitalize()}: {why}" for name, why in comparison.fits.failed.items()]
    if omitted := comparison.fits.final["prior"].tuning.left_out:
        left_out.append(
            f"The prior has no room for {listed(omitted)}. Raise --memory, or drop columns."
        )
    elif comparison.fits.final["prior"].tuning.cramped and rows.memory < DEFAULT_MEMORY:
        left_out.append("Some of the prior's terms, for lack of room. Raise --memory.")
    field = [entrant for entrant in field if entrant.name in comparison.names]
    winner, shift = (guest[0], 0.0) if guest else _choose(comparison, field, settings.seed)
    place = comparison.names.index(winner.name)
    held_out, residuals = comparison.held_out.rows(), comparison.held_out.errors(place)
    candidates = tuple(_candidate(comparison, each, winner, settings.metric) for each in field)
    recommended = _recommended(comparison, winner, shift, candidates)
    final = comparison.fits.final[winner.name]
    if guest:
        explanation, model = Explanation(), guest[1](final)
    else:
        noise = Noise.calibrate(rows.encoding, held_out, residuals)
        model = replace(job.predictor(winner.name, final.model), noise=noise)
        explanation = explain(rows, comparison.fits, winner.name, held_out)
    fits: tuple[FormulaFit, ...] = ()
    if formulas:
        from honestfit.workflow.formulas import describe_formulas

        rivals = [entrant.name for entrant in field if entrant.kind == "rung" or entrant is winner]
        fits = describe_formulas(job, formulas, comparison, rivals)
    ladder = replace(ladder, plan=ladder.plan + plan, left_out=ladder.left_out + left_out)
    findings = verdict_findings(recommended, candidates, held_out, residuals)
    findings += unnamed_subjects(job, ladder)
    result = AuditResult(
        **ladder_fields(job, ladder, fits, findings),
        candidates=candidates,
        recommended=recommended,
        metric=settings.metric,
        folds=len(rows.folds),
        importance=explanation.importance,
        pairs=explanation.pairs,
        more_rows=more_rows(comparison, winner, ladder.rungs),
        effects=explanation.effects,
        pair_effects=explanation.pair_effects,
        points=comparison.held_out.points(place),
        model=model,
    )
    if settings.oof:
        write_out_of_fold(job, comparison.fits, winner.name, settings.oof)
    if settings.save:
        model.save(settings.save)
    return result


def _may_be_returned(comparison: Comparison, entrant: Entrant) -> bool:
    """On few rows, tuning can jump to a nearly unshrunk fit, which its folds say nothing about."""
    if entrant.kind not in ("ridge", "lasso"):
        return entrant.kind != "trees"
    in_folds = [fit.tuning.penalty or 0.0 for fit in comparison.fits.fits[entrant.name]]
    final = comparison.fits.final[entrant.name].tuning.penalty or 0.0
    return bool(final * _STEADY_PENALTY >= np.median(in_folds))


def _choose(comparison: Comparison, field: list[Entrant], seed: int) -> tuple[Entrant, float]:
    """The winner, and the optimism of having chosen it."""
    eligible = [entrant for entrant in field if _may_be_returned(comparison, entrant)]
    places = [comparison.names.index(entrant.name) for entrant in eligible]
    record = comparison.held_out.record
    losses = (comparison.held_out.metric or record).losses[places]
    default = [entrant.kind for entrant in eligible].index("prior")
    floor = 1e-20 * float(losses[0].mean())
    shift = optimism(losses, record.losses[places], default, floor, seed)
    return eligible[choose(losses, default, floor)], shift


def _candidate(comparison: Comparison, entrant: Entrant, winner: Entrant, metric: str) -> Candidate:
    name = entrant.name
    (cv, train, test), tuning = comparison.scores(name), comparison.fits.final[name].tuning
    value = cv.r2 if metric == "r2" else cv.rmse
    if record := comparison.held_out.metric:
        losses = record.moments.scores(comparison.names.index(name))
        value = losses.mse if metric == "mae" else losses.rmse
    path = None
    if tuning.penalties is not None and tuning.errors is not None:
        path = PenaltyPath(tuning.penalties, tuning.errors, tuning.path)
    return Candidate(
        name=name,
        kind=entrant.kind,
        label=entrant.label,
        order=entrant.order,
        cv=cv,
        train=train,
        test=test,
        metric=value,
        versus_recommended=None if entrant is winner else comparison.difference(name, winner.name),
        penalty=tuning.penalty,
        terms=dict(list(tuning.terms.items())[:_MOST_TERMS_SHOWN]),
        order_variances=tuning.order_variances,
        noise_variance=tuning.noise_variance,
        path=path,
    )


def _recommended(
    comparison: Comparison, winner: Entrant, shift: float, candidates: tuple[Candidate, ...]
) -> Recommended:
    name = winner.name
    estimate, unshifted = comparison.estimate(name, shift), comparison.estimate(name)
    cv, _, test = comparison.scores(name)
    simpler = candidates[: [candidate.name for candidate in candidates].index(name)]
    reasons = {} if test else {"test": "no holdout was asked for"}
    if estimate.r2 is None:
        reasons |= dict.fromkeys(("r2", "r2_low", "r2_high"), "the scored rows all have one value")
    return Recommended(
        name=name,
        label=winner.label,
        r2=estimate.r2,
        r2_low=estimate.r2_low,
        r2_high=estimate.r2_high,
        test=test,
        scale=cv.scale,
        original=comparison.estimate(name, shift, original=True) if cv.original else None,
        optimism=(unshifted.r2 or 0.0) - (estimate.r2 or 0.0),
        usual=_usual(comparison, name),
        simpler_tie=next((each.name for each in simpler if _as_good(each)), None),
        reasons=reasons,
    )


def _as_good(candidate: Candidate) -> bool:
    """A tie that comes only from a wide interval is no reason to prefer a much lower score."""
    versus = candidate.versus_recommended
    return versus is not None and versus.tie and versus.difference > -0.05


def _usual(comparison: Comparison, name: str) -> Estimate:
    rows, errors = (
        comparison.held_out.rows(),
        comparison.held_out.errors(comparison.names.index(name)),
    )
    tested = (rows.in_cells(fold.test) for fold in comparison.fits.folds)
    scores = [
        Moments.of(rows.y[t], rows.w[t], errors[None, t]).scores(0) for t in tested if np.any(t)
    ]
    return usual_interval([each.r2 for each in scores if each.r2 is not None])
