"""Crossed random effects: r = Σₖ uₖ[levelₖ] + e, with uₖ ~ N(0, σₖ²) and e ~ N(0, σ²/w).

The variances come from the method of moments, and the effects are their best linear unbiased
predictions. All the categories are fitted together, so that a film is not credited with the
generosity of the people who happened to rate it.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import scipy

from honestfit.arrays import Bools, Floats, Ints
from honestfit.features.moments import z_scores

# Bounds on σ²/σₖ². The upper one is finite so that a category with no effect still has an order.
_PENALTIES = (1e-2, 1e4)
_TOLERANCE, _MOST_ITERATIONS = 1e-4, 100  # of conjugate gradients


class RandomEffects:
    """The model for some rows. `codes` has shape (categories, rows), and -1 where there is none."""

    def __init__(self, codes: Ints, sizes: Sequence[int], residual: Floats, w: Floats) -> None:
        self.residual, self.w = residual, w / w.mean()
        self.penalties = _variance_ratios(codes, residual, self.w)
        self._penalty_by_level = np.repeat(self.penalties, sizes)
        self._starts = np.cumsum([0, *sizes])
        # Each row of the table has one entry for each category, which is 0 if it has no level.
        columns = (codes.clip(min=0) + self._starts[:-1, None]).T.ravel().astype(np.int32)
        entries = (codes >= 0).T.ravel().astype(np.float64)
        row_starts = np.arange(0, len(columns) + 1, len(sizes), dtype=np.int32)
        self._indicators = scipy.sparse.csr_array(
            (entries, columns, row_starts), shape=(len(w), self._starts[-1])
        )

    def effects(self, included: Bools) -> list[Floats]:
        """Return each category's effects, learned from the `included` rows alone.

        With Z the levels' indicators, conjugate gradients solve (ZᵀWZ + Λ)u = ZᵀWr. They start
        from 0, since a start that had seen the other rows would leave a trace of their targets.
        """
        z, w = self._indicators, self.w * included
        diagonal = z.T @ w + self._penalty_by_level
        shape = len(diagonal), len(diagonal)

        def times(u: Floats) -> Floats:
            return np.asarray(z.T @ (w * (z @ u)) + self._penalty_by_level * u)

        effects, _ = scipy.sparse.linalg.cg(
            scipy.sparse.linalg.LinearOperator(shape, times, dtype=np.float64),
            z.T @ (w * self.residual),
            rtol=_TOLERANCE,
            maxiter=_MOST_ITERATIONS,
            M=scipy.sparse.diags_array(1 / diagonal),
        )
        return np.split(effects, self._starts[1:-1])

    def shrunk_means(self, values: Floats, included: Bools) -> list[Floats]:
        """Return each level's mean of centred `values`, shrunk as much as a lone effect is."""
        z, w = self._indicators, self.w * included
        means = z.T @ (w * values) / (z.T @ w + self._penalty_by_level)
        return np.split(means, self._starts[1:-1])

    def totals(self, values: Floats) -> list[Floats]:
        """Return each category's sums of `values` by level."""
        return np.split(self._indicators.T @ values, self._starts[1:-1])


def _variance_ratios(codes: Ints, residual: Floats, w: Floats) -> Floats:
    """Estimate σ²/σₖ² for each category by Henderson's first method, for weights of mean 1.

    The product of two rows' residuals has as its mean the sum of σₖ² over the categories in which
    they share a level. Summing the products within each category's levels gives one equation per
    category. Each level's sum is divided by its weight, so that a few large ones do not decide.
    """
    weighted = w * z_scores(residual[None], w)[0]
    if not weighted.any():
        return np.full(len(codes), _PENALTIES[1])
    products = np.empty(len(codes))
    pairs = np.empty((len(codes), len(codes)))
    codes = codes + 1  # so that level 0 holds the rows that have none
    inverse_weights = []
    for j, level in enumerate(codes):
        weights = np.bincount(level, w)
        weights[0] = 0
        inverse_weights.append(1 / np.where(weights > 0, weights, np.inf))
        products[j] = inverse_weights[j] @ _pair_sums(level, weighted)
        pairs[j, j] = inverse_weights[j] @ _pair_sums(level, w)
    for j, k in combinations(range(len(codes)), 2):
        size = len(inverse_weights[k])
        joint, level = np.unique(codes[j].astype(np.int64) * size + codes[k], return_inverse=True)
        of_j, of_k = np.divmod(joint, size)
        shared = np.where((of_j > 0) & (of_k > 0), _pair_sums(level, w), 0.0)
        pairs[j, k] = inverse_weights[j][of_j] @ shared
        pairs[k, j] = inverse_weights[k][of_k] @ shared
    variances = scipy.optimize.nnls(pairs, products)[0]
    noise = max(1 - variances.sum(), _PENALTIES[0])
    return np.asarray(np.clip(noise / np.maximum(variances, 1e-300), *_PENALTIES))


def _pair_sums(level: Ints, values: Floats) -> Floats:
    """Return each level's sum of vᵢvⱼ over its ordered pairs of different rows: (Σv)² - Σv²."""
    return np.asarray(np.bincount(level, values) ** 2 - np.bincount(level, values**2), np.float64)
