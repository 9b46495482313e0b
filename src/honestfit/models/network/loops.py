"""The compiled loops of the network. They need no sine or exponential, so that they vectorise.

Matrices have shape (units, rows), and may be in single or double precision. A whole pass is one
call, since its many small products would otherwise keep threads waiting for the GIL.
"""

import numpy as np

from honestfit.arrays import Ints, Matrix
from honestfit.runtime.compiled import compiled


@compiled
def forward(
    scaled: Matrix,
    picked: Ints,
    waved: Ints,
    waves: Matrix,
    matrices: tuple[Matrix, ...],
    values: tuple[Matrix, ...],
    slopes: tuple[Matrix, ...],
) -> Matrix:
    """Return the output for the `picked` rows of `scaled`, and fill in `Trace`'s two fields."""
    inputs, columns = values[0], scaled.shape[1]
    for i in range(len(picked)):
        for column in range(columns):
            inputs[column, i] = scaled[picked[i], column]
        inputs[-1, i] = 1
    for k in range(len(waved)):
        for i in range(len(picked)):
            inputs[columns + k, i] = inputs[waved[k], i] * waves[0, k] + waves[1, k]
    _wave(inputs[columns:-1], slopes[0])
    for layer in range(1, len(matrices)):
        np.dot(matrices[layer - 1], values[layer - 1], values[layer])
        _activate(values[layer], slopes[layer])
    output: Matrix = np.dot(matrices[-1], values[-1])[0]
    return output


@compiled
def backward(
    by_output: Matrix,
    waved: Ints,
    matrices: tuple[Matrix, ...],
    values: tuple[Matrix, ...],
    slopes: tuple[Matrix, ...],
    gradients: tuple[Matrix, ...],
) -> None:
    """Fill in the `gradients` by the waves and by each matrix, from one of shape (1, rows)."""
    by_values = by_output
    for layer in range(len(matrices) - 1, -1, -1):
        np.dot(by_values, values[layer].T, gradients[layer + 1])
        by_values = np.dot(matrices[layer].T, by_values)
        if layer:
            _multiply(by_values, slopes[layer])
    by_angles = by_values[-len(waved) - 1 : -1]
    _multiply(by_angles, slopes[0])
    for k in range(len(waved)):
        by_frequency = by_phase = 0.0
        for i in range(by_angles.shape[1]):
            by_frequency += by_angles[k, i] * values[0][waved[k], i]
            by_phase += by_angles[k, i]
        gradients[0][0, k], gradients[0][1, k] = by_frequency, by_phase


@compiled
def _multiply(values: Matrix, factors: Matrix) -> None:
    for unit in range(len(values)):
        for i in range(values.shape[1]):
            values[unit, i] *= factors[unit, i]


@compiled
def _activate(values: Matrix, slopes: Matrix) -> None:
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
    for i in range(values.shape[1]):
        values[-1, i], slopes[-1, i] = 1, 0


@compiled
def _wave(values: Matrix, slopes: Matrix) -> None:
    """Replace each value by a wave of period 1 and height ¼, made of parabolas; store its slope."""
    half, two, four = np.float32(0.5), np.float32(2), np.float32(4)
    for unit in range(len(values)):
        for i in range(values.shape[1]):
            offset = values[unit, i] - np.floor(values[unit, i] + half)
            values[unit, i] = four * offset * (half - abs(offset))
            slopes[unit, i] = two - two * four * abs(offset)
