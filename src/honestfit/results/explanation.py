"""What the returned model's predictions depend on."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from honestfit.arrays import Floats
from honestfit.results.display import NOT_IN_JSON
from honestfit.results.scores import LossEstimate

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Importance:
    """The held-out R² that is lost without some predictors, with its 95% interval.

    Under `pairs`, only the interaction of the two predictors is taken away.
    """

    columns: tuple[str, ...]
    r2_lost: float
    low: float
    high: float
    loss_added: LossEstimate | None = None  # under --metric mae or rmsle, and not for a pair

    @property
    def cost(self) -> LossEstimate:
        """The rise in the loss that was asked for if there is one, and otherwise the R² lost."""
        return self.loss_added or LossEstimate("r2", self.r2_lost, self.low, self.high)


@dataclass(frozen=True)
class PairContrast:
    """How far one step in `column` moves the average prediction, at two values of `by`."""

    column: str
    start: str
    end: str
    by: str
    changes: dict[str, float]  # in the target's units, by the value of `by`


@dataclass(frozen=True)
class Effect:
    """The average prediction as one predictor varies, in the target's units, with a 95% band."""

    column: str
    at: Floats | tuple[str, ...]  # numbers, or the names of levels
    prediction: Floats
    low: Floats
    high: Floats
    # Where the training rows lie: evenly spaced quantiles of a number, or each level's share.
    distribution: Floats = field(metadata=NOT_IN_JSON)
    is_date: bool = False  # `at` holds days since 1970


@dataclass(frozen=True)
class PairEffect:
    """One `Effect` of a predictor for each of a few values of another."""

    by: str
    effects: dict[str, Effect]


class Curves(Protocol):
    """The returned model's curves. Each is computed when it is first asked for."""

    @property
    def effects(self) -> tuple[Effect, ...]:
        """Return the curves of the leading predictors."""

    @property
    def brief_effects(self) -> tuple[Effect, ...]:
        """Return fewer curves at fewer values, so that writing the JSON costs little."""

    @property
    def pair_effects(self) -> tuple[PairEffect, ...]:
        """Return the curves of the strongest pairs."""

    def frame(self, column: str, by: str | None) -> "pl.DataFrame":
        """Return any predictor's curve as a table."""
