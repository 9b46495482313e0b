"""The SOAP optimiser for matrices of weights (Vyas et al., 2024)."""

from collections.abc import Sequence

import numpy as np

from honestfit.arrays import Floats, Matrix

_STEPS_PER_COVARIANCE, _STEPS_PER_BASIS, _EARLY_BASES = 4, 64, (1, 8, 24)
_LARGEST_BASIS = 256  # a longer side is left unrotated, as its eigenvectors would cost too much


class Soap:
    """Adam, run in the eigenvectors of the running means of GG' and G'G, for gradients G.

    On smooth regression problems it needs several times fewer steps than Adam does. It moves the
    single-precision `matrices` in place. The first `unrotated` of them get plain Adam, and no
    weight decay.
    """

    def __init__(
        self, matrices: tuple[Matrix, ...], rates: Sequence[float], decay: float, unrotated: int
    ) -> None:
        self._matrices, self._steps = matrices, 0
        rotated = np.arange(len(matrices)) >= unrotated
        self._rates = np.array(rates, dtype=np.float64)
        self._decays: Floats = np.where(rotated, decay, 0.0)
        self._means = tuple(np.zeros_like(matrix) for matrix in matrices)
        self._squares = tuple(np.zeros_like(matrix) for matrix in matrices)
        self._averages = tuple(matrix.copy() for matrix in matrices)
        # Matrix j's columns have basis 2j, and its rows 2j + 1. An empty basis rotates nothing.
        sizes = [
            size if rotates and 1 < size <= _LARGEST_BASIS else 0
            for matrix, rotates in zip(matrices, rotated, strict=True)
            for size in matrix.shape
        ]
        self._bases = tuple(np.eye(size, dtype=np.float32) for size in sizes)
        self._covariances = tuple(np.zeros_like(basis) for basis in self._bases)

    def step(self, gradients: tuple[Matrix, ...], pace: float) -> None:
        """Take one step down the gradients, with the rates times `pace`."""
        from honestfit.linalg.soap_loops import add_covariances, move

        self._steps += 1
        if self._steps % _STEPS_PER_COVARIANCE == 0 or self._steps < _EARLY_BASES[1]:
            add_covariances(gradients, self._covariances)
        if self._steps % _STEPS_PER_BASIS == 0 or self._steps in _EARLY_BASES:
            self._renew_bases()
        running = self._means, self._squares, self._averages
        rates: Floats = pace * self._rates
        move(self._matrices, gradients, self._bases, *running, rates, self._decays, self._steps)

    def averages(self) -> list[Matrix]:
        """Return the matrices' averages over about the last tenth of the steps."""
        return [average.copy() for average in self._averages]

    def _renew_bases(self) -> None:
        """Take the covariances' eigenvectors anew, and carry the running moments over to them."""
        for number, basis in enumerate(self._bases):
            if not len(basis):
                continue
            renewed = np.linalg.eigh(self._covariances[number])[1]
            change = basis.T @ renewed
            j, of_rows = divmod(number, 2)
            for moment, carry in ((self._means[j], change), (self._squares[j], change * change)):
                moment[:] = moment @ carry if of_rows else carry.T @ moment
            basis[:] = renewed
