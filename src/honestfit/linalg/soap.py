"""The SOAP optimiser for a matrix of weights (Vyas et al., 2024)."""

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]
_MEAN_DECAY, _SQUARE_DECAY, _COVARIANCE_DECAY = 0.9, 0.99, 0.9
_STEPS_PER_COVARIANCE, _STEPS_PER_BASIS, _EARLY_BASES = 4, 64, (1, 8, 24)
_LARGEST_BASIS = 256  # a longer side is left unrotated, as its eigenvectors would cost too much


class Soap:
    """Adam, run in the eigenvectors of the running means of GG' and G'G, for gradients G.

    On smooth regression problems it needs several times fewer steps than Adam does.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._steps = 0
        self._mean, self._square = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        self._sides = [side for side in (0, 1) if 1 < shape[side] <= _LARGEST_BASIS]
        self._bases = {side: np.eye(shape[side], dtype=np.float32) for side in self._sides}
        self._covariances = {side: np.zeros_like(self._bases[side]) for side in self._sides}

    def direction(self, gradient: Singles) -> Singles:
        """Return the direction to step against, whose entries are of the order of 1."""
        self._steps += 1
        if self._steps % _STEPS_PER_COVARIANCE == 0 or self._steps < _EARLY_BASES[1]:
            for side, covariance in self._covariances.items():
                covariance *= _COVARIANCE_DECAY
                covariance += gradient.T @ gradient if side else gradient @ gradient.T
        if self._steps % _STEPS_PER_BASIS == 0 or self._steps in _EARLY_BASES:
            self._renew_bases()
        for side, basis in self._bases.items():
            gradient = _rotated(gradient, basis, side)
        self._mean += (1 - _MEAN_DECAY) * (gradient - self._mean)
        self._square += (1 - _SQUARE_DECAY) * (gradient * gradient - self._square)
        unbiasing = (1 - _SQUARE_DECAY**self._steps) ** 0.5 / (1 - _MEAN_DECAY**self._steps)
        direction: Singles = unbiasing * self._mean / (np.sqrt(self._square) + 1e-8)
        for side, basis in self._bases.items():
            direction = _rotated(direction, basis.T, side)
        return direction

    def _renew_bases(self) -> None:
        """Take the covariances' eigenvectors anew, and carry the running moments over to them."""
        for side, covariance in self._covariances.items():
            basis = np.linalg.eigh(covariance)[1]
            change = self._bases[side].T @ basis
            self._mean = _rotated(self._mean, change, side)
            self._square = _rotated(self._square, change * change, side)
            self._bases[side] = basis


def _rotated(matrix: Singles, basis: Singles, side: int) -> Singles:
    """Express the matrix's columns (side 0) or its rows (side 1) in this basis."""
    return matrix @ basis if side else basis.T @ matrix
