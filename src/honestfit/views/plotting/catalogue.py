"""Which figures each result has. The first that applies is the default."""

from collections.abc import Callable
from typing import Any

from honestfit.results.audit import AuditResult
from honestfit.results.display import Result
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import ScoreResult
from honestfit.results.simulation import SimulationResult
from honestfit.views.plotting import comparisons, effects, orders, scatter, simulation, tuning
from honestfit.views.plotting.calibration import calibration
from honestfit.views.plotting.drawing import Drawing
from honestfit.views.plotting.slopes import slopes
from honestfit.views.plotting.squares import squares

_ROW_BY_ROW = (LadderResult, ScoreResult)
# A figure's function returns None when the result lacks what it would draw.
_FIGURES: dict[str, tuple[tuple[type[Result], ...], Callable[[Any], Drawing | None]]] = {
    "r2": ((LadderResult,), orders.r2),
    "error": ((LadderResult,), orders.error),
    "fits": ((LadderResult,), scatter.fits),
    "predictions": (_ROW_BY_ROW, scatter.predictions),
    "residuals": (_ROW_BY_ROW, scatter.residuals),
    "squares": (_ROW_BY_ROW, squares),
    "slopes": ((LadderResult,), slopes),
    "candidates": ((AuditResult,), comparisons.candidate_gains),
    "calibration": ((AuditResult,), calibration),
    "penalty": ((AuditResult,), tuning.penalty),
    "lasso": ((AuditResult,), tuning.lasso),
    "importance": ((AuditResult,), effects.importance),
    "effects": ((AuditResult,), effects.effects),
    "pairs": ((AuditResult,), effects.pairs),
    "learning": ((AuditResult,), tuning.learning),
    "differences": ((ScoreResult,), comparisons.prediction_gains),
    "bias_variance": ((SimulationResult,), simulation.bias_variance),
    "theory": ((SimulationResult,), simulation.theory),
}


def drawings(result: Result) -> dict[str, Drawing]:
    """Return every figure that applies, by kind. Nothing is drawn until a panel is called."""
    made = {kind: find_drawing(result, kind) for kind in _FIGURES}
    return {kind: drawing for kind, drawing in made.items() if drawing is not None}


def find_drawing(result: Result, kind: str | None) -> Drawing | None:
    """Return one figure, or the first that applies, without computing the curves of others."""
    made = (
        make(result)
        for name, (types, make) in _FIGURES.items()
        if kind in (None, name) and isinstance(result, types)
    )
    return next(filter(None, made), None)
