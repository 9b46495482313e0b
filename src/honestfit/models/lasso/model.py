"""A fitted lasso: the terms that it kept, and their coefficients."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Inputs, piece_rows
from honestfit.features.interactions.design import Design
from honestfit.models.lasso.term_table import basis, multiply
from honestfit.state import State, StateDict


@dataclass(frozen=True, eq=False)
class LassoModel:
    """Predicts an intercept plus the kept terms times their coefficients."""

    design: Design
    intercept: float
    terms: Ints  # the rows of the design's `TermTable` that were kept
    coefficients: Floats

    contains_rows: ClassVar[bool] = False

    def predict(self, inputs: Inputs) -> Floats:
        width = len(self.terms) + 3 * sum(self.design.encoding.widths())
        parts = [
            self.coefficients @ multiply(basis(self.design, piece), self.terms)
            for piece in inputs.pieces(piece_rows(width))
        ]
        return self.intercept + np.concatenate([np.empty(0), *parts])

    def state(self) -> StateDict:
        return {
            "kind": "lasso",
            "design": self.design.state(),
            "intercept": self.intercept,
            "terms": self.terms,
            "coefficients": self.coefficients,
        }

    @classmethod
    def from_state(cls, state: State) -> "LassoModel":
        design = Design.from_state(state.part("design"))
        factors = len(basis(design, design.encoding.extreme_rows()))
        terms = state.ints("terms", None, max(design.order, 1), within=range(-1, factors))
        return cls(
            design, state.number("intercept"), terms, state.floats("coefficients", len(terms))
        )
