"""Choosing the candidate that an audit returns."""

from dataclasses import dataclass, replace

import numpy as np

from honestfit.errors import InputError
from honestfit.evaluate.choice import choose, optimism
from honestfit.models.base import SavableModel
from honestfit.options.commands import AuditOptions
from honestfit.workflow.audit.candidates import CandidateSpec
from honestfit.workflow.comparison import Comparison

_STEADY_PENALTY = 10


@dataclass(frozen=True, eq=False)
class Selection:
    spec: CandidateSpec
    optimism: float = 0.0  # of having chosen it, on the scale of log(RSS/TSS)
    asked_for: bool = False
    better_with_rows: str | None = None  # what would be returned if a file could hold rows


def select(
    comparison: Comparison,
    specs: list[CandidateSpec],
    asked: CandidateSpec | None,
    options: AuditOptions,
) -> Selection:
    """Return the candidate that was asked for, or else the best one that may be returned."""
    if asked is not None:
        _check_usable(comparison, asked, options)
        return Selection(asked, asked_for=True)
    eligible = [spec for spec in specs if spec.may_be_chosen and _is_steady(comparison, spec)]
    best = _choose(comparison, eligible, options.seed)
    if options.may_keep_rows or not _needs_rows(comparison, best.spec):
        return best
    row_free = [spec for spec in eligible if not _needs_rows(comparison, spec)]
    return replace(_choose(comparison, row_free, options.seed), better_with_rows=best.spec.name)


def _check_usable(comparison: Comparison, spec: CandidateSpec, options: AuditOptions) -> None:
    if why := comparison.fits.failed.get(spec.name):
        raise InputError(f"{spec.name} could not be fitted. {why}")
    if not options.may_keep_rows and _needs_rows(comparison, spec):
        raise InputError(
            f"{spec.name} needs the training rows, so its file would hold them. Add --with-rows to "
            "save it all the same, or leave out --use for the best model that needs none."
        )


def _needs_rows(comparison: Comparison, spec: CandidateSpec) -> bool:
    model = comparison.fits.final[spec.name].model
    return isinstance(model, SavableModel) and model.contains_rows


def _is_steady(comparison: Comparison, spec: CandidateSpec) -> bool:
    """Say whether the folds describe the final fit.

    On few rows, the penalty of ridge or the lasso can jump to a nearly unshrunk fit, about which
    its folds say nothing.
    """
    if spec.kind not in ("ridge", "lasso"):
        return True
    in_folds = [fit.tuning.penalty or 0.0 for fit in comparison.fits.fits[spec.name]]
    final = comparison.fits.final[spec.name].tuning.penalty or 0.0
    return bool(final * _STEADY_PENALTY >= np.median(in_folds))


def _choose(comparison: Comparison, eligible: list[CandidateSpec], seed: int) -> Selection:
    places = [comparison.names.index(spec.name) for spec in eligible]
    losses = comparison.held_out.losses[places]
    squared_errors = comparison.held_out.record.losses[places]
    default = [spec.is_default for spec in eligible].index(True)
    floor = 1e-20 * float(losses[0].mean())
    plain = sum(spec.order in (0, 1) for spec in eligible[:default])
    return Selection(
        eligible[choose(losses, default, floor, plain)],
        optimism(losses, squared_errors, default, floor, seed, plain),
    )
