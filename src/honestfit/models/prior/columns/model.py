"""The fitted column form, and how far it may be trusted away from the training rows."""

from itertools import compress

import numpy as np

from honestfit.arrays import Bools, Floats
from honestfit.design.blocks import Surface
from honestfit.design.chunk import Inputs
from honestfit.design.encoding import in_heavy_tail
from honestfit.design.factors import Factors
from honestfit.design.tally import Tally
from honestfit.frozen import frozen
from honestfit.models.prior.columns.candidates import Catalogue
from honestfit.models.prior.columns.stage import Stage
from honestfit.solvers.block_variances import LEAST_NOISE

_PREDICTED_CELLS = 1_000_000  # rows × predictors that are located at a time
# Below this share of noise the form is all but known, and may go well past the targets seen.
_NEARLY_EXACT = 1e-4
_CLEARLY_CURVED = 5.0  # log evidence
_INFLATED = 10.0  # variance inflation factor


@frozen
class BlockModel:
    """A sum of three parts. The products stay within their range, and the whole within `bounds`
    plus however far the slopes leave theirs.
    """

    factors: Factors
    centre: float
    slopes: Surface
    curves: Surface  # with the intercept, the levels and the gaps
    products: Surface
    slopes_range: tuple[float, float]
    products_range: tuple[float, float]
    bounds: tuple[float, float]
    limits: Floats  # (2, numeric predictors): where each slope ends

    def predict(self, inputs: Inputs) -> Floats:
        pieces = inputs.pieces(max(512, _PREDICTED_CELLS // max(len(self.factors.names), 1)))
        return np.concatenate([np.empty(0), *map(self._predict, pieces)])

    def _predict(self, inputs: Inputs) -> Floats:
        numbers = inputs.numbers.clip(*self.limits[:, :, None])
        located = self.factors.locate(Inputs(numbers, inputs.codes))
        slopes, curves, products = (
            part.at(self.factors, located) for part in (self.slopes, self.curves, self.products)
        )
        familiar = slopes.clip(*self.slopes_range)
        bounded = (familiar + curves + products.clip(*self.products_range)).clip(*self.bounds)
        return np.asarray(self.centre + bounded + (slopes - familiar))


def block_model(
    catalogue: Catalogue, stage: Stage, coefficients: Floats, training: Inputs, log: bool
) -> BlockModel:
    """`training` is the fold's part of the sample."""
    factors = catalogue.factors.only(f for block in stage.blocks for f in block)
    located, target = factors.locate(training), stage.target
    margin = (target.high - target.low) * _NEARLY_EXACT / max(stage.noise_share, LEAST_NOISE)

    def part(wanted: Bools) -> Surface:
        columns = catalogue.columns(list(compress(stage.blocks, wanted)))
        return columns.surface(coefficients[wanted[stage.normal.owner]])

    def span(surface: Surface, beyond: float) -> tuple[float, float]:
        heights = surface.at(factors, located)
        return float(heights.min(initial=0.0) - beyond), float(heights.max(initial=0.0) + beyond)

    is_product = np.array([len(block) > 1 for block in stage.blocks])
    is_slope = np.array([[factors.kinds[f] for f in block] == ["slope"] for block in stage.blocks])
    slopes, products = part(is_slope), part(is_product)
    return BlockModel(
        factors,
        target.centre,
        slopes,
        part(~is_slope & ~is_product),
        products,
        span(slopes, 0.0),
        span(products, margin),
        (target.low - margin, target.high + margin),
        _limits(catalogue, stage, training, log),
    )


def _limits(catalogue: Catalogue, stage: Stage, training: Inputs, log: bool) -> Floats:
    """A straight effect extends without end. A slope that lies under a curve, or that trades off
    against other predictors, means little alone. It goes on for one more training range: far
    enough for a trend, but not for a slipped decimal point. In a `log` target, where it would be
    exponential growth, it does not go on into a heavy tail.
    """
    curves = {(f,) for f in catalogue.factors.of_kind("rank", "curve", "hats")}
    curving = np.zeros(len(training.numbers))
    for block, support in stage.support.items():
        if block in curves:
            curving[catalogue.predictors(block)] += max(support, 0.0)
    doubtful = (curving > _CLEARLY_CURVED) | _collinear(catalogue, stage)
    low = np.fmin.reduce(training.numbers, axis=1, initial=np.inf)
    high = np.fmax.reduce(training.numbers, axis=1, initial=-np.inf)
    wider = [low - (high - low), high + (high - low)]
    limits = np.where(doubtful & (low < high), wider, [[-np.inf], [np.inf]])
    if not log:
        return limits
    tally, ends = Tally.of(training.numbers, np.ones(len(training))), np.array([low, high])
    deviations = np.where(tally.varies, ends - tally.mean, 0) / np.maximum(tally.sd, 1e-300)
    return np.where(in_heavy_tail(deviations, max(len(training), 1)), ends, limits)


def _collinear(catalogue: Catalogue, stage: Stage) -> Bools:
    """For each number, whether the other slopes all but determine it on the training rows."""
    numbers = len(catalogue.factors.knots)
    slopes = {(f,) for f in catalogue.factors.of_kind("slope") if catalogue.owners[f] < numbers}
    sloped = [k for k, block in enumerate(stage.blocks) if block in slopes]
    gram, at = stage.normal.gram, np.searchsorted(stage.normal.owner, sloped)
    centred = gram[np.ix_(at, at)] - np.outer(gram[0, at], gram[0, at]) / gram[0, 0]
    inflation = np.diag(centred) * np.diag(
        np.linalg.inv(centred + 1e-8 * gram[0, 0] * np.eye(len(at)))
    )
    collinear = np.zeros(numbers, dtype=bool)
    collinear[[catalogue.owners[stage.blocks[k][0]] for k in sloped]] = inflation > _INFLATED
    return collinear
