"""A fitted formula."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk, Inputs
from honestfit.features.formula.basis import FormulaBasis
from honestfit.models.formula.families import FAMILIES, Family
from honestfit.models.linear.spectrum import EPSILON
from honestfit.state import State, StateDict


@dataclass(frozen=True, eq=False)
class FormulaModel:
    """Predicts the mean of the target, which is the inverse link of the offset plus the terms."""

    basis: FormulaBasis
    family: Family
    coefficients: Floats  # the intercept, and then one for each column of the basis

    contains_rows: ClassVar[bool] = False

    def predict(self, inputs: Inputs) -> Floats:
        return self.family.mean(self.terms(inputs) + self.basis.offset(inputs))

    def terms(self, inputs: Inputs) -> Floats:
        """Return the linear predictor without its offset."""
        return np.asarray(self.coefficients[0] + self.basis.combine(inputs, self.coefficients[1:]))

    def working_rows(self, chunk: Chunk) -> Chunk:
        """Return the working response and weights, whose least squares is one Newton step."""
        terms = self.terms(chunk)
        _, mean, variance = self.family.moments(terms + self.basis.offset(chunk))
        variance = np.maximum(variance, EPSILON)
        return replace(chunk, y=terms + (chunk.y - mean) / variance, w=chunk.w * variance)

    def state(self) -> StateDict:
        return {
            "kind": "formula",
            "basis": self.basis.state(),
            "family": self.family.name,
            "coefficients": self.coefficients,
        }

    @classmethod
    def from_state(cls, state: State) -> "FormulaModel":
        basis = FormulaBasis.from_state(state.part("basis"))
        family = FAMILIES[state.text("family", among=FAMILIES)]
        return cls(basis, family, state.floats("coefficients", basis.count + 1))
