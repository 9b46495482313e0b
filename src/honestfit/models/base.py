"""A learner fits and tunes; the model that it returns predicts, and is what gets saved."""

from collections.abc import Sequence
from dataclasses import field
from typing import Protocol

from honestfit.arrays import Floats
from honestfit.design.chunk import Inputs
from honestfit.design.rows import Rows
from honestfit.frozen import frozen
from honestfit.splits.splits import Fold


class Model(Protocol):
    """A frozen dataclass of numbers, text, arrays, tuples and other such dataclasses.

    Its fields are the saved format. A field of type `Inputs` marks a model as holding rows.
    """

    def predict(self, inputs: Inputs) -> Floats:
        """One value per row, on the scale that was fitted, in memory bounded by the model."""


@frozen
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
    cramped: bool = False  # more memory would have allowed more terms
    predictor_weights: dict[str, float] = field(default_factory=dict)


@frozen
class Fit:
    model: Model
    tuning: Tuning = field(default_factory=Tuning)
    # Predictions for `rows.sample.only(fold.test)`, where fitting gives them for nothing.
    held_out: Floats | None = None


class Learner(Protocol):
    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        """One fit per fold. Folds come together so that they can share work.

        No target outside a fold's training cells may influence its fit.
        """
