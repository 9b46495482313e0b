"""The fitted blend, when it has neighbours. Without them it is an `AverageModel`."""

from dataclasses import dataclass
from typing import ClassVar

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.models.average import AverageModel
from honestfit.models.neighbours.model import NeighboursModel
from honestfit.state import State, StateDict


@dataclass(frozen=True, eq=False)
class LocalMember:
    """Neighbours in a blend, with their weight, and whether they correct the guide."""

    model: NeighboursModel
    weight: float
    guided: bool


@dataclass(frozen=True, eq=False)
class BlendModel:
    """A weighted sum of neighbours and of the guide, which averages the members without rows."""

    guide: AverageModel
    guide_share: float
    neighbours: tuple[LocalMember, ...]

    contains_rows: ClassVar[bool] = True

    def predict(self, inputs: Inputs) -> Floats:
        guide = self.guide.predict(inputs)
        total = self.guide_share * guide
        for local in self.neighbours:
            total += local.weight * local.model.predict(inputs, guide if local.guided else None)
        return total

    def state(self) -> StateDict:
        return {
            "kind": "blend",
            "guide": self.guide.state(),
            "guide_share": self.guide_share,
            "neighbours": [
                {"model": local.model.state(), "weight": local.weight, "guided": local.guided}
                for local in self.neighbours
            ],
        }

    @classmethod
    def from_state(cls, state: State) -> "BlendModel":
        neighbours = tuple(
            LocalMember(
                NeighboursModel.from_state(part.part("model")),
                part.number("weight"),
                part.flag("guided"),
            )
            for part in state.parts("neighbours")
        )
        guide = AverageModel.from_state(state.part("guide"))
        return cls(guide, state.number("guide_share"), neighbours)
