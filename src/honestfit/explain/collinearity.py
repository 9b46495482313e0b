"""How well the predictors predict each other, and which sets of them are collinear."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Inputs
from honestfit.features.encoding import Encoding

_MOST_CODES = 400  # in all; predictors that do not fit are taken to be independent
_COLLINEAR_R2 = 0.8  # from the other predictors, which is a variance inflation factor of 5
_LINKED, _NEAR_COPY = 0.5, 0.7  # squared correlations
_PENALTY_PER_CODE = 0.05  # the ridge grows with the width, since there may be few rows


@dataclass(frozen=True, eq=False)
class PredictorRegressions:
    """The ridge regressions of each predictor on all the others, from one matrix inverse.

    A predictor's codes are its columns in a linear design: one for a number, and several for a
    category.
    """

    codes: Floats  # (codes, rows), centred
    predictor_of: Ints  # the predictor of each code
    gram: Floats  # with the ridge penalty on its diagonal
    inverse: Floats
    solved: Floats  # inverse @ codes

    @classmethod
    def of(cls, encoding: Encoding, inputs: Inputs, first: Sequence[int]) -> "PredictorRegressions":
        """Regress as many predictors as there is room for, beginning with those in `first`."""
        layout, widths = encoding.layout, np.array(encoding.widths())
        order = np.lexsort((widths, ~np.isin(np.arange(len(widths)), first)))
        order = order[(widths[order] > 0) & (widths[order] <= _MOST_CODES)]
        included = np.sort(order[np.cumsum(widths[order]) <= _MOST_CODES])
        codes_of = dict(zip(layout.numeric, encoding.number_codes(inputs)[:, None], strict=True))
        for category, j in enumerate(layout.categorical):
            if j in included:
                codes_of[j] = encoding.level_codes(category, inputs.codes[category])
        codes = np.vstack([np.empty((0, len(inputs))), *(codes_of[j] for j in included)])
        codes -= codes.mean(axis=1, keepdims=True)
        gram = codes @ codes.T + (1 + _PENALTY_PER_CODE * len(codes)) * np.eye(len(codes))
        inverse = np.linalg.inv(gram)
        return cls(codes, np.repeat(included, widths[included]), gram, inverse, inverse @ codes)

    def expected(self, predictors: Sequence[int]) -> Floats:
        """Return one score per row for what all other predictors expect of these.

        It is the first principal component of the leave-one-out predictions of their codes.
        """
        predicted = self._leave_one_out(np.flatnonzero(np.isin(self.predictor_of, predictors)))
        if not len(predicted):
            return np.zeros(self.codes.shape[1])
        return np.asarray(np.linalg.eigh(predicted @ predicted.T)[1][:, -1] @ predicted)

    def collinear_sets(self) -> list[tuple[int, ...]]:
        """Return the sets of two or more predictors that carry the same information.

        Near copies are linked. So is a predictor that the others predict well, to each one that
        does much of that work, alone or given the rest. The latter is their partial correlation,
        and finds sums such as age = education + experience + 6.
        """
        predictors, starts = np.unique(self.predictor_of, return_index=True)
        if len(predictors) < 2:
            return []
        plain = _squared_canonical_correlations(self.gram, starts)
        partial = _squared_canonical_correlations(self.inverse, starts)
        replaceable = np.array([[self._r2(j) >= _COLLINEAR_R2] for j in predictors])
        linked = (plain >= _NEAR_COPY) | (replaceable & (np.maximum(plain, partial) >= _LINKED))
        component = np.arange(len(predictors))
        for j, links in enumerate(linked):
            component[np.isin(component, component[links])] = component[j]
        sets = (predictors[component == label].tolist() for label in np.unique(component))
        return sorted(tuple(each) for each in sets if len(each) > 1)

    def _r2(self, j: int) -> float:
        """Return the leave-one-out R² of predictor j's codes on those of the others."""
        own = np.flatnonzero(self.predictor_of == j)
        total = float(np.sum(self.codes[own] ** 2))
        missed = float(np.sum((self.codes[own] - self._leave_one_out(own)) ** 2))
        return 1 - missed / total if total else 0.0

    def _leave_one_out(self, own: Ints) -> Floats:
        """Return the leave-one-out predictions of the codes at positions `own` from all others.

        The residuals and leverages of that regression follow from the inverse for all the codes, by
        the formula for a partitioned inverse.
        """
        residuals = np.linalg.solve(self.inverse[np.ix_(own, own)], self.solved[own])
        one_minus_leverage = 1 - self._leverage + np.sum(residuals * self.solved[own], axis=0)
        return np.asarray(self.codes[own] - residuals / one_minus_leverage)

    @cached_property
    def _leverage(self) -> Floats:
        return np.asarray(np.sum(self.solved * self.codes, axis=0))


def _squared_canonical_correlations(matrix: Floats, starts: Ints) -> Floats:
    """Return the mean squared canonical correlation of each predictor (row) with each other.

    `starts` holds the position of each predictor's first code. These are plain correlations for a
    covariance matrix, and partial ones for its inverse.
    """
    edges = np.append(starts, len(matrix))
    whitening = np.zeros_like(matrix)
    for start, stop in pairwise(edges):
        own = slice(start, stop)
        whitening[own, own] = np.linalg.inv(np.linalg.cholesky(matrix[own, own]))
    squares = (whitening @ matrix @ whitening.T) ** 2
    sums = np.add.reduceat(np.add.reduceat(squares, starts, axis=0), starts, axis=1)
    return np.asarray(sums / np.diff(edges)[:, None])
