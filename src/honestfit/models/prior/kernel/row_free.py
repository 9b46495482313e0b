"""The kernel form without its training rows, which is how it is returned and saved.

A fit is a weighted sum of kernels centred on the training rows. Its main effects have few columns,
so they are kept exactly, as coefficients. Its products are approximated by kernels centred on
made-up support points, whose values are drawn from the stored knots. Of the training rows, the
draw uses only the correlations between predictors.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.special import ndtr, ndtri

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.linalg import lapack
from honestfit.models.prior.kernel.additive import Features, product_kernel, products_times
from honestfit.models.prior.kernel.basis import KernelBasis
from honestfit.models.prior.kernel.model import KernelPriorModel, in_pieces
from honestfit.state import State, StateDict

_FEWEST_SUPPORT, _MOST_SUPPORT = 400, 1500
# How much agreement away from the training rows counts, beside agreement on them.
_RKHS_WEIGHT = 1e-2
_COPULA_NOISE = 0.05  # lets support points fill the space a little beyond the rows
_JITTER = 1e-9


@dataclass(frozen=True, eq=False)
class RowFreePriorModel:
    """Predicts from coefficients of the main effects, and kernels on made-up support points."""

    basis: KernelBasis
    intercept: float
    coefficients: Floats  # of the main effects' columns
    level_effects: Floats  # (categories with many levels, most levels + 1); the last is for unseen
    weights: Floats  # of the kernel's parts
    support: Inputs
    dual: Floats

    contains_rows: ClassVar[bool] = False

    @cached_property
    def _support_features(self) -> Features:
        return self.basis.features(self.support)[0]

    def predict(self, inputs: Inputs) -> Floats:
        def predict_piece(piece: Inputs) -> Floats:
            features = self.basis.features(piece)[0]
            values: Floats = self.coefficients @ features.columns[features.main]
            for effects, labels in zip(self.level_effects, features.labels, strict=True):
                values += effects[labels]
            return values + products_times(features, support, self.weights, self.dual)

        support = self._support_features
        return self.intercept + in_pieces(predict_piece, inputs, max(support.columns.shape))

    def state(self) -> StateDict:
        return {
            "kind": "additive_with_support_points",
            "basis": self.basis.state(),
            "intercept": self.intercept,
            "coefficients": self.coefficients,
            "level_effects": self.level_effects,
            "weights": self.weights,
            "support": self.support.state(),
            "dual": self.dual,
        }

    @classmethod
    def from_state(cls, state: State) -> "RowFreePriorModel":
        basis = KernelBasis.from_state(state.part("basis"))
        support = basis.encoding.layout.inputs_from_state(state.part("support"))
        return cls(
            basis=basis,
            intercept=state.number("intercept"),
            coefficients=state.floats("coefficients", None),
            level_effects=state.floats("level_effects", None, None),
            weights=state.floats("weights", None),
            support=support,
            dual=state.floats("dual", len(support)),
        )


def support_count(rows: int) -> int:
    return int(np.clip(rows, _FEWEST_SUPPORT, _MOST_SUPPORT))


def without_rows(model: KernelPriorModel) -> RowFreePriorModel:
    """Return a model that predicts very nearly as `model` does, and holds none of its rows."""
    basis, known = model.basis, model.basis.features(model.rows)[0]
    by_column, by_label, _ = known.split(model.weights)
    coefficients = by_column[known.main] * (known.columns[known.main] @ model.dual)
    most_levels = max(map(len, basis.encoding.layout.levels), default=0)
    level_effects = np.zeros((len(by_label), most_levels + 1))
    for effects, weight, labels in zip(level_effects, by_label, known.labels, strict=True):
        np.add.at(effects, labels[labels >= 0], weight * model.dual[labels >= 0])
    # Predictors are taken by their weight, so that the order of the columns does not matter.
    by_weight = np.argsort([by_column[factor.columns.start] for factor in known.factors])
    multiplied = [basis.multiplied[k] for k in by_weight]
    count = support_count(len(known)) if multiplied else 1
    support = _support_points(basis, model.rows, multiplied, count)
    dual = _matching_dual(known, model.dual, basis.features(support)[0], model.weights)
    return RowFreePriorModel(
        basis, model.intercept, coefficients, level_effects, model.weights, support, dual
    )


def _support_points(basis: KernelBasis, rows: Inputs, multiplied: list[int], count: int) -> Inputs:
    """Draw the multiplied predictors from a Gaussian copula, and leave the others missing."""
    layout = basis.encoding.layout
    support = Inputs(
        np.full((len(layout.numeric), count), np.nan), np.full((len(layout.levels), count), -1)
    )
    scales = [_ordered_values(basis, j) for j in multiplied]
    observed = np.zeros((len(multiplied), len(rows)))
    for shares, j, (values, ranks) in zip(observed, multiplied, scales, strict=True):
        ascending = np.argsort(values)
        found = np.interp(layout.values_of(rows, j), values[ascending], ranks[ascending])
        shares[:] = np.nan_to_num(found, nan=0.5)
    scores = ndtri(observed)
    covariance = scores @ scores.T / len(rows) + _COPULA_NOISE * np.eye(len(scores))
    drawn = np.linalg.cholesky(covariance) @ np.random.default_rng(0).normal(
        size=(len(scores), count)
    )
    for draws, j, (values, ranks) in zip(drawn, multiplied, scales, strict=True):
        shares = ndtr(draws / draws.std())
        layout.values_of(support, j)[:] = values[
            np.searchsorted((ranks[1:] + ranks[:-1]) / 2, shares)
        ]
    return support


def _ordered_values(basis: KernelBasis, predictor: int) -> tuple[Floats, Floats]:
    """Return a predictor's knots or levels with their rising mid-ranks.

    Levels run from the rarest, and knots from the shorter tail, so names and signs do not matter.
    """
    layout = basis.encoding.layout
    if layout.kinds[predictor] == "category":
        frequencies = basis.encoding.frequencies[layout.categorical.index(predictor)]
        levels = np.argsort(frequencies, kind="stable")
        levels = levels[frequencies[levels] > 0]
        return levels.astype(np.float64), np.cumsum(frequencies[levels]) - frequencies[levels] / 2
    number = layout.numeric.index(predictor)
    knots, ranks = basis.ranks.knots[number], basis.ranks.ranks[number]
    if basis.means[number] - knots[0] > knots[-1] - basis.means[number]:
        return knots[::-1], 1 - ranks[::-1]
    return knots, ranks


def _matching_dual(known: Features, dual: Floats, support: Features, weights: Floats) -> Floats:
    """Return the support points' weights, whose function g is closest to the fitted products f.

    It minimises Σ (g - f)² over the training rows plus a small multiple of the kernel's own norm of
    g - f, which bounds their difference everywhere else.
    """
    among_support = product_kernel(support, support, weights)
    size = float(among_support.diagonal().mean())
    if not size:
        return np.zeros(len(support))
    across = product_kernel(support, known, weights)
    penalty = _RKHS_WEIGHT * size
    fitted = products_times(known, known, weights, dual)
    system = np.multiply(among_support, penalty, out=among_support)
    system += across @ across.T
    system.flat[:: len(system) + 1] += _JITTER * penalty * size + 1e-14 * system.trace()
    return lapack.cholesky_solve(lapack.cholesky(system), across @ (fitted + penalty * dual))
