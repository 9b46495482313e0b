"""The fitted network."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from honestfit.arrays import Floats, Matrix
from honestfit.data.chunk import Inputs
from honestfit.features.scaling import Scaling
from honestfit.models.network.layers import Layers
from honestfit.models.trees.objectives import OBJECTIVES
from honestfit.state import State, StateDict, require

_ROWS_AT_A_TIME, _ROWS_SCALED_AT_A_TIME = 256, 8192
_LARGEST_OUTPUT = 100.0  # which keeps an exponential link finite


@dataclass(frozen=True, eq=False)
class OutputMap:
    """Turns the network's output into a prediction, through the objective's link."""

    objective: str
    start: float
    spread: float

    def __call__(self, output: Matrix) -> Floats:
        bounded = output.astype(np.float64).clip(-_LARGEST_OUTPUT, _LARGEST_OUTPUT)
        return OBJECTIVES[self.objective].inverse_link(self.start + self.spread * bounded)


@dataclass(frozen=True, eq=False)
class NetworkModel:
    """Predictions are held to the range of the training targets, from `low` to `high`."""

    scaling: Scaling
    layers: Layers
    output_map: OutputMap
    low: float
    high: float

    contains_rows: ClassVar[bool] = False

    def predict(self, inputs: Inputs) -> Floats:
        # In single precision, a row's prediction would depend on the rows beside it.
        doubles = (array.astype(np.float64, order="C") for array in self.layers.arrays)
        layers = Layers.of(self.layers.waved.copy(), doubles)
        outputs: list[Matrix] = [np.empty(0)]
        for piece in inputs.pieces(_ROWS_SCALED_AT_A_TIME):
            scaled, numbers = self.scaling.apply(piece), np.arange(len(piece))
            for start in range(0, len(scaled), _ROWS_AT_A_TIME):
                outputs.append(layers.forward(scaled, numbers[start : start + _ROWS_AT_A_TIME])[0])
        return self.output_map(np.concatenate(outputs)).clip(self.low, self.high)

    def state(self) -> StateDict:
        return {
            "kind": "network",
            "scaling": self.scaling.state(),
            "waved": self.layers.waved,
            "waves": self.layers.waves,
            "layers": [{"matrix": matrix} for matrix in self.layers.matrices],
            "objective": self.output_map.objective,
            "start": self.output_map.start,
            "spread": self.output_map.spread,
            "low": self.low,
            "high": self.high,
        }

    @classmethod
    def from_state(cls, state: State) -> "NetworkModel":
        scaling = Scaling.from_state(state.part("scaling"))
        waved = state.ints("waved", None, within=range(scaling.width))
        matrices, inputs = [], scaling.width + len(waved) + 1
        for part in state.parts("layers"):
            matrices.append(part.floats("matrix", None, inputs))
            inputs = len(matrices[-1])
            require(inputs, "layer")
        layers = Layers(waved, state.floats("waves", 2, len(waved)), tuple(matrices))
        objective = state.text("objective", among=OBJECTIVES)
        output_map = OutputMap(objective, state.number("start"), state.number("spread"))
        return cls(scaling, layers, output_map, state.number("low"), state.number("high"))
