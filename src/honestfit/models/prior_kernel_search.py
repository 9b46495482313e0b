"""Find the kernel's weights, and each row's noise, by marginal likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.design.additive import Features, OwnKernel
from honestfit.models import prior_kernel_belief as B
from honestfit.models.prior_kernel_belief import Belief
from honestfit.solvers.evidence import contrast_precision, newton_system

_STEPS = 8
_LONGEST_STEP = 2.5
_SETTLED = 0.05
_LARGEST_LOG_WEIGHT = 17.0
_OUTLIER = 3.0
_HETERO = 1.0
_HETERO_SD = 0.5
_LEARN = 0.0
_KAPPA = 0.0
TRACE = []


@dataclass(frozen=True)
class Found:
    weights: Floats
    noise: Floats  # each row's variance, in the units of the weights


def outlier_limit(residuals: Floats) -> float:
    """A size that only stray residuals pass, however large they are."""
    squares = np.sort(residuals**2)
    strays = min(1 + len(squares) // 50, len(squares) // 8)
    typical = np.minimum(squares, squares[-1 - strays]).mean()
    return _OUTLIER * float(np.sqrt(typical or squares.mean() or 1.0))


def _inflation(residuals: Floats) -> Floats:
    return np.maximum(1.0, (residuals / outlier_limit(residuals)) ** 2)


def search(
    features: Features,
    y: Floats,
    w: Floats,
    blocks: Sequence[Ints],
    belief: Belief,
    steps: int | None = None,
    start=None,
) -> Found:
    pieces = [features.take(block) for block in blocks]
    spread = B._PREDICTOR_SD**2
    precision = np.linalg.inv(belief.covariance(spread))
    logs, tilt = belief.mean if start is None else start, 0.0
    usual = 1 / w
    noise = usual * _inflation((y - np.median(y)) * np.sqrt(w))
    dual, diagonal = np.empty_like(y), np.empty_like(y)
    for it in range(steps or _STEPS):
        weights = np.exp(logs)
        fits, traces, information = np.zeros(len(logs)), np.zeros(len(logs)), 0.0
        for block, piece in zip(blocks, pieces, strict=True):
            kernel = OwnKernel(piece, weights, for_slopes=True)
            inverse = contrast_precision(kernel.matrix, noise[block])
            dual[block], diagonal[block] = inverse @ y[block], inverse.diagonal()
            vectors, trace = kernel.slopes(dual[block], inverse)
            fits += vectors @ dual[block]
            traces += trace
            information += vectors @ inverse @ vectors.T
        freedom = len(y) - len(blocks)
        scale = float(dual @ y) / freedom
        gradient, curvature = newton_system(fits / scale, traces, information / scale, freedom)
        pull = precision @ (logs - belief.mean)
        if _LEARN and it:
            posterior = np.linalg.inv(curvature + precision)
            known = spread * np.sum(
                (precision - precision @ posterior @ precision) * belief.same_predictor
            )
            size = spread**2 * pull @ belief.same_predictor @ pull
            spread = (size + _LEARN * B._PREDICTOR_SD**2) / (known + _LEARN)
            precision = np.linalg.inv(belief.covariance(spread))
            pull = precision @ (logs - belief.mean)
        step = np.linalg.solve(curvature + precision, gradient - pull)
        gain = step @ (gradient - pull) / 2
        step *= _LONGEST_STEP / max(_LONGEST_STEP, np.abs(step).max())
        logs = np.minimum(logs + step, _LARGEST_LOG_WEIGHT)
        residuals = dual / diagonal
        variances = np.maximum(1 / diagonal - noise, 0) + usual
        level = y - residuals
        level = (level - level.mean()) / (level.std() or 1.0)
        level = level.clip(-2, 2)
        level -= level.mean()
        slope = level * noise
        tilt += np.clip(
            (slope @ (dual**2 / scale - diagonal) / 2 - tilt / _HETERO_SD**2)
            / (
                np.sum((slope * diagonal) ** 2 * np.maximum(1, dual**2 / scale / diagonal)) / 2
                + _HETERO_SD**-2
            ),
            -0.7,
            0.7,
        ) * (_HETERO > 0)
        usual = np.exp(tilt * level) / w
        inflation = _inflation(residuals / np.sqrt(variances))
        moved = np.abs(np.log(usual * inflation / noise)).max()
        noise = usual * inflation
        if gain < _SETTLED and moved < 1:
            break
    TRACE.append((it + 1, gain, tilt, spread))
    if _KAPPA:
        logs = logs + _KAPPA * (belief.mean - logs - np.mean(belief.mean - logs))
    return Found(np.exp(logs), np.exp(_HETERO * tilt * level) / w * inflation)
