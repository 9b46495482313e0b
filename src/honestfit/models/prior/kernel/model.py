"""The fitted kernel form: a weighted sum of kernels centred on some rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.models.prior.kernel.additive import Features, kernel_times
from honestfit.models.prior.kernel.basis import KernelBasis
from honestfit.runtime.threads import map_list
from honestfit.state import State, StateDict

_PIECE_ENTRIES = 500_000


@dataclass(frozen=True, eq=False)
class KernelPriorModel:
    """Predicts an intercept plus Σ dual_i k(x, x_i) over the training rows x_i."""

    basis: KernelBasis
    weights: Floats
    rows: Inputs
    dual: Floats
    intercept: float

    contains_rows: ClassVar[bool] = True

    @cached_property
    def _known(self) -> Features:
        return self.basis.features(self.rows)[0]

    def predict(self, inputs: Inputs) -> Floats:
        def part(piece: Inputs) -> Floats:
            return kernel_times(self.basis.features(piece)[0], known, self.weights, self.dual)

        known = self._known
        return self.intercept + in_pieces(part, inputs, max(known.columns.shape))

    def state(self) -> StateDict:
        return {
            "kind": "additive_gaussian_process",
            "basis": self.basis.state(),
            "weights": self.weights,
            "rows": self.rows.state(),
            "dual": self.dual,
            "intercept": self.intercept,
        }

    @classmethod
    def from_state(cls, state: State) -> "KernelPriorModel":
        basis = KernelBasis.from_state(state.part("basis"))
        rows = basis.encoding.layout.inputs_from_state(state.part("rows"))
        weights, dual = state.floats("weights", None), state.floats("dual", len(rows))
        return cls(basis, weights, rows, dual, state.number("intercept"))


def in_pieces(predict: Callable[[Inputs], Floats], inputs: Inputs, width: int) -> Floats:
    """Predict a few rows at a time, for a model that holds `width` values for each row."""
    pieces = list(inputs.pieces(max(1, _PIECE_ENTRIES // max(width, 1))))
    return np.concatenate([np.empty(0), *map_list(predict, pieces, "Predicting")])
