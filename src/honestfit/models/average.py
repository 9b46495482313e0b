"""A weighted average of models."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.models.base import Model, SavableModel
from honestfit.state import State, StateDict, require


@dataclass(frozen=True, eq=False)
class AverageModel:
    """The weighted sum of several models' predictions. It is savable if they all are."""

    models: tuple[Model, ...]
    weights: Floats

    @classmethod
    def of(cls, models: list[Model], weights: Floats | None = None) -> "AverageModel":
        """Average the models, equally by default, and drop those that have no weight."""
        if weights is None:
            weights = np.full(len(models), 1 / len(models))
        return cls(tuple(models[j] for j in np.flatnonzero(weights)), weights[weights != 0])

    @property
    def contains_rows(self) -> bool:
        return any(cast(SavableModel, model).contains_rows for model in self.models)

    def predict(self, inputs: Inputs) -> Floats:
        total = np.zeros(len(inputs))
        for model, weight in zip(self.models, self.weights, strict=True):
            total += weight * model.predict(inputs)
        return total

    def state(self) -> StateDict:
        models = [cast(SavableModel, model).state() for model in self.models]
        return {"kind": "average", "models": models, "weights": self.weights}

    @classmethod
    def from_state(cls, state: State) -> "AverageModel":
        models = tuple(part.restored() for part in state.parts("models"))
        require(models, "average")
        return cls(models, state.floats("weights", len(models)))
