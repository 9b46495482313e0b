"""Fitted linear models, stored as coefficients or as dual weights on the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.features.basis import Basis, expanded
from honestfit.features.interactions.design import Design
from honestfit.models.base import Model
from honestfit.state import State, StateDict

_KERNEL_ENTRIES, _MOST_COLUMNS = 2_000_000, 100_000
_FEW_COEFFICIENTS_PER_ROW = 20
_STEP_COST = 10_000  # of one numpy call, in entries


@dataclass(frozen=True, eq=False)
class ColumnModel:
    """Predicts an intercept plus the design times its coefficients."""

    design: Basis
    intercept: float
    coefficients: Floats

    contains_rows: ClassVar[bool] = False

    def predict(self, inputs: Inputs) -> Floats:
        return self.intercept + self.design.combine(inputs, self.coefficients)

    def state(self) -> StateDict:
        return {
            "kind": "linear",
            "design": self.design.state(),
            "intercept": self.intercept,
            "coefficients": self.coefficients,
        }

    @classmethod
    def from_state(cls, state: State) -> "ColumnModel":
        design: Basis = state.part("design").restored()
        return cls(design, state.number("intercept"), state.floats("coefficients", design.count))


@dataclass(frozen=True, eq=False)
class KernelModel:
    """Predicts through the kernel. The coefficients are Xᵀ dual, and need not be formed."""

    design: Design
    intercept: float
    rows: Inputs
    dual: Floats

    contains_rows: ClassVar[bool] = True

    def predict(self, inputs: Inputs) -> Floats:
        return np.asarray(_predict_ladder([self], inputs)[0])

    def to_keep(self) -> "ColumnModel | KernelModel":
        """Convert to coefficients where they are few, to predict faster and hold no rows."""
        few = self.design.count < _FEW_COEFFICIENTS_PER_ROW * len(self.rows)
        return self.by_coefficients() if few else self

    def by_coefficients(self) -> ColumnModel:
        return ColumnModel(self.design, self.intercept, self.design.correlate(self.rows, self.dual))

    def state(self) -> StateDict:
        return {
            "kind": "dual_linear",
            "design": self.design.state(),
            "intercept": self.intercept,
            "rows": self.rows.state(),
            "dual": self.dual,
        }

    @classmethod
    def from_state(cls, state: State) -> "KernelModel":
        design = Design.from_state(state.part("design"))
        rows = design.encoding.layout.inputs_from_state(state.part("rows"))
        return cls(design, state.number("intercept"), rows, state.floats("dual", len(rows)))


def predict_all(models: Sequence[Model], inputs: Inputs) -> Floats:
    """Predict with each model, in shape (models, rows). Kernel models of one ladder share work."""
    predictions = np.empty((len(models), len(inputs)))
    ladders: dict[tuple[int, int, bool], dict[int, KernelModel]] = {}
    for index, model in enumerate(models):
        if isinstance(model, KernelModel):
            design = model.design
            key = id(model.rows.numbers), design.gap_count, design.clamp
            ladders.setdefault(key, {})[index] = model
        else:
            predictions[index] = model.predict(inputs)
    for ladder in ladders.values():
        predictions[list(ladder)] = _predict_ladder(list(ladder.values()), inputs)
    return predictions


def _predict_ladder(models: list[KernelModel], inputs: Inputs) -> Floats:
    """Predict with models of the same training rows, through their columns or their kernels."""
    highest = max(models, key=lambda model: model.design.order)
    design, known, new = highest.design, len(highest.rows), len(inputs)
    by_kernels = known * new * len(design.blocks) * design.order
    by_columns = (known + new) * design.count * (1 + len(models) / 8) + _STEP_COST * len(
        design.blocks
    ) * design.order
    predict = (
        _by_columns if design.count < _MOST_COLUMNS and by_columns < by_kernels else _by_kernels
    )
    intercepts = np.array([[model.intercept] for model in models])
    return np.asarray(predict(models, highest, inputs) + intercepts)


def _by_columns(models: list[KernelModel], highest: KernelModel, inputs: Inputs) -> Floats:
    coefficients = highest.design.correlate(highest.rows, np.array([m.dual for m in models]))
    for own, model in zip(coefficients, models, strict=True):
        own[model.design.count :] = 0
    return np.hstack([coefficients @ columns for _, columns in expanded(highest.design, inputs)])


def _by_kernels(models: list[KernelModel], highest: KernelModel, inputs: Inputs) -> Floats:
    lowest = min(model.design.order for model in models)
    predictions = np.empty((len(models), len(inputs)))
    size = max(1, _KERNEL_ENTRIES // len(highest.rows))
    for start in range(0, len(inputs), size):
        rows = slice(start, start + size)
        kernels = highest.design.kernels(inputs.take(rows), highest.rows, lowest)
        for out, model in zip(predictions, models, strict=True):
            out[rows] = kernels[model.design.order - lowest] @ model.dual
    return predictions
