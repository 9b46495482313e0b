"""A Gaussian fit with a prior variance for each block of columns, from cross-products alone.

With ratio λ = noise variance / prior variance for each column, A = XᵀWX + diag(λ) and
β = A⁻¹XᵀWy. A column uses 1 - λ·(A⁻¹)ⱼⱼ degrees of freedom, and the marginal likelihood is
stationary where a block's λ = σ²·(its degrees of freedom) / ‖its β‖² (MacKay's fixed point).
"""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.linalg import lapack

# Cross-products resolve nothing finer than these shares of the target's and a block's squares.
LEAST_NOISE = 1e-12
_LEAST_RATIO, _GREATEST_RATIO = 1e-11, 1e8


@dataclass(frozen=True, eq=False)
class NormalEquations:
    """XᵀWX, XᵀWy and yᵀWy. Column 0 is the intercept, which is block 0 and never shrunk."""

    gram: Floats
    moments: Floats
    squares: float
    rows: int
    owner: Ints  # each column's block

    def by_block(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.owner, values), dtype=np.float64)

    def only(self, blocks: Bools) -> "NormalEquations":
        if blocks.all():
            return self
        kept = np.flatnonzero(blocks[self.owner])
        owner = (np.cumsum(blocks) - 1)[self.owner[kept]]
        gram = self.gram.take(kept, axis=0).take(kept, axis=1)
        return NormalEquations(gram, self.moments[kept], self.squares, self.rows, owner)

    def coefficients(self, ratios: Floats) -> Floats:
        return lapack.cholesky_solve(self.factor(self.bounded(ratios)), self.moments)

    def decompose(self, ratios: Floats, turn: Ints) -> tuple[Floats, Floats]:
        """Return the coefficients, and a sequential decomposition of the variance.

        Each block gets the share that it adds to those before it in `turn`, which starts with the
        intercept.
        """
        order = np.argsort(np.argsort(turn)[self.owner], kind="stable")
        gram = self.gram.take(order, axis=0).take(order, axis=1)
        factor = _factor(gram, self.bounded(ratios)[self.owner[order]])
        coefficients = lapack.cholesky_solve(factor, self.moments[order])
        back = np.argsort(order)
        explained = self.by_block((coefficients @ np.tril(factor))[back] ** 2)
        total = max(self.squares - explained[0], explained[1:].sum())
        return coefficients[back], explained / (total or 1.0)

    def signal_to_noise(self, ratios: Floats) -> float:
        """Return the variance that the prior expects of the fit, over that of the noise."""
        weight = self.gram[0, 0] or 1.0
        variances = self.by_block(np.diag(self.gram) / weight - (self.gram[0] / weight) ** 2)
        return float(np.sum(variances[1:].clip(min=0) / ratios[1:]))

    def bounded(self, ratios: Floats) -> Floats:
        energy = np.maximum(self.by_block(np.diag(self.gram)), 1.0)
        bounded = np.clip(ratios, _LEAST_RATIO * energy, _GREATEST_RATIO * energy)
        bounded[0] = 0.0
        return bounded

    def factor(self, ratios: Floats) -> Floats:
        return _factor(self.gram.copy(), ratios[self.owner])


def _factor(gram: Floats, penalty: Floats) -> Floats:
    gram.flat[:: len(gram) + 1] += penalty
    gram[0, 0] = gram[0, 0] or 1.0  # a fold with no rows
    return lapack.cholesky(gram)


@dataclass(frozen=True, eq=False)
class Posterior:
    """The fit at given variances.

    `ratios`, `freedom` and `support` have an entry for each block.
    """

    coefficients: Floats
    noise: float
    log_evidence: float
    ratios: Floats  # one step on from those that gave the coefficients
    freedom: Floats
    support: Floats  # roughly the log evidence that would be lost without the block


def step(normal: NormalEquations, ratios: Floats) -> Posterior:
    """Solve at these ratios, and move them towards the marginal likelihood's maximum."""
    ratios = normal.bounded(ratios)
    factor, penalty = normal.factor(ratios), ratios[normal.owner]
    coefficients = lapack.cholesky_solve(factor, normal.moments)
    log_volume = 2 * np.log(np.diag(factor)).sum() - np.log(penalty[1:]).sum()
    inverse = lapack.invert_factor(factor)
    spread = np.einsum("ij,ij->j", inverse, inverse)
    unexplained = max(
        normal.squares - float(coefficients @ normal.moments), LEAST_NOISE * normal.squares
    )
    contrasts = max(normal.rows - 1, 1)
    noise = max(unexplained / contrasts, 1e-280)
    left = np.clip(penalty * spread, 1e-300, 1.0)
    freedom = normal.by_block(1 - left)
    size = normal.by_block(coefficients**2 / noise)
    return Posterior(
        coefficients,
        noise,
        float(-(contrasts * np.log(noise) + log_volume) / 2),
        normal.bounded((freedom + 1e-12) / (size + 1e-100)),
        freedom,
        normal.by_block(coefficients**2 / (noise * spread) + np.log(left)) / 2,
    )
