"""A learner fits and tunes; the model that it returns predicts, and is what gets saved."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.state import StateDict


class Model(Protocol):
    """A fitted function of the predictors."""

    def predict(self, inputs: Inputs) -> Floats:
        """Return one value for each row, on the scale that was fitted, in bounded memory."""


@runtime_checkable
class SavableModel(Model, Protocol):
    """A model with an explicit state (see `honestfit.state`), listed in `persistence.kinds`."""

    @property
    def contains_rows(self) -> bool:
        """Say whether the state holds training rows."""

    def state(self) -> StateDict:
        """Return all that prediction needs, with the model's name in the format under "kind"."""


@dataclass(frozen=True, eq=False)
class Tuning:
    """What a learner found, for people to read. Each learner fills in what it has."""

    penalty: float | None = None
    penalty_1se: float | None = None
    penalties: Floats | None = None  # the grid, largest first
    errors: Floats | None = None  # held-out mean squared error along the grid
    path: dict[str, Floats] = field(default_factory=dict)  # leading terms along the grid
    terms: dict[str, float] = field(default_factory=dict)  # the terms kept, largest first
    order_variances: tuple[float, ...] = ()  # of orders 1, 2, ..., as shares of var(y)
    noise_variance: float | None = None  # as a share of var(y)
    left_out: tuple[str, ...] = ()  # predictors that there was no room for
    memory_limited: bool = False  # more memory would have allowed more terms
    predictor_weights: dict[str, float] = field(default_factory=dict)
    derived: dict[str, tuple[str, ...]] = field(default_factory=dict)  # from each column
    member_weights: dict[str, float] = field(default_factory=dict)  # of a blend


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    tuning: Tuning = field(default_factory=Tuning)
    # Predictions for `rows.sample.only(fold.test)`, where fitting gives them for nothing.
    held_out: Floats | None = None


class Learner(Protocol):
    """A way of fitting. It is a frozen value, so that equal learners can share their fits."""

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        """Return one fit for each fold. Folds come together so that they can share work.

        No target outside a fold's training cells may influence its fit.
        """
