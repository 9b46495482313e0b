"""The ladder of unshrunk fits. An undefined value is None, with its cause in `reasons`."""

import math
from dataclasses import dataclass, field

from honestfit.arrays import Floats
from honestfit.errors import InputError
from honestfit.results.display import NOT_IN_JSON, Result
from honestfit.results.findings import Finding
from honestfit.results.formulas import FormulaFit, Step
from honestfit.results.regression import Regression
from honestfit.results.relatives import RelatedRows
from honestfit.results.scores import Scores

LOWER_IS_BETTER = ("aic", "bic", "waic")  # the other criteria prefer a higher value
_BY_CHANCE = 5.0  # twice the gain in log-likelihood that the best of a few rungs reaches on noise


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
class Rung(Regression):
    """The regression `y ~ .^order`, with every product of up to `order` predictors."""

    order: int
    route: str | None = None  # "columns" or "kernel"
    shrunk: Shrunk | None = None  # only in an audit


@dataclass(frozen=True)
class RowCounts:
    """How many rows were read, and what became of them."""

    read: int
    used: int
    train: int
    test: int
    dropped: dict[str, int]  # by cause, such as "no target"


@dataclass(frozen=True)
class ColumnReading:
    """How one column of the table was read, and what it was used for."""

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
    """One rung's scores over repeated splits."""

    order: int
    wins: int  # splits on which it had the least test error
    train: dict[str, Band]  # keyed by r2, rmse and mae
    test: dict[str, Band]


@dataclass(frozen=True)
class Repeats:
    """The rungs, scored on many random splits into training and test rows."""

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
    formulas: tuple[FormulaFit, ...]
    steps: tuple[Step, ...] = ()  # of `add`, or of formulas that are nested
    repeats: Repeats | None
    findings: tuple[Finding, ...]  # alarms first

    def rung(self, order: int) -> Rung:
        """Return the rung `y ~ .^order`."""
        if order not in range(1, len(self.ladder) + 1):
            raise InputError(
                f"There is no rung {order}: this ladder has orders 1 to {len(self.ladder)}."
            )
        return self.ladder[int(order) - 1]

    @property
    def gaussian_formulas(self) -> list[FormulaFit]:
        """The formulas whose criteria can be compared with those of the rungs."""
        return [fit for fit in self.formulas if fit.family == "gaussian"]

    def best_by(self, criterion: str) -> Regression | None:
        """Return the rung or formula that a criterion prefers, if it has several to choose from."""
        sign = 1 if criterion in LOWER_IS_BETTER else -1
        fits = [*self.ladder, *self.gaussian_formulas]
        fits = [fit for fit in fits if getattr(fit, criterion) is not None]
        if len(fits) < 2:
            return None
        return min(fits, key=lambda fit: round(sign * getattr(fit, criterion), 8))

    def may_be_chance(self, r2: float) -> bool:
        """Say whether noise alone could give the best of the rungs this held-out R²."""
        return -self.rows.train * math.log(max(1 - r2, 1e-300)) < _BY_CHANCE
