"""The compiled loops of the network. They need no sine or exponential, so that they vectorise.

Matrices have shape (units, rows), and may be in single or double precision.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from honestfit.runtime.compiled import compiled

Matrix = NDArray[np.floating[Any]]


@compiled
def activate(values: Matrix, slopes: Matrix) -> None:
    """Replace each value a by a·(1 + a/√(1 + a²))/2, a smooth ramp, and store its slope.

    The last unit is set to 1, and so gives the next layer its intercepts.
    """
    half, one = np.float32(0.5), np.float32(1)
    for unit in range(len(values) - 1):
        for i in range(values.shape[1]):
            value = values[unit, i]
            inverse = one / np.sqrt(one + value * value)
            gate = half + half * value * inverse
            values[unit, i] = value * gate
            slopes[unit, i] = gate + half * value * inverse * inverse * inverse
    values[-1], slopes[-1] = 1, 0


@compiled
def wave(values: Matrix, slopes: Matrix) -> None:
    """Replace each value by a wave of period 1 and height ¼, made of parabolas; store its slope."""
    half, two, four = np.float32(0.5), np.float32(2), np.float32(4)
    for unit in range(len(values)):
        for i in range(values.shape[1]):
            offset = values[unit, i] - np.floor(values[unit, i] + half)
            values[unit, i] = four * offset * (half - abs(offset))
            slopes[unit, i] = two - two * four * abs(offset)
