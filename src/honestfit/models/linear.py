"""Models over a `Design`: by coefficients, or by weights on the training rows."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.chunk import Inputs
from honestfit.design.design import Design


@dataclass(frozen=True)
class ColumnModel:
    design: Design
    intercept: float
    coefficients: Floats

    def predict(self, inputs: Inputs) -> Floats:
        predictions = np.full(len(inputs), self.intercept)
        for rows, columns in self.design.expanded(inputs):
            predictions[rows] += self.coefficients @ columns
        return predictions


@dataclass(frozen=True)
class KernelModel:
    """The coefficients are Xᵀ dual, and are never formed."""

    design: Design
    intercept: float
    rows: Inputs
    dual: Floats

    def predict(self, inputs: Inputs) -> Floats:
        pieces = inputs.pieces(max(1, 2_000_000 // len(self.rows)))
        parts = [self.design.kernel(piece, self.rows) @ self.dual for piece in pieces]
        return self.intercept + np.concatenate([np.empty(0), *parts])
