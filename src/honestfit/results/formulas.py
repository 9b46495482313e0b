"""The user's own formulas. An undefined value is None, with its cause in `reasons`."""

from dataclasses import dataclass, field

from honestfit.arrays import Floats
from honestfit.results.display import NOT_IN_JSON
from honestfit.results.regression import Regression
from honestfit.results.scores import Difference, LossEstimate


@dataclass(frozen=True)
class Ratio:
    """The exponential of an estimate and of its 95% interval: an odds ratio or a rate ratio."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Coefficient:
    """One row of a formula's table, on the scale of its linear predictor."""

    term: str
    estimate: float
    se: float | None  # classical
    robust_se: float | None
    low: float | None  # the 95% interval and the p-value use the robust error
    high: float | None
    p_value: float | None
    reasons: dict[str, str] = field(default_factory=dict)
    standardized: float | None = None  # with numbers, and a Gaussian target, as z-scores
    vif: float | None = None  # 1/(1 - R²) of this column on the others
    ratio: Ratio | None = None


@dataclass(frozen=True)
class SlopeLine:
    """The prediction and its 95% band as one column varies, over numbers or over levels."""

    at: Floats | tuple[str, ...]
    predicted: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, kw_only=True)
class SimpleSlope:
    """The effect of one term with its moderators held at some values."""

    term: str
    at: dict[str, float | str]
    estimate: float
    robust_se: float
    low: float
    high: float
    p_value: float
    ratio: Ratio | None = None


@dataclass(frozen=True, kw_only=True)
class Moderation:
    """The simple slopes of one product, with all other columns at their means."""

    product: str
    column: str  # the one whose effect is given
    slopes: tuple[SimpleSlope, ...]
    is_date: bool = field(default=False, metadata=NOT_IN_JSON)  # lines run over days since 1970
    lines: dict[str, SlopeLine] = field(default_factory=dict, metadata=NOT_IN_JSON, repr=False)


@dataclass(frozen=True, kw_only=True)
class FormulaFit(Regression):
    """A formula's fit. Its scores are of the predicted mean, whatever its `family`."""

    family: str = "gaussian"
    coefficients: tuple[Coefficient, ...] = ()
    errors: str = "HC3"  # or "clustered"
    clusters: int | None = None
    moderation: tuple[Moderation, ...] = ()
    deviance: float | None = None  # only for a binomial or Poisson regression
    r2_uncentred: float | None = None  # only without an intercept
    # The honest R² and its interval, from the same folds as every other model.
    r2: float | None = None
    r2_low: float | None = None
    r2_high: float | None = None
    loss: LossEstimate | None = None  # under --metric mae or rmsle
    differences: tuple[Difference, ...] = ()  # in that loss, or else in R²

    @property
    def simple_slopes(self) -> list[SimpleSlope]:
        """The simple slopes of all its products."""
        return [slope for product in self.moderation for slope in product.slopes]


@dataclass(frozen=True, kw_only=True)
class Step:
    """One of a series of nested formulas, compared with the one before it on the same rows."""

    formula: str
    adds: tuple[str, ...]  # the terms that the step before does not have
    n: int
    r2: float | None  # on its own rows
    delta_r2: float | None = None
    # The robust Wald test, with the same covariance as the coefficients' errors.
    f: float | None = None
    df1: int | None = None
    df2: float | None = None
    p_value: float | None = None
    p_jackknife: float | None = None  # the same test by leaving out each of up to 200 clusters
    # R's `anova` of the two formulas.
    f_classical: float | None = None
    p_classical: float | None = None
    log_bf: float | None = None
    held_out: Difference | None = None
    reasons: dict[str, str] = field(default_factory=dict)
