"""The Adam optimiser (Kingma and Ba, 2015)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

MEAN_DECAY, SQUARE_DECAY = 0.9, 0.99


class Adam:
    """Moves each entry by the running mean of its gradient over its running root mean square."""

    def __init__(self, rates: Sequence[float]) -> None:
        """Take one learning rate for each array that will be optimised."""
        self._rates, self._steps = rates, 0
        self._means: list[Any] = [0.0] * len(rates)
        self._squares: list[Any] = [0.0] * len(rates)

    def step(
        self, arrays: Sequence[NDArray[Any]], gradients: Sequence[NDArray[Any]], pace: float
    ) -> list[NDArray[Any]]:
        """Return the arrays after one step down the gradients, with the rates times `pace`."""
        self._steps += 1
        pace *= (1 - SQUARE_DECAY**self._steps) ** 0.5 / (1 - MEAN_DECAY**self._steps)
        moved = []
        for j, (array, gradient) in enumerate(zip(arrays, gradients, strict=True)):
            self._means[j] += (1 - MEAN_DECAY) * (gradient - self._means[j])
            self._squares[j] += (1 - SQUARE_DECAY) * (gradient**2 - self._squares[j])
            direction = self._means[j] / (np.sqrt(self._squares[j]) + 1e-8)
            moved.append(array - pace * self._rates[j] * direction)
        return moved
