"""Choosing the predictors that enter products, and the kernel's weights, for one fold."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.models.prior.kernel.additive import Features
from honestfit.models.prior.kernel.basis import MAX_OWN_LINES, KernelBasis
from honestfit.models.prior.kernel.search import (
    HyperparameterFit,
    HyperparameterSearch,
    partition_rows,
)
from honestfit.models.prior.kernel.training import TrainingRows
from honestfit.models.prior.kernel.weights import VarianceComponents

_MAX_MULTIPLIED = 14  # predictors inside products


@dataclass(frozen=True, eq=False)
class TunedKernel:
    """The kernel that the marginal likelihood of some training rows favours."""

    train: TrainingRows
    basis: KernelBasis
    features: Features
    components: VarianceComponents
    found: HyperparameterFit


def tune(train: TrainingRows, order: int, start: TunedKernel | None = None) -> TunedKernel:
    """Tune a kernel with products of up to `order` predictors.

    `start` was tuned on most of these rows, and on no others. One Newton step from there is
    asymptotically as good as a full search (Le Cam's one-step estimator), and takes its place.
    """
    basis = train.basis.with_products(_multiplied(train, order, start), order)
    features, components, search = _set_up(train, basis)
    # A search that trusted extreme targets has not seen whether the further rows deserve that.
    if start is None or not start.found.noise.adapts or not _has_same_noise(train, start.train):
        return TunedKernel(train, basis, features, components, search.run(train.w))
    _, shared, known = np.intersect1d(train.chunk.row, start.train.chunk.row, return_indices=True)
    noise = start.found.noise.carried_over(train.y, train.w, shared, known)
    weights = dict(zip(start.components.parts, start.found.weights, strict=True))
    return TunedKernel(train, basis, features, components, search.step_from(weights, noise))


def _has_same_noise(train: TrainingRows, other: TrainingRows) -> bool:
    """Say whether both have random effects or neither has, so that their weights compare."""
    return (train.units is None) == (other.units is None)


def _set_up(
    train: TrainingRows, basis: KernelBasis
) -> tuple[Features, VarianceComponents, HyperparameterSearch]:
    features, parts = basis.features(train.chunk.inputs(), train.units, drift=train.drift)
    components = VarianceComponents(features, parts, len(basis.varying))
    blocks = partition_rows(features, train.y, train.units, timed=train.timed)
    return features, components, HyperparameterSearch(features, components, train.y, blocks)


def _multiplied(train: TrainingRows, order: int, start: TunedKernel | None) -> list[int]:
    """Return the predictors that enter products: all that vary, unless there are too many."""
    if order == 1 or len(train.basis.encoding.layout.names) > MAX_OWN_LINES:
        return []
    if len(train.basis.varying) <= _MAX_MULTIPLIED:
        return train.basis.varying
    return _most_promising(train) if start is None else list(start.basis.multiplied)


def _most_promising(train: TrainingRows) -> list[int]:
    """Choose the predictors to multiply: pairs that stand out, then the strongest main effects."""
    basis, inputs, layout = train.basis, train.chunk.inputs(), train.basis.encoding.layout
    _, components, search = _set_up(train, basis)
    found = search.run_briefly(train.w)
    promise = components.predictor_variances(found.weights, len(layout.names))
    standing_out = _pair_scores(basis, inputs, found.residuals / found.noise.variances())
    promise[layout.numeric] += standing_out * promise.max()
    return sorted(np.argsort(-promise)[:_MAX_MULTIPLIED].tolist())


def _pair_scores(basis: KernelBasis, inputs: Inputs, residuals: Floats) -> Floats:
    """Return each number's largest squared score in a pair, or 0 if chance could explain it.

    A pair is one number's line times another's line or cosine, tested against the residuals.
    """
    lines = basis.factor_lines(inputs)
    weighted, best = lines * residuals, np.zeros(len(lines))
    partners = [lines, *basis.factor_cosines(inputs).transpose(1, 0, 2)]
    for partner in partners:
        squares = (weighted @ partner.T) ** 2 / np.maximum(weighted**2 @ (partner**2).T, 1e-300)
        np.fill_diagonal(squares, 0)
        best = np.maximum(best, np.maximum(squares, squares.T).max(axis=1, initial=0))
    # The largest of m squared Gaussian scores seldom passes 2 log m.
    chance = 2 * np.log(max(len(partners) * len(lines) ** 2, 1))
    return np.where(best > chance, best, 0.0)
