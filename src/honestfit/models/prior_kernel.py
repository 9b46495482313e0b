"""The interaction prior in kernel form: an additive Gaussian process, for small tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.additive import OwnKernel, cross_kernel
from honestfit.design.basis import Basis
from honestfit.design.chunk import Inputs
from honestfit.design.rows import Rows
from honestfit.models.base import Fit
from honestfit.models.prior_kernel_belief import Belief
from honestfit.models.prior_kernel_search import outlier_limit, search
from honestfit.runtime.threads import map_list
from honestfit.solvers.evidence import solve
from honestfit.splits.splits import Fold

MAX_ROWS = 3_000
_BLOCK_ROWS = 400


@dataclass(frozen=True)
class KernelPriorModel:
    basis: Basis
    weights: Floats
    rows: Inputs
    dual: Floats
    intercept: float

    def predict(self, inputs: Inputs) -> Floats:
        known = self.basis.features(self.rows)[0]
        parts = [
            cross_kernel(self.basis.features(piece)[0], known, self.weights) @ self.dual
            for piece in inputs.pieces(max(1, 1_000_000 // len(self.rows)))
        ]
        return self.intercept + np.concatenate([np.empty(0), *parts])


@dataclass(frozen=True)
class KernelPrior:
    order: int = 4
    penalty: float | None = None

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        return map_list(lambda fold: self._fit(rows, fold), folds, "Fitting the prior")

    def _fit(self, rows: Rows, fold: Fold) -> Fit:
        train = rows.sample.only(fold.train)
        inputs, count = Inputs(train.numbers, train.codes), len(rows.encoding.layout.names)
        basis = Basis.learn(rows.encoding, inputs)
        if min(self.order, count) > 1:
            basis = replace(basis, multiplied=tuple(range(count)), order=min(self.order, count))
        features, parts = basis.features(inputs)
        y, w = train.y - train.y.mean(), train.w / train.w.mean()
        if len(y) < 3 or not np.ptp(y):
            mean = float(np.average(train.y, weights=w))
            return Fit(KernelPriorModel(basis, np.zeros(len(parts)), inputs, 0 * y, mean))
        ranked, pieces = np.argsort(y, kind="stable"), -(-len(y) // _BLOCK_ROWS)
        blocks = [ranked[first::pieces] for first in range(pieces)]
        found = search(features, y, w, blocks, Belief.about(parts, count))
        kernel = OwnKernel(features, found.weights).matrix
        means, duals, residuals = solve(kernel, found.noise, y[None])
        limit = 3 * outlier_limit(residuals[0])
        mean = train.y.mean() + means[0] + np.average(residuals[0].clip(-limit, limit), weights=w)
        return Fit(KernelPriorModel(basis, found.weights, inputs, duals[0], float(mean)))
