"""The fitted blend, when it has neighbours. Without them it is an `AverageModel`."""

from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.models.base import Model, SavableModel
from honestfit.models.neighbours.model import NeighboursModel
from honestfit.state import State, StateDict


@dataclass(frozen=True, eq=False)
class LocalMember:
    """Neighbours in a blend, with their weight, and whether they correct the baseline."""

    model: NeighboursModel
    weight: float
    corrects: bool


@dataclass(frozen=True, eq=False)
class BlendModel:
    """A weighted sum of members that need no rows, and of neighbours.

    Another sum of the same members is the baseline, which neighbours may correct.
    """

    members: tuple[Model, ...]
    weights: Floats
    baseline_weights: Floats
    neighbours: tuple[LocalMember, ...]

    contains_rows: ClassVar[bool] = True

    def predict(self, inputs: Inputs) -> Floats:
        total, baseline = np.zeros(len(inputs)), np.zeros(len(inputs))
        for j, member in enumerate(self.members):
            predicted = member.predict(inputs)
            total += self.weights[j] * predicted
            baseline += self.baseline_weights[j] * predicted
        for local in self.neighbours:
            total += local.weight * local.model.predict(
                inputs, baseline if local.corrects else None
            )
        return total

    def state(self) -> StateDict:
        return {
            "kind": "blend",
            "members": [cast(SavableModel, member).state() for member in self.members],
            "weights": self.weights,
            "baseline_weights": self.baseline_weights,
            "neighbours": [
                {"model": local.model.state(), "weight": local.weight, "corrects": local.corrects}
                for local in self.neighbours
            ],
        }

    @classmethod
    def from_state(cls, state: State) -> "BlendModel":
        members = tuple(part.restored() for part in state.parts("members"))
        neighbours = tuple(
            LocalMember(
                NeighboursModel.from_state(part.part("model")),
                part.number("weight"),
                part.flag("corrects"),
            )
            for part in state.parts("neighbours")
        )
        weights = (state.floats(key, len(members)) for key in ("weights", "baseline_weights"))
        return cls(members, next(weights), next(weights), neighbours)
