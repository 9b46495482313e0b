"""The network's weights, with its forward and backward passes."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Ints

Matrix = NDArray[np.floating[Any]]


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

    @property
    def arrays(self) -> list[Matrix]:
        return [self.waves, *self.matrices]

    def forward(self, columns: Matrix) -> tuple[Matrix, list[tuple[Matrix, Matrix]]]:
        """Return the output for `columns`, of shape (columns, rows), and what `backward` needs.

        That is each layer's input, with the slopes of the activation or the waves that made it.
        """
        from honestfit.models.network.loops import activate, wave

        values = np.empty((self.matrices[0].shape[1], columns.shape[1]), dtype=columns.dtype)
        values[: len(columns)], values[-1] = columns, 1
        angles = values[len(columns) : -1]
        angles[:] = values[self.waved] * self.waves[0, :, None] + self.waves[1, :, None]
        slopes = np.empty_like(angles)
        wave(angles, slopes)
        trace = [(values, slopes)]
        for matrix in self.matrices[:-1]:
            values = matrix @ values
            slopes = np.empty_like(values)
            activate(values, slopes)
            trace.append((values, slopes))
        return (self.matrices[-1] @ values)[0], trace

    def backward(self, trace: list[tuple[Matrix, Matrix]], by_output: Matrix) -> list[Matrix]:
        """Carry a gradient by the output back to `arrays`."""
        gradients, by_values = [], by_output[None]
        for matrix, (values, slopes) in zip(self.matrices[:0:-1], trace[:0:-1], strict=True):
            gradients.append(by_values @ values.T)
            by_values = np.dot(matrix.T, by_values)
            by_values *= slopes
        values, slopes = trace[0]
        gradients.append(by_values @ values.T)
        by_angles = (self.matrices[0][:, -len(self.waved) - 1 : -1].T @ by_values) * slopes
        by_waves = np.array([np.vecdot(by_angles, values[self.waved]), by_angles.sum(axis=1)])
        return [by_waves, *gradients[::-1]]
