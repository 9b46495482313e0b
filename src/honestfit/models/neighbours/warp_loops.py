"""The compiled loops that bend columns, and that differentiate the bending."""

import numpy as np

from honestfit.arrays import Floats, Singles
from honestfit.runtime.compiled import compiled


@compiled
def bend(values: Singles, heights: Floats, reach: float) -> Singles:
    """Map each column of `values` through a broken line with evenly spaced knots on ±`reach`.

    `heights` has shape (columns, knots). The outer pieces go on beyond the knots.
    """
    bent, pieces = np.empty_like(values), heights.shape[1] - 1
    for i in range(len(values)):
        for c in range(values.shape[1]):
            position = (values[i, c] + reach) * (pieces / (2 * reach))
            piece = min(max(int(position), 0), pieces - 1)
            rise = heights[c, piece + 1] - heights[c, piece]
            bent[i, c] = heights[c, piece] + (position - piece) * rise
    return bent


@compiled
def height_gradients(values: Singles, gradients: Singles, pieces: int, reach: float) -> Floats:
    """Carry gradients by the results of `bend` back to its `heights`."""
    sums = np.zeros((values.shape[1], pieces + 1))
    for i in range(len(values)):
        for c in range(values.shape[1]):
            position = (values[i, c] + reach) * (pieces / (2 * reach))
            piece = min(max(int(position), 0), pieces - 1)
            sums[c, piece] += (1 - position + piece) * gradients[i, c]
            sums[c, piece + 1] += (position - piece) * gradients[i, c]
    return sums
