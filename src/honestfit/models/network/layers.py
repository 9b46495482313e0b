"""The network's weights, with its forward and backward passes."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from honestfit.arrays import Floats, Ints, Matrix


class Trace(NamedTuple):
    """Each layer's input in a forward pass, of shape (units, rows)."""

    values: tuple[Matrix, ...]
    slopes: tuple[Matrix, ...]  # of the waves or the activation that made the values


@dataclass(frozen=True, eq=False)
class Layers:
    """The first layer takes the columns, waves in some of them, and a constant.

    Each wave has a learned frequency and phase. Waves let a few smooth units follow fine detail in
    one predictor, such as a latitude.
    """

    waved: Ints  # the column of each wave
    waves: Matrix  # (2, waves): the frequencies and the phases
    matrices: tuple[Matrix, ...]  # (outputs, inputs) for each layer; the last has one output

    @classmethod
    def random(
        cls, columns: int, waved: Ints, hidden: tuple[int, ...], rng: np.random.Generator
    ) -> "Layers":
        """Start with waves of about one period per standard deviation, and with outputs near 0."""
        waves = np.array([rng.normal(size=len(waved)), rng.random(len(waved))])
        sizes = [columns + len(waved) + 1, *hidden, 1]
        variances = [1 / (columns + 1), *(1 / size for size in hidden[:-1]), 0.01 / hidden[-1]]
        matrices = tuple(
            rng.normal(0, np.sqrt(variance), (outputs, inputs)).astype(np.float32)
            for (inputs, outputs), variance in zip(pairwise(sizes), variances, strict=True)
        )
        return cls(waved, waves.astype(np.float32), matrices)

    @classmethod
    def of(cls, waved: Ints, arrays: Iterable[Matrix]) -> "Layers":
        """Return the layers with these `arrays`."""
        waves, *matrices = arrays
        return cls(waved, waves, tuple(matrices))

    @property
    def arrays(self) -> tuple[Matrix, ...]:
        return self.waves, *self.matrices

    def forward(self, scaled: Matrix, picked: Ints) -> tuple[Matrix, Trace]:
        """Return the output for the `picked` rows of `scaled`, and what `backward` needs.

        The arithmetic is in the precision of the layers.
        """
        from honestfit.models.network.loops import forward

        def empty(units: int) -> Matrix:
            return np.empty((units, len(picked)), self.waves.dtype)

        values = tuple(empty(matrix.shape[1]) for matrix in self.matrices)
        slopes = empty(len(self.waved)), *(empty(len(matrix)) for matrix in self.matrices[:-1])
        output = forward(scaled, picked, self.waved, self.waves, self.matrices, values, slopes)
        return output, Trace(values, slopes)

    def backward(self, trace: Trace, by_output: Floats) -> tuple[Matrix, ...]:
        """Carry a gradient by the output back to `arrays`."""
        from honestfit.models.network.loops import backward

        gradients = tuple(np.empty_like(array) for array in self.arrays)
        by_last = by_output[None].astype(self.waves.dtype)
        backward(by_last, self.waved, self.matrices, trace.values, trace.slopes, gradients)
        return gradients
