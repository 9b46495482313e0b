"""Choosing the candidate that an audit returns."""

import numpy as np

from honestfit.evaluate.choice import choose, optimism
from honestfit.workflow.audit.candidates import CandidateSpec
from honestfit.workflow.comparison import Comparison

_STEADY_PENALTY = 10


def _may_be_returned(comparison: Comparison, spec: CandidateSpec) -> bool:
    """Say whether a candidate is eligible.

    On few rows, the penalty of ridge or the lasso can jump to a nearly unshrunk fit, about which
    its folds say nothing.
    """
    if spec.kind not in ("ridge", "lasso"):
        return spec.returnable
    in_folds = [fit.tuning.penalty or 0.0 for fit in comparison.fits.fits[spec.name]]
    final = comparison.fits.final[spec.name].tuning.penalty or 0.0
    return bool(final * _STEADY_PENALTY >= np.median(in_folds))


def choose_candidate(
    comparison: Comparison, specs: list[CandidateSpec], seed: int
) -> tuple[CandidateSpec, float]:
    """Return the winner, and the optimism of having chosen it."""
    eligible = [spec for spec in specs if _may_be_returned(comparison, spec)]
    places = [comparison.names.index(spec.name) for spec in eligible]
    record = comparison.held_out.record
    losses = comparison.held_out.losses[places]
    default = [spec.is_default for spec in eligible].index(True)
    floor = 1e-20 * float(losses[0].mean())
    shift = optimism(losses, record.losses[places], default, floor, seed)
    return eligible[choose(losses, default, floor)], shift
