"""What rungs and the user's formulas have in common."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from honestfit.arrays import Floats
from honestfit.errors import InputError
from honestfit.results.display import NOT_IN_JSON
from honestfit.results.scores import Points, Scores


class FitDetail(Protocol):
    """The parts of a fit that grow with rows or terms, computed when first asked for."""

    @property
    def coef(self) -> dict[str, float]: ...

    @property
    def se(self) -> dict[str, float | None]: ...

    @property
    def fitted(self) -> Floats: ...

    @property
    def residuals(self) -> Floats: ...

    def predict(self, data: Any) -> Floats: ...


@dataclass(frozen=True, kw_only=True)
class Regression:
    """A fit's scores and criteria. An undefined value is None, with its cause in `reasons`."""

    formula: str
    n_coefficients: int
    p_over_n: float
    rank: int | None = None
    penalty: float | None = None
    train: Scores | None = None
    loo: Scores | None = None
    test: Scores | None = None
    # Left out: rows, copies, groups, folds, group folds, copy folds, given folds or forward
    loo_scheme: str | None = None
    adj_r2: float | None = None
    aic: float | None = None
    bic: float | None = None
    log_bf: float | None = None
    log_evidence: float | None = None
    waic: float | None = None
    waic_se: float | None = None
    waic_unreliable_rows: int | None = None  # rows whose WAIC penalty is over 0.4
    reasons: dict[str, str] = field(default_factory=dict)
    # Keyed by "train", "loo" and "test"; every fit uses the same rows.
    points: dict[str, Points] = field(default_factory=dict, metadata=NOT_IN_JSON, repr=False)
    detail: FitDetail | None = field(default=None, metadata=NOT_IN_JSON, repr=False)

    def scores_on(self, part: str) -> Scores | None:
        """Return the scores on the part of the rows named "train", "loo" or "test"."""
        return {"train": self.train, "loo": self.loo, "test": self.test}[part]

    @property
    def coef(self) -> dict[str, float]:
        """Return the coefficients in the user's units, under R's names for the terms."""
        return self._fit.coef

    @property
    def se(self) -> dict[str, float | None]:
        """Return the standard errors, or None under a penalty or for an unidentified term."""
        return self._fit.se

    @property
    def fitted(self) -> Floats:
        """Return one value per training row, on the scale that was fitted."""
        return self._fit.fitted

    @property
    def residuals(self) -> Floats:
        """Return each training row's target minus its fitted value."""
        return self._fit.residuals

    def predict(self, data: Any) -> Floats:
        """Return one prediction per row of a table, in the target's units."""
        return self._fit.predict(data)

    @property
    def _fit(self) -> FitDetail:
        if self.detail is None:
            raise InputError(f"{self.formula} was not fitted: {self.reasons['train']}")
        return self.detail
