"""Find the kernel's weights, and each row's noise, by Newton steps on the marginal likelihood."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.design.additive import Features, OwnKernel
from honestfit.models.prior_kernel_noise import Noise
from honestfit.models.prior_kernel_weights import Weights
from honestfit.solvers.evidence import contrast_precision, newton_system

_BLOCK_ROWS = 400
_STEPS = 10
_LONGEST_STEP = 2.5  # in any log weight
_SETTLED = 0.1  # the gain in log evidence below which a step is the last
TRACE = []


@dataclass(frozen=True)
class Found:
    weights: Floats
    noise: Noise
    residuals: Floats  # leave-one-out, within each block
    noise_variance: float  # in the target's units, without the random effects
    scale: float  # what turns a weight into a variance of the target


def deal_blocks(features: Features, y: Floats, units: Ints | None, *, timed: bool) -> list[Ints]:
    """Sets of rows that the search treats as independent, which makes its cost linear in rows.

    Rows are dealt by their values, so that the table's order does not matter.
    """
    count = -(-len(y) // _BLOCK_ROWS)
    if count == 1:
        return [np.arange(len(y))]
    lengths = np.einsum("ij,ij->j", features.columns, features.columns)
    keys = (lengths.astype(np.float32), y)
    if units is None:
        ranked = np.lexsort(keys)
        return [ranked[first::count] for first in range(count)]
    unit = np.unique(units, return_inverse=True)[1]
    if not timed:
        sums = [np.bincount(unit, key).astype(np.float32) for key in keys]
        rank = np.argsort(np.lexsort(sums))[unit]
        unit = rank % count * len(y) + rank
    return np.array_split(np.lexsort((*keys, unit)), count)


def search(
    features: Features,
    meaning: Weights,
    y: Floats,
    w: Floats,
    blocks: list[Ints],
    steps: int | None = None,
) -> Found:
    pieces = [features.take(block) for block in blocks]
    mean, precision = meaning.hyperprior()
    weights, noise = np.exp(mean), Noise.guess(y, w)
    dual, diagonal = np.empty_like(y), np.empty_like(y)
    freedom = len(y) - len(blocks)
    for it in range(steps or _STEPS):
        variances = noise.variances
        fits, traces, information = 0 * mean, 0 * mean, np.zeros_like(precision)
        for block, piece in zip(blocks, pieces, strict=True):
            kernel = OwnKernel(piece, weights, for_slopes=True)
            inverse = contrast_precision(kernel.matrix, variances[block])
            dual[block], diagonal[block] = inverse @ y[block], inverse.diagonal()
            vectors, trace = kernel.slopes(dual[block], inverse)
            fits += vectors @ dual[block]
            traces += trace
            information += vectors @ inverse @ vectors.T
        scale = max(float(dual @ y) / freedom, 1e-30)
        gradient, curvature = newton_system(fits / scale, traces, information / scale, freedom)
        gradient -= precision @ (np.log(weights) - mean)
        step = np.linalg.solve(curvature + precision, gradient)
        gain = step @ gradient / 2
        step *= _LONGEST_STEP / max(_LONGEST_STEP, np.abs(step).max())
        weights = meaning.bounded(weights * np.exp(step))
        noise = noise.updated(y, dual, diagonal, scale)
        if gain < _SETTLED and np.abs(np.log(noise.variances / variances)).max() < 1:
            break
    TRACE.append((it + 1, gain))
    noise_variance = float(w @ (variances * dual) ** 2 / (variances @ diagonal))
    return Found(weights, noise, dual / diagonal, noise_variance, scale)
