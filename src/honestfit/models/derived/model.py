"""A model that first derives new predictors from the user's columns, and then predicts."""

from dataclasses import dataclass, replace

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.features.calendar import Calendar
from honestfit.features.numeric_ids import NumericIds
from honestfit.features.pooling import Pooling
from honestfit.models.base import Fit, Model, SavableModel
from honestfit.state import State, StateDict, require

Derivation = Calendar | NumericIds | Pooling


@dataclass(frozen=True, eq=False)
class DerivedModel:
    """`inner` applied to the predictors that `step` derives."""

    step: Derivation
    inner: Model

    @property
    def contains_rows(self) -> bool:
        return isinstance(self.inner, SavableModel) and self.inner.contains_rows

    def predict(self, inputs: Inputs) -> Floats:
        return self.inner.predict(self.step(inputs))

    def state(self) -> StateDict:
        assert isinstance(self.inner, SavableModel)
        return {"kind": "derived", "step": self.step.state(), "inner": self.inner.state()}

    @classmethod
    def from_state(cls, state: State) -> "DerivedModel":
        step = state.part("step").restored()
        require(isinstance(step, Derivation), "step")
        return cls(step, state.part("inner").restored())


def derived_fit(fit: Fit, step: Derivation, derived: dict[str, tuple[str, ...]]) -> Fit:
    """Put `step` before a fit's model, and record what it derives from each column."""
    tuning = replace(fit.tuning, derived=derived | fit.tuning.derived)
    return replace(fit, model=DerivedModel(step, fit.model), tuning=tuning)
