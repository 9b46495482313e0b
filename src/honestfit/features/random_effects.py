"""Crossed random effects: r = Σₖ uₖ[levelₖ] + e, with uₖ ~ N(0, σₖ²) and e ~ N(0, σ²/w).

The variances come from the method of moments, and the effects are their best linear unbiased
predictions. All the categories are fitted together, so that a film is not credited with the
generosity of the people who happened to rate it.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from scipy import optimize, sparse
from scipy.sparse.linalg import LinearOperator, cg

from honestfit.arrays import Bools, Floats, Ints

# Bounds on σ²/σₖ². The upper one is finite so that a category with no effect still has an order.
_PENALTIES = (1e-2, 1e4)
_TOLERANCE, _MOST_ITERATIONS = 1e-4, 100


class RandomEffects:
    """The model for some rows. `codes` has shape (categories, rows), and -1 where there is none."""

    def __init__(self, codes: Ints, sizes: Sequence[int], residual: Floats, w: Floats) -> None:
        self.residual, self.w = residual, w / w.mean()
        self.penalties = noise_to_signal(codes, residual, self.w)
        self._penalty_by_level = np.repeat(self.penalties, sizes)
        self._starts = np.cumsum([0, *sizes])
        columns = (codes.clip(min=0) + self._starts[:-1, None]).T.ravel().astype(np.int32)
        entries = (codes >= 0).T.ravel().astype(np.float64)
        row_starts = np.arange(0, len(columns) + 1, len(sizes), dtype=np.int32)
        self._indicators = sparse.csr_array(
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

        effects, _ = cg(
            LinearOperator(shape, times, dtype=np.float64),
            z.T @ (w * self.residual),
            rtol=_TOLERANCE,
            maxiter=_MOST_ITERATIONS,
            M=sparse.diags_array(1 / diagonal),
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


def noise_to_signal(codes: Ints, residual: Floats, w: Floats) -> Floats:
    """Estimate σ²/σₖ² for each category by Henderson's first method, for weights of mean 1.

    The product of two rows' residuals has as its mean the sum of σₖ² over the categories in which
    they share a level. Summing the products within each category's levels gives one equation per
    category. Each level's sum is divided by its weight, so that a few large ones do not decide.
    """
    centred = residual - np.average(residual, weights=w)
    total = float(np.mean(w * centred**2))
    if not total:
        return np.full(len(codes), _PENALTIES[1])
    known, codes = codes >= 0, codes + 1
    shares = [own / np.bincount(level, w)[level] for own, level in zip(known, codes, strict=True)]
    products = [
        _pair_sum(level, w * centred, share) / total
        for level, share in zip(codes, shares, strict=True)
    ]
    pairs = np.empty((len(codes), len(codes)))
    for j, k in combinations_with_replacement(range(len(codes)), 2):
        both = codes[j]
        if j != k:
            joint = codes[j].astype(np.int64) * (int(codes[k].max()) + 1) + codes[k]
            both = np.unique(joint, return_inverse=True)[1]
        pairs[j, k], pairs[k, j] = (
            _pair_sum(both, w, shares[a] * known[b]) for a, b in [(j, k), (k, j)]
        )
    variances = optimize.nnls(pairs, np.array(products))[0]
    noise = max(1 - variances.sum(), _PENALTIES[0])
    return np.asarray(np.clip(noise / np.maximum(variances, 1e-300), *_PENALTIES))


def _pair_sum(level: Ints, values: Floats, share: Floats) -> float:
    """Sum shareᵢ vᵢ vⱼ over the ordered pairs of different rows that have one level."""
    others = np.bincount(level, values)[level] - values
    return float((share * values) @ others)
