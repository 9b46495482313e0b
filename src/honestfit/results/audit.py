"""The result of an audit: its candidates, and the model that it returns."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from honestfit.arrays import Floats
from honestfit.errors import InputError
from honestfit.results.display import NOT_IN_JSON, plain
from honestfit.results.explanation import Curves, Effect, Importance, PairContrast, PairEffect
from honestfit.results.ladder import LadderResult
from honestfit.results.relatives import NewGroups
from honestfit.results.scores import CalibrationCurve, Difference, LossEstimate, Points, Scores

if TYPE_CHECKING:
    import polars as pl

_Curve = TypeVar("_Curve", Effect, PairEffect)


class Predicts(Protocol):
    """The returned model."""

    @property
    def contains_rows(self) -> bool: ...

    def predict(self, data: Any) -> Floats: ...

    def predict_interval(self, data: Any, level: float = 0.9) -> Floats: ...

    def explain(self, data: Any) -> Any: ...

    def save(self, path: str | os.PathLike[str], with_rows: bool = False) -> None: ...


@dataclass(frozen=True)
class PenaltyPath:
    """A penalised fit at each penalty that its tuning tried."""

    penalties: Floats  # largest first
    errors: Floats  # held-out mean squared error
    coefficients: dict[str, Floats]  # the lasso's leading terms, on standardised predictors


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A way of fitting, scored on the same folds as the others with its tuning redone in each."""

    name: str  # such as "mean", "ridge 2", "prior", a formula's text or an estimator's class
    kind: str  # mean, rung, ridge, lasso, prior, trees, blend, formula or estimator
    label: str  # words for a sentence, such as "ridge on pairs"
    order: int | None
    cv: Scores
    train: Scores | None
    test: Scores | None
    metric: float | None  # its cross-validated score under --metric
    versus_recommended: Difference | None  # its gain in --metric; None for the recommended
    penalty: float | None = None
    terms: dict[str, float] = field(default_factory=dict)  # the lasso's, or the prior's products
    order_variances: tuple[float, ...] = ()  # the prior's, as shares of the target's variance
    noise_variance: float | None = None
    # By column: the calendar parts of a date, or the numbers that a large category is pooled into.
    derived: dict[str, tuple[str, ...]] = field(default_factory=dict)
    member_weights: dict[str, float] = field(default_factory=dict)  # of models that it averages
    route: str | None = None  # the prior's: "kernel" or "columns"
    path: PenaltyPath | None = field(default=None, metadata=NOT_IN_JSON, repr=False)


@dataclass(frozen=True)
class Estimate:
    """An R² and its 95% interval."""

    r2: float | None
    r2_low: float | None
    r2_high: float | None


@dataclass(frozen=True, kw_only=True)
class Recommended:
    """What the returned model will score on new rows like these, corrected for its selection."""

    name: str
    label: str
    r2: float | None
    r2_low: float | None
    r2_high: float | None
    test: Scores | None
    scale: str
    original: Estimate | None  # on the log scale: the same estimate in the user's units
    optimism: float  # R² already taken off because the winner was chosen among several
    usual: Estimate  # the mean of the folds' R² ± 1.96 standard errors, which covers too rarely
    loss: LossEstimate | None = None  # under --metric mae or rmsle
    auc: float | None = None  # for a two-level target
    calibration_intercept: float | None = None  # of the truth on the held-out predictions
    calibration_slope: float | None = None
    # What its predictions are held within, on the scale that was fitted.
    bounds: tuple[float, float] = field(default=(-math.inf, math.inf), metadata=NOT_IN_JSON)
    simpler_tie: str | None  # the simplest candidate that is as good
    asked_for: bool = False  # by --use, or as the user's own estimator
    better_with_rows: str | None = None  # the candidate that --with-rows would return instead
    r2_if_independent: float | None = None  # when relatives were found and held out together
    new_groups: NewGroups | None = None  # when a column is likely a group, and was not held out
    reasons: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class LearningPoint:
    """The returned model's held-out score when it is fitted to this many rows."""

    rows: int
    r2: float
    loss: float | None = None  # under --metric mae or rmsle


