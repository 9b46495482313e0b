"""What refitting without a row, or a block of rows, would give, without refitting.

With P = I - H, the held-out residuals of a block g are P_gg⁻¹ (Py)_g. Here P = P₀ + λQ, where
P₀ belongs to least squares and Q = U (S² + λ)⁻¹ Uᵀ. Where P₀ vanishes (leverage one) the
residual is the limit as λ → 0, which Q alone decides. Nothing is found by subtracting from 1
a leverage that is close to it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.models.linear.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class RowErrors:
    """Residuals in shape (penalties, rows), multiplied by the square root of each row's weight."""

    residual: Floats
    one_minus_leverage: Floats
    held_out: Floats


@dataclass(frozen=True, eq=False)
class RowSpectrum:
    """The rows of U and the least-squares residuals, from which held-out residuals follow."""

    spectrum: Spectrum
    vectors: Floats  # Uᵀ, shape (rank, rows)
    constant: Floats  # the intercept's unit vector
    residual: Floats  # of least squares
    one_minus_leverage: Floats  # of least squares; exactly 0 at leverage one
    zero: float  # a value of 1 - leverage this small is rounding error

    def errors(self, penalties: Floats, squared: Floats | None = None) -> RowErrors:
        """Leave out one row at a time. `squared` is `vectors**2`, if already at hand."""
        reach = 1 / (self.spectrum.eigenvalues + penalties[:, None])
        squared = self.vectors**2 if squared is None else squared
        q_y = (reach * self.spectrum.projections).astype(squared.dtype) @ self.vectors
        q_diagonal = reach.astype(squared.dtype) @ squared
        residual = self.residual + penalties[:, None] * q_y
        one_minus_leverage = self.one_minus_leverage + penalties[:, None] * q_diagonal
        if (alone := self.one_minus_leverage == 0).any():
            held_out = np.where(alone, q_y, residual) / np.where(
                alone, q_diagonal, one_minus_leverage
            )
            return RowErrors(residual, one_minus_leverage, held_out)
        return RowErrors(residual, one_minus_leverage, residual / one_minus_leverage)

    def without_units(self, penalty: float, unit: Ints) -> Floats:
        """Return each row's residual when its whole unit is left out."""
        held_out = np.empty(len(unit))
        for blocks in _blocks_by_size(unit):
            held_out[blocks] = self.without_blocks(penalty, blocks)
        return held_out

    def without_blocks(self, penalty: float, blocks: Ints) -> Floats:
        """Return held-out residuals for equally large blocks of rows, given as (blocks, size)."""
        basis = np.concatenate([self.constant[blocks][..., None], self.vectors.T[blocks]], axis=2)
        residual = self.residual[blocks][..., None]
        if basis.shape[1] <= basis.shape[2]:
            return np.asarray(self._solve(penalty, basis, residual)[..., 0])
        # A block with more rows than the fit has directions moves only within their span.
        span, basis = np.linalg.qr(basis)
        inside = span.mT @ residual
        return np.asarray(residual + span @ (self._solve(penalty, basis, inside) - inside))[..., 0]

    def refitted_without(self, penalty: float, block: Bools) -> Floats:
        """Return a block's held-out residuals by a real refit.

        This is for a block that the other rows barely inform.
        """
        basis = np.vstack([self.constant, self.vectors]).T
        y = self.residual + self.spectrum.projections @ self.vectors
        prior = np.diag(np.append(0, np.sqrt(penalty / self.spectrum.eigenvalues)))
        targets = np.append(y[~block], np.zeros(len(prior)))
        solution = np.linalg.lstsq(np.vstack([basis[~block], prior]), targets, rcond=1e-13)[0]
        return np.asarray(y[block] - basis[block] @ solution)

    def _solve(self, penalty: float, basis: Floats, residual: Floats) -> Floats:
        one_minus_leverage, axes = np.linalg.eigh(np.eye(basis.shape[1]) - basis @ basis.mT)
        alone = (one_minus_leverage < self.zero)[..., None]
        vectors = axes.mT @ basis[..., 1:]
        scaled = vectors / (self.spectrum.eigenvalues + penalty)
        # In directions of leverage one, the equation is divided through by λ.
        share = np.where(alone, 1.0, penalty)
        matrix = share * (scaled @ vectors.mT) + ~alone * one_minus_leverage[..., None] * np.eye(
            len(axes[0])
        )
        target = share * (scaled @ self.spectrum.projections[:, None]) + ~alone * (
            axes.mT @ residual
        )
        size = np.abs(matrix).max(axis=2, keepdims=True)
        try:
            return np.asarray(axes @ np.linalg.solve(matrix / size, target / size))
        except np.linalg.LinAlgError:  # columns so unequal in scale that Q has lost a direction
            return np.asarray(axes @ np.linalg.pinv(matrix / size) @ (target / size))

    def precision(self, penalty: float, least_squares: Floats) -> tuple[Floats, Floats]:
        """Return P and Py. `least_squares` holds rows whose outer products sum to P₀."""
        root = np.sqrt(self.spectrum.unexplained(np.array([penalty]))[0])
        factor = np.vstack([self.vectors * root[:, None], least_squares])
        py = self.residual + (root**2 * self.spectrum.projections) @ self.vectors
        return factor.T @ factor, py


def _blocks_by_size(unit: Ints) -> Iterator[Ints]:
    order = np.argsort(unit, kind="stable")
    _, starts, sizes = np.unique(unit[order], return_index=True, return_counts=True)
    for size in np.unique(sizes):
        yield order[starts[sizes == size][:, None] + np.arange(size)]


def block_residuals(precision: Floats, py: Floats, block: Ints) -> Floats:
    """Return the held-out residuals of `block`, from P and Py at a positive penalty."""
    return np.asarray(np.linalg.solve(precision[np.ix_(block, block)], py[block]))


def loo_squares_without(precision: Floats, py: Floats, block: Ints) -> float:
    """Return the leave-one-out sum of squares of the fit that never saw `block`.

    That fit's P is the Schur complement of P_gg, so all folds share one P.
    """
    whiten = np.linalg.inv(np.linalg.cholesky(precision[np.ix_(block, block)]))
    coupling = whiten @ precision[block]
    residual = np.delete(py - (whiten @ py[block]) @ coupling, block)
    one_minus_leverage = np.delete(
        precision.diagonal() - np.einsum("ij,ij->j", coupling, coupling), block
    )
    return float(np.sum((residual / one_minus_leverage) ** 2))
