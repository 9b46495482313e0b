"""The candidates and the headline, as the result reports them."""

import numpy as np

from honestfit.evaluate.intervals import usual_interval
from honestfit.evaluate.moments import Moments
from honestfit.models.targets.bounds import UNBOUNDED, BoundedModel
from honestfit.results.audit import Candidate, Estimate, PenaltyPath, Recommended
from honestfit.workflow.audit.candidates import CandidateSpec
from honestfit.workflow.audit.selection import Selection
from honestfit.workflow.comparison import Comparison

_MOST_TERMS_SHOWN = 200


def describe_candidate(
    comparison: Comparison, spec: CandidateSpec, winner: CandidateSpec
) -> Candidate:
    name = spec.name
    (cv, train, test), tuning = comparison.scores(name), comparison.fits.final[name].tuning
    path = None
    if tuning.penalties is not None and tuning.errors is not None:
        path = PenaltyPath(tuning.penalties, tuning.errors, tuning.path)
    return Candidate(
        name=name,
        kind=spec.kind,
        label=spec.label,
        order=spec.order,
        cv=cv,
        train=train,
        test=test,
        metric=comparison.held_out.metric_score(comparison.names.index(name)),
        versus_recommended=None if spec is winner else comparison.gain(name, winner.name),
        penalty=tuning.penalty,
        terms=dict(list(tuning.terms.items())[:_MOST_TERMS_SHOWN]),
        order_variances=tuning.order_variances,
        noise_variance=tuning.noise_variance,
        derived=tuning.derived,
        member_weights=tuning.member_weights,
        route=spec.route,
        path=path,
    )


def describe_recommended(
    comparison: Comparison, selection: Selection, candidates: tuple[Candidate, ...]
) -> Recommended:
    winner, shift = selection.spec, selection.optimism
    name = winner.name
    estimate, unshifted = comparison.estimate(name, shift), comparison.estimate(name)
    cv, _, test = comparison.scores(name)
    model = comparison.fits.final[name].model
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
        bounds=(model.low, model.high) if isinstance(model, BoundedModel) else UNBOUNDED,
        simpler_tie=next((each.name for each in simpler if _as_good(each)), None),
        asked_for=selection.asked_for,
        better_with_rows=selection.better_with_rows,
        reasons=reasons,
    )


def _as_good(candidate: Candidate) -> bool:
    """Say whether a candidate is as good. A wide interval alone is no reason to prefer it."""
    versus = candidate.versus_recommended
    return versus is not None and versus.outcome == "as good"


def _usual(comparison: Comparison, name: str) -> Estimate:
    rows = comparison.held_out.rows()
    errors = comparison.held_out.residuals(comparison.names.index(name))
    tested = (rows.in_cells(fold.test) for fold in comparison.fits.folds)
    scores = [
        Moments.of(rows.y[t], rows.w[t], errors[None, t]).scores(0) for t in tested if np.any(t)
    ]
    return usual_interval([each.r2 for each in scores if each.r2 is not None])
