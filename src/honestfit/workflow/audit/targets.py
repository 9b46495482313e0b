"""What a verdict says because of the kind of target, or of the loss that was asked for."""

import math
from dataclasses import replace

from honestfit.evaluate.calibration import auc, calibration_curve, calibration_line
from honestfit.results.audit import Recommended
from honestfit.results.scores import CalibrationCurve
from honestfit.workflow.audit.selection import Selection
from honestfit.workflow.comparison import Comparison


def with_target_measures(
    best: Recommended, comparison: Comparison, selection: Selection
) -> Recommended:
    """Add the calibration line, the AUC of a two-level target, and the estimate of another loss."""
    held_out, place = comparison.held_out, comparison.names.index(best.name)
    rows, predicted = held_out.rows(), held_out.predictions(place)
    two_levels, reasons = bool(comparison.rows.target.levels), dict(best.reasons)
    if not held_out.metric.is_squared_error:
        # The optimism is that of a squared error, and these losses grow as its root.
        loss = held_out.unit_losses.estimate(place, math.exp(selection.optimism / 2))
        best = replace(best, loss=loss)
    is_constant = selection.spec.kind == "mean"  # it differs between folds, but only by chance
    if two_levels:
        best = replace(best, auc=0.5 if is_constant else auc(rows.y, rows.w, predicted))
        if best.auc is None:
            reasons["auc"] = "the scored rows all have one value"
    line = calibration_line(rows.y, rows.w, predicted, probabilities=two_levels)
    if line is None or is_constant:
        why = "the predictions or the target do not vary"
        if best.auc in (0.0, 1.0):
            why = "the predictions part the two levels perfectly"
        reasons |= dict.fromkeys(("calibration_intercept", "calibration_slope"), why)
        return replace(best, reasons=reasons)
    return replace(best, calibration_intercept=line[0], calibration_slope=line[1], reasons=reasons)


def held_out_calibration(comparison: Comparison, best: Recommended) -> CalibrationCurve | None:
    """Return the bins of the calibration figure, if there is a line to go with them."""
    if best.calibration_slope is None:
        return None
    predicted = comparison.held_out.predictions(comparison.names.index(best.name))
    two_levels = bool(comparison.rows.target.levels)
    return calibration_curve(comparison.held_out.rows(), predicted, probabilities=two_levels)