@dataclass(frozen=True)
class MoreRows:
    """What more training rows would be likely to gain."""

    curve: tuple[LearningPoint, ...]  # the recommended model, on ever more of its training rows
    last_doubling: Difference | None  # all rows against half of them
    next_order: int | None  # the rung above the best unshrunk one
    rows_needed: int | None  # about how many rows it needs to win; None if no gain is in sight


@dataclass(frozen=True, repr=False, kw_only=True)
class AuditResult(LadderResult):
    """What `audit`, `audit_estimator` and `demo` return."""

    candidates: tuple[Candidate, ...]
    recommended: Recommended
    metric: str
    folds: int
    importance: tuple[Importance, ...]  # largest first
    stand_ins: tuple[Importance, ...]  # sets of collinear predictors, taken away together
    pairs: tuple[Importance, ...]
    strongest_pair: PairContrast | None
    more_rows: MoreRows | None
    curves: Curves | None = field(metadata=NOT_IN_JSON)
    points: Points = field(metadata=NOT_IN_JSON)  # the recommended model, out of fold
    calibration: CalibrationCurve | None = field(default=None, metadata=NOT_IN_JSON)
    model: Predicts = field(metadata=NOT_IN_JSON)
    out_of_fold: Callable[[], "pl.DataFrame"] = field(kw_only=True, metadata=NOT_IN_JSON)

    @cached_property
    def oof(self) -> "pl.DataFrame":
        """Return every candidate's out-of-fold predictions, as `--oof` writes them."""
        return self.out_of_fold()

    @property
    def effects(self) -> tuple[Effect, ...]:
        """Return the curves of the leading predictors, which are computed on first use."""
        return self._curves(lambda curves: curves.effects)

    @property
    def pair_effects(self) -> tuple[PairEffect, ...]:
        """Return the curves of the strongest pair, which are computed on first use."""
        return self._curves(lambda curves: curves.pair_effects)

    def curve(self, column: str, by: str | None = None) -> "pl.DataFrame":
        """Return the mean prediction over the training rows as `column` varies, with a 95% band.

        The frame has `column`, `by` if given, `prediction`, `low` and `high`, in the user's units.
        With `by`, there is a curve for each of a few values of that second predictor.
        """
        if self.curves is None:
            raise InputError("This estimator has no curves, since its columns cannot be varied.")
        return self.curves.frame(column, by)

    def to_dict(self) -> dict[str, Any]:
        """Return everything that `--json` prints."""
        return super().to_dict() | {"curves": plain(self._curves(lambda each: each.brief_effects))}

    def _curves(self, pick: Callable[[Curves], tuple[_Curve, ...]]) -> tuple[_Curve, ...]:
        """Return some curves, or none if the user's estimator refuses the rows that they need."""
        with suppress(InputError):
            return pick(self.curves) if self.curves else ()
        return ()

    @property
    def returned(self) -> Candidate:
        """The candidate that `recommended` describes."""
        return self.candidate(self.recommended.name)

    @property
    def shows_skill(self) -> bool:
        """Whether the headline's interval, or else the paired test, puts it above a constant."""
        best = self.recommended
        if best.loss is not None:
            return beat_the_mean(best, self.candidates)
        return best.r2_low is not None and (best.r2_low > 0 or beat_the_mean(best, self.candidates))

    def candidate(self, name: str) -> Candidate:
        """Return the candidate with this name, such as "prior" or "ridge 2"."""
        by_name = {candidate.name: candidate for candidate in self.candidates}
        if name not in by_name:
            raise InputError(f"There is no candidate {name!r}. Choose from {', '.join(by_name)}.")
        return by_name[name]


def beat_the_mean(best: Recommended, candidates: tuple[Candidate, ...]) -> bool:
    """Say whether the model beat the mean on the same held-out rows, whatever its R²."""
    versus = next((each.versus_recommended for each in candidates if each.kind == "mean"), None)
    if versus is None or versus.high >= 0 or versus.tie:
        return False
    return best.loss is not None or (best.r2 or 0.0) > 0
