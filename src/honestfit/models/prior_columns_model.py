"""The fitted column form, and how far it may be trusted away from the training rows."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from honestfit.arrays import Bools, Floats
from honestfit.design.blocks import Blocks, Surface
from honestfit.design.chunk import Inputs
from honestfit.design.factors import Factors
from honestfit.models.prior_columns_candidates import Catalogue
from honestfit.models.prior_columns_stage import Stage
from honestfit.solvers.block_variances import LEAST_NOISE

_PREDICTED_CELLS = 1_000_000  # rows × predictors that are located at a time
# Below this share of noise the form is all but known, and may go well past the targets seen.
_NEARLY_EXACT = 1e-4
_CLEARLY_CURVED = 5.0  # log evidence
_INFLATED = 10.0  # variance inflation factor


@dataclass(frozen=True)
class BlockModel:
    """Predictions stay within `bounds`, plus however far the straight part leaves its range."""

    factors: Factors
    surface: Surface
    centre: float
    bounds: tuple[float, float]
    straight: Surface  # the slopes alone
    straight_range: tuple[float, float]
    limits: Floats  # (2, numeric predictors): where each slope ends

    def predict(self, inputs: Inputs) -> Floats:
        pieces = inputs.pieces(max(512, _PREDICTED_CELLS // max(len(self.factors.names), 1)))
        return np.concatenate([np.empty(0), *map(self._predict, pieces)])

    def _predict(self, inputs: Inputs) -> Floats:
        numbers = inputs.numbers.clip(*self.limits[:, :, None])
        located = self.factors.locate(Inputs(numbers, inputs.codes))
        whole, straight = (part.at(self.factors, located) for part in (self.surface, self.straight))
        beyond = straight - straight.clip(*self.straight_range)
        return np.asarray(self.centre + (whole - beyond).clip(*self.bounds) + beyond)


def block_model(
    catalogue: Catalogue, stage: Stage, coefficients: Floats, training: Inputs
) -> BlockModel:
    """`training` is the fold's part of the sample."""
    surface, target = stage.surface(catalogue, coefficients), stage.target
    factors = catalogue.factors.only(surface.used)
    slopes = {(f,) for f in factors.of_kind("slope")}
    sloped = np.array([block in slopes for block in stage.blocks])
    blocks = Blocks.of(list(compress(stage.blocks, sloped)), factors)
    straight = Surface.over(blocks, coefficients[sloped[stage.normal.owner]])
    heights = straight.at(factors, factors.locate(training))
    margin = (target.high - target.low) * _NEARLY_EXACT / max(stage.noise_share, LEAST_NOISE)
    return BlockModel(
        factors,
        surface,
        target.centre,
        (target.low - margin, target.high + margin),
        straight,
        (float(heights.min(initial=0.0)), float(heights.max(initial=0.0))),
        _limits(catalogue, stage, training),
    )


def _limits(catalogue: Catalogue, stage: Stage, training: Inputs) -> Floats:
    """A straight effect extends without end. A slope that lies under a curve, or that trades off
    against other predictors, means little alone. It goes on for one more training range: far
    enough for a trend, but not for a slipped decimal point.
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
    return np.where(doubtful & (low < high), wider, [[-np.inf], [np.inf]])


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
