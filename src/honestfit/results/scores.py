"""Scores of predictions. An undefined value is None, with its cause in `reasons`."""

from dataclasses import dataclass, field, replace
from typing import Literal

from honestfit.arrays import Floats
from honestfit.results.display import NOT_IN_JSON, Result

FIGURE_ROWS = 2000
AS_GOOD_MARGIN = 0.02  # in R²; by Cohen's convention, the least that counts as a small effect
AS_GOOD_SHARE = 0.02  # of the smaller of two losses, such as MAEs

Outcome = Literal["better", "worse", "as good", "undecided"]


@dataclass(frozen=True, kw_only=True)
class Scores:
    """How well some predictions match the truth. An error is the truth minus the prediction.

    R² is 1 - RSS/TSS, which equals the squared correlation `cor2` less `scale_gap` and `bias_gap`.
    """

    n: int
    r2: float | None
    cor2: float | None
    mse: float
    rmse: float
    mae: float
    rss: float
    tss: float
    mean_error: float
    scale_gap: float | None  # lost because predictions vary too much or too little
    bias_gap: float | None  # lost because predictions are too high or too low on average
    r2_train_mean: float | None = None  # on test rows: R² against guessing the training mean
    rmsle: float | None = None  # in the user's units, under --metric rmsle or a log transform
    scale: str = "original"  # or the name of the --transform
    original: "Scores | None" = None  # under a transform: the same rows in the user's units
    reasons: dict[str, str] = field(default_factory=dict)

    def under(self, metric: str) -> float | None:
        """Return the MAE, the RMSLE or else the RMSE, so that less is better under any metric."""
        in_units = self.original or self
        return {"mae": in_units.mae, "rmsle": in_units.rmsle}.get(metric, self.rmse)


@dataclass(frozen=True)
class LossEstimate:
    """MAE or RMSLE, with a 95% interval if there are rows enough."""

    metric: str
    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class CalibrationCurve:
    """For bins of rows: the mean prediction, and the mean truth with its 95% interval."""

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, kw_only=True)
class IntervalScores(Scores):
    """Scores of predictions that are taken as given, with a 95% interval for R²."""

    r2_low: float | None
    r2_high: float | None
    adj_r2: float | None
    loss: LossEstimate | None = None  # under --metric mae or rmsle


@dataclass(frozen=True)
class Difference:
    """What `name` gains over `against` on the same rows, with a 95% interval.

    The gain is a rise in R², or a fall in the loss that `metric` names.
    `outcome` is the one word for it. An interval that holds 0 is "as good" only if it also lies
    within `margin` of 0. A wider one is "undecided", since it may hide a real difference.
    """

    name: str
    against: str
    difference: float
    low: float
    high: float
    tie: bool  # the interval holds 0
    metric: str = "r2"
    margin: float = field(default=AS_GOOD_MARGIN, metadata=NOT_IN_JSON, repr=False)
    outcome: Outcome = field(init=False)

    def __post_init__(self) -> None:
        if not self.tie:
            outcome = "better" if self.difference > 0 else "worse"
        elif max(-self.low, self.high) <= self.margin:
            outcome = "as good"
        else:
            outcome = "undecided"
        object.__setattr__(self, "outcome", outcome)

    @property
    def unit(self) -> float:
        """The gain that counts as much as 1 does in R². For a loss it is the smaller of the two."""
        return self.margin / (AS_GOOD_MARGIN if self.metric == "r2" else AS_GOOD_SHARE)

    def reversed(self) -> "Difference":
        """Return what `against` gains over `name`."""
        gain, low, high = -self.difference, -self.high, -self.low
        return replace(
            self, name=self.against, against=self.name, difference=gain, low=low, high=high
        )


@dataclass(frozen=True)
class Points:
    """At most FIGURE_ROWS rows for figures, on the scale that was fitted."""

    truth: Floats
    predicted: Floats


@dataclass(frozen=True, repr=False)
class ScoreResult(Result):
    """What `score` returns."""

    truth: str
    scores: dict[str, IntervalScores]
    differences: tuple[Difference, ...]  # every pair
    matched_by: str  # "position", or the id that matched the rows
    dropped: int  # rows with no true value, or no weight
    notes: tuple[str, ...]
    points: dict[str, Points] = field(metadata=NOT_IN_JSON)
    metric: str = "r2"  # by which the predictions are ranked and compared

    def __getitem__(self, name: str) -> IntervalScores:
        return self.scores[name]

    @property
    def r2(self) -> float | None:
        """R² of the first prediction."""
        return next(iter(self.scores.values())).r2

    @property
    def best(self) -> str:
        """The name of the prediction that scores best under `metric`."""
        return min(self.scores, key=lambda name: self[name].under(self.metric) or 0.0)

    @property
    def against_best(self) -> list[Difference]:
        """What each other prediction gains over the best one."""
        best = self.best
        involved = (each for each in self.differences if best in (each.name, each.against))
        return [each if each.against == best else each.reversed() for each in involved]
