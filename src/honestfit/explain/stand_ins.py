"""How well the predictors predict each other, and which of them stand in for each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Inputs
from honestfit.features.encoding import Encoding

_WIDEST_CODES = 400  # in all; predictors that do not fit are taken to be independent
_REPLACEABLE = 0.8  # R² from the other predictors, which is a variance inflation factor of 5
_LINKED, _NEAR_COPY = 0.5, 0.7  # squared correlations


@dataclass(frozen=True, eq=False)
class MutualRegression:
    """The ridge regressions of each predictor's codes on all the others', from one inverse."""

    codes: Floats  # (codes, rows), centred
    owners: Ints  # the predictor of each code
    gram: Floats  # with the ridge penalty on its diagonal
    inverse: Floats
    solved: Floats  # inverse @ codes

    @classmethod
    def of(cls, encoding: Encoding, inputs: Inputs, first: Sequence[int]) -> "MutualRegression":
        """Regress as many predictors as there is room for, beginning with those in `first`."""
        layout, widths = encoding.layout, np.array(encoding.widths())
        order = np.lexsort((widths, ~np.isin(np.arange(len(widths)), first)))
        order = order[(widths[order] > 0) & (widths[order] <= _WIDEST_CODES)]
        included = np.sort(order[np.cumsum(widths[order]) <= _WIDEST_CODES])
        blocks = dict(zip(layout.numeric, encoding.number_codes(inputs)[:, None], strict=True))
        for category, j in enumerate(layout.categorical):
            if j in included:
                blocks[j] = encoding.level_codes(category, inputs.codes[category])
        codes = np.vstack([np.empty((0, len(inputs))), *(blocks[j] for j in included)])
        codes -= codes.mean(axis=1, keepdims=True)
        gram = codes @ codes.T + (1 + len(codes) / 20) * np.eye(len(codes))
        inverse = np.linalg.inv(gram)
        return cls(codes, np.repeat(included, widths[included]), gram, inverse, inverse @ codes)

    def expected(self, predictors: Sequence[int]) -> Floats:
        """Return one score per row for what all other predictors expect of these.

        It is the first principal component of the leave-one-out predictions of their codes.
        """
        predicted = self._leave_one_out(np.flatnonzero(np.isin(self.owners, predictors)))
        if not len(predicted):
            return np.zeros(self.codes.shape[1])
        return np.asarray(np.linalg.eigh(predicted @ predicted.T)[1][:, -1] @ predicted)

    def stand_in_sets(self) -> list[tuple[int, ...]]:
        """Return the sets of two or more predictors that stand in for each other.

        Near copies are linked. So is a predictor that the others predict well, to each one that
        does much of that work, alone or given the rest. The latter is their partial correlation,
        and finds sums such as age = education + experience + 6.
        """
        predictors, starts = np.unique(self.owners, return_index=True)
        if len(predictors) < 2:
            return []
        plain, partial = _shares(self.gram, starts), _shares(self.inverse, starts)
        replaceable = np.array([[self._r2(j) >= _REPLACEABLE] for j in predictors])
        linked = (plain >= _NEAR_COPY) | (replaceable & (np.maximum(plain, partial) >= _LINKED))
        sets = {j: frozenset([j]) for j in predictors.tolist()}
        for links in linked:
            merged = frozenset[int]().union(*(sets[j] for j in predictors[links]))
            sets |= dict.fromkeys(merged, merged)
        return sorted(tuple(sorted(each)) for each in set(sets.values()) if len(each) > 1)

    def _r2(self, j: int) -> float:
        block = np.flatnonzero(self.owners == j)
        total = float(np.sum(self.codes[block] ** 2))
        missed = float(np.sum((self.codes[block] - self._leave_one_out(block)) ** 2))
        return 1 - missed / total if total else 0.0

    def _leave_one_out(self, block: Ints) -> Floats:
        residuals = np.linalg.solve(self.inverse[np.ix_(block, block)], self.solved[block])
        one_minus_leverage = 1 - self._leverage + np.sum(residuals * self.solved[block], axis=0)
        return np.asarray(self.codes[block] - residuals / one_minus_leverage)

    @cached_property
    def _leverage(self) -> Floats:
        return np.asarray(np.sum(self.solved * self.codes, axis=0))


def _shares(matrix: Floats, starts: Ints) -> Floats:
    """Return the mean squared canonical correlation of each block (row) with each other (column).

    These are plain correlations for a covariance matrix, and partial ones for its inverse.
    """
    edges = np.append(starts, len(matrix))
    whitening = np.zeros_like(matrix)
    for start, stop in pairwise(edges):
        block = slice(start, stop)
        whitening[block, block] = np.linalg.inv(np.linalg.cholesky(matrix[block, block]))
    squares = (whitening @ matrix @ whitening.T) ** 2
    sums = np.add.reduceat(np.add.reduceat(squares, starts, axis=0), starts, axis=1)
    return np.asarray(sums / np.diff(edges)[:, None])
