"""The compiled steps of `Soap`, which describes their arguments."""

import numpy as np

from honestfit.arrays import Floats, Matrix
from honestfit.linalg.adam import MEAN_DECAY, SQUARE_DECAY
from honestfit.runtime.compiled import compiled

Matrices = tuple[Matrix, ...]
_COVARIANCE_DECAY = 0.9


@compiled
def add_covariances(gradients: Matrices, covariances: Matrices) -> None:
    """Add GG' and G'G to their decaying sums, for each gradient G."""
    for j in range(len(gradients)):
        gradient, of_columns, of_rows = gradients[j], covariances[2 * j], covariances[2 * j + 1]
        if len(of_columns):
            _mix(of_columns, _COVARIANCE_DECAY, np.dot(gradient, gradient.T), 1.0)
        if len(of_rows):
            _mix(of_rows, _COVARIANCE_DECAY, np.dot(gradient.T, gradient), 1.0)


@compiled
def move(
    matrices: Matrices,
    gradients: Matrices,
    bases: Matrices,
    means: Matrices,
    squares: Matrices,
    averages: Matrices,
    rates: Floats,
    decays: Floats,
    step: int,
) -> None:
    """Rotate each gradient, take Adam's direction, rotate that back, and step against it."""
    unbiasing = (1 - SQUARE_DECAY**step) ** 0.5 / (1 - MEAN_DECAY**step)
    recent = min(1.0, 10 / step)
    for j in range(len(matrices)):
        gradient, left, right = gradients[j], bases[2 * j], bases[2 * j + 1]
        if len(left):
            gradient = np.dot(left.T, gradient)
        if len(right):
            gradient = np.dot(gradient, right)
        direction = _adam_direction(gradient, means[j], squares[j])
        if len(left):
            direction = np.dot(left, direction)
        if len(right):
            direction = np.dot(direction, right.T)
        _mix(matrices[j], 1 - rates[j] * decays[j], direction, -rates[j] * unbiasing)
        _mix(averages[j], 1 - recent, matrices[j], recent)


@compiled
def _adam_direction(gradient: Matrix, mean: Matrix, square: Matrix) -> Matrix:
    """Update the gradient's running mean and mean square, and return mean / √(mean square)."""
    to_mean, to_square = np.float32(1 - MEAN_DECAY), np.float32(1 - SQUARE_DECAY)
    direction = np.empty_like(gradient)
    for i in range(len(gradient)):
        for k in range(gradient.shape[1]):
            mean[i, k] += to_mean * (gradient[i, k] - mean[i, k])
            square[i, k] += to_square * (gradient[i, k] * gradient[i, k] - square[i, k])
            direction[i, k] = mean[i, k] / (np.sqrt(square[i, k]) + np.float32(1e-8))
    return direction


@compiled
def _mix(total: Matrix, kept: float, other: Matrix, added: float) -> None:
    """Set `total` to `kept` times itself plus `added` times `other`."""
    for i in range(len(total)):
        for k in range(total.shape[1]):
            total[i, k] = np.float32(kept) * total[i, k] + np.float32(added) * other[i, k]
