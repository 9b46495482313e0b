"""Linear models: by coefficients, or by weights on the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.chunk import Inputs
from honestfit.design.design import Design
from honestfit.design.expansion import Basis
from honestfit.models.base import Model

_KERNEL_ENTRIES = 2_000_000


@dataclass(frozen=True)
class ColumnModel:
    design: Basis
    intercept: float
    coefficients: Floats

    def predict(self, inputs: Inputs) -> Floats:
        return self.intercept + self.design.combine(inputs, self.coefficients)


@dataclass(frozen=True)
class KernelModel:
    """The coefficients are Xᵀ dual, and need not be formed."""

    design: Design
    intercept: float
    rows: Inputs
    dual: Floats

    def predict(self, inputs: Inputs) -> Floats:
        return np.asarray(_predict_by_kernels([self], inputs)[0])

    def by_coefficients(self) -> ColumnModel:
        return ColumnModel(self.design, self.intercept, self.design.correlate(self.rows, self.dual))


def predict_all(models: Sequence[Model], inputs: Inputs) -> Floats:
    """Shape (models, rows). Kernel models of one ladder share a single recurrence."""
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
        predictions[list(ladder)] = _predict_by_kernels(list(ladder.values()), inputs)
    return predictions


def _predict_by_kernels(models: list[KernelModel], inputs: Inputs) -> Floats:
    highest = max(models, key=lambda model: model.design.order)
    lowest = min(model.design.order for model in models)
    predictions = np.empty((len(models), len(inputs)))
    size = max(1, _KERNEL_ENTRIES // len(highest.rows))
    for start in range(0, len(inputs), size):
        rows = slice(start, start + size)
        kernels = highest.design.kernels(inputs.take(rows), highest.rows, lowest)
        for out, model in zip(predictions, models, strict=True):
            out[rows] = kernels[model.design.order - lowest] @ model.dual + model.intercept
    return predictions
