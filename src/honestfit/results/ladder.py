"""The ladder of unshrunk fits. An undefined value is None, with its cause in `reasons`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from honestfit.arrays import Floats
from honestfit.errors import InputError
from honestfit.results.display import NOT_IN_JSON, Result
from honestfit.results.findings import Finding
from honestfit.results.relatives import RelatedRows
from honestfit.results.scores import Points, Scores

if TYPE_CHECKING:
    from honestfit.results.formulas import FormulaFit, Step

LOWER_IS_BETTER = ("aic", "bic", "waic")  # the other criteria prefer a higher value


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


@dataclass(frozen=True)
class Shrunk:
    """Ridge on a rung's terms, with the penalty that has the least leave-one-out error."""

    penalty: float
    train: Scores
    loo: Scores  # a little optimistic, since it also chose the penalty
    test: Scores | None
    penalties: Floats = field(metadata=NOT_IN_JSON)
    errors: Floats = field(metadata=NOT_IN_JSON)  # held-out mean squared error at each penalty


@dataclass(frozen=True, kw_only=True)
class Regression:
    """What rungs and the user's formulas have in common."""

    formula: str
    n_coefficients: int
    p_over_n: float
    rank: int | None = None
    penalty: float | None = None
    train: Scores | None = None
    loo: Scores | None = None
    test: Scores | None = None
    # rows, copies, groups, group folds, copy folds, given folds or forward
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

    @property
    def coef(self) -> dict[str, float]:
        """R's term names, with coefficients in the user's units."""
        return self._fit.coef

    @property
    def se(self) -> dict[str, float | None]:
        """Standard errors. None under a penalty, or where the rows cannot identify the term."""
        return self._fit.se

    @property
    def fitted(self) -> Floats:
        """One value per training row, on the scale that was fitted."""
        return self._fit.fitted

    @property
    def residuals(self) -> Floats:
        return self._fit.residuals

    def predict(self, data: Any) -> Floats:
        """One prediction per row of a table, in the target's units."""
        return self._fit.predict(data)

    @property
    def _fit(self) -> FitDetail:
        if self.detail is None:
            raise InputError(f"{self.formula} was not fitted: {self.reasons['train']}")
        return self.detail


@dataclass(frozen=True, kw_only=True)
class Rung(Regression):
    order: int
    route: str | None = None  # "columns" or "kernel"
    shrunk: Shrunk | None = None  # only in an audit


@dataclass(frozen=True)
class RowCounts:
    read: int
    used: int
    train: int
    test: int
    dropped: dict[str, int]  # by cause, such as "no target"


@dataclass(frozen=True)
class ColumnReading:
    name: str
    kind: str  # number, category or date
    role: str  # predictor, target, group, time, weights, split, dropped, identifier or constant
    levels: int | None
    note: str
    gaps: int | None = None  # in all the rows read; counted for the target and the predictors


@dataclass(frozen=True)
class Band:
    """The 10th, 50th and 90th percentiles over repeated splits."""

    low: float
    median: float
    high: float


@dataclass(frozen=True)
class RepeatedRung:
    order: int
    wins: int  # splits on which it had the least test error
    train: dict[str, Band]  # keyed by r2, rmse and mae
    test: dict[str, Band]


@dataclass(frozen=True)
class Repeats:
    splits: int
    test_size: float
    rungs: tuple[RepeatedRung, ...]


@dataclass(frozen=True)
class Run:
    """What is needed to describe the job and to run it again."""

    table: str
    target: str
    command: str  # the equivalent command line
    seed: int
    scale: str  # "original", "log" or "log1p"
    scheme: str  # what was held out together: rows, copies, groups or time
    holdout: str | None  # "test file", "split column" or "random"; "latest" under time
    group: str | None
    time: str | None
    weights: str | None
    standardize: bool
    version: str
    plan: tuple[str, ...]  # what was fitted, and by which route
    left_out: tuple[str, ...]  # what was not, and why
    reading: tuple[str, ...]  # decisions about the file as a whole
    levels: tuple[str, ...] = ()  # of a two-level target: the one read as 0, and the one read as 1
    folds: str | None = None  # the column of the user's own folds
    relatives: RelatedRows | None = None  # found in the table; the scheme is then "groups"
    n_folds: int = 0  # of cross-validation
    complete_in: tuple[str, ...] = ()  # a row with a gap in any of these columns was dropped
    about: tuple[str, ...] = ()  # the demo's credit and recipe


@dataclass(frozen=True, repr=False, kw_only=True)
class LadderResult(Result):
    """What `ladder` returns."""

    run: Run
    rows: RowCounts
    predictors: tuple[str, ...]
    columns: tuple[ColumnReading, ...]
    ladder: tuple[Rung, ...]
    # The order picked by each of train, loo, test, adj_r2, aic, bic, log_bf, log_evidence, waic.
    picks: dict[str, int | None]
    formulas: tuple["FormulaFit", ...]
    steps: tuple["Step", ...] = ()  # of `add`, or of formulas that are nested
    repeats: Repeats | None
    findings: tuple[Finding, ...]  # alarms first

    def rung(self, order: int) -> Rung:
        """The rung `y ~ .^order`."""
        if order not in range(1, len(self.ladder) + 1):
            raise InputError(
                f"There is no rung {order}: this ladder has orders 1 to {len(self.ladder)}."
            )
        return self.ladder[int(order) - 1]
