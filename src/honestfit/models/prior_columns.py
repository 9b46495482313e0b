"""The column form of the interaction prior, for tables from a few thousand rows up.

Each fold searches the sample for blocks of columns, giving each a variance by marginal
likelihood. If the sample is not the whole table, shared passes then scan and refit on every row.
"""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.blocks import Block, Blocks, Surface
from honestfit.design.chunk import Inputs
from honestfit.design.factors import Factors, Located
from honestfit.design.rows import Rows
from honestfit.models.base import Fit, Tuning
from honestfit.models.prior_columns_candidates import Catalogue
from honestfit.models.prior_columns_passes import complete
from honestfit.models.prior_columns_restraint import restraints
from honestfit.models.prior_columns_search import Search, fit_side_by_side
from honestfit.models.prior_columns_stage import Draft, Stage
from honestfit.models.prior_columns_sums import most_columns
from honestfit.runtime.threads import map_list
from honestfit.solvers.block_variances import LEAST_NOISE
from honestfit.splits.splits import Fold

_PREDICTED_CELLS = 1_000_000  # rows × predictors that are located at a time
# Below this share of noise the form is all but known, and may go well past the targets seen.
_NEARLY_EXACT = 1e-4


@dataclass(frozen=True)
class BlockModel:
    """Predictions stay within `bounds`, plus however far the straight part leaves its range."""

    factors: Factors
    surface: Surface
    centre: float
    bounds: tuple[float, float]
    straight: Surface  # the slopes alone
    straight_range: tuple[float, float]

    def predict(self, inputs: Inputs) -> Floats:
        pieces = inputs.pieces(max(512, _PREDICTED_CELLS // max(len(self.factors.names), 1)))
        return np.concatenate([np.empty(0), *map(self._predict, pieces)])

    def _predict(self, inputs: Inputs) -> Floats:
        located = self.factors.locate(inputs)
        whole, straight = (part.at(self.factors, located) for part in (self.surface, self.straight))
        beyond = straight - straight.clip(*self.straight_range)
        return np.asarray(self.centre + (whole - beyond).clip(*self.bounds) + beyond)


@dataclass(frozen=True)
class ColumnPrior:
    """Products of up to `order` predictors. `penalty` fixes the noise-to-signal variance ratio."""

    order: int = 4
    penalty: float | None = None

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        factors = Factors.learn(rows.encoding, rows.sample)
        sample = factors.locate(rows.sample)
        catalogue = Catalogue(factors, sample, self.order, most_columns(rows.memory))
        limits = restraints(rows, catalogue, folds)

        def search(k: int) -> Stage:
            stages = Search(rows, catalogue, folds[k].train).stages()
            return deque(islice(stages, limits[k].rounds + 1), maxlen=1)[0]

        def finish(k: int, stage: Stage) -> Fit:
            ratios = limits[k].shrinkage * stage.posterior.ratios
            signal = stage.normal.signal_to_noise(ratios)
            penalty = 1 / signal if signal else None
            if self.penalty is not None:
                penalty, ratios = self.penalty, ratios * self.penalty * signal
            training = sample.take(rows.sample.in_cells(folds[k].train))
            model, shares = _finish(catalogue, stage, ratios, training)
            return Fit(model, _tuning(catalogue, stage.blocks, shares, penalty))

        def draft(k: int) -> Draft:
            return search(k).draft(catalogue, folds[k].train, grow=limits[k].grow)

        numbers, label = range(len(folds)), "Choosing blocks"
        parallel = fit_side_by_side(catalogue, rows.memory)
        if rows.small:
            return map_list(lambda k: finish(k, search(k)), numbers, label, parallel=parallel)
        drafts = map_list(draft, numbers, label, parallel=parallel)
        return complete(rows, catalogue, drafts, finish)


def _finish(
    catalogue: Catalogue, stage: Stage, ratios: Floats, training: Located
) -> tuple[BlockModel, Floats]:
    """The model at these ratios, and each block's share of the target's variance."""
    # Blocks overlap, so each is credited with what it adds to lower orders and stronger blocks.
    orders = np.array([len(block) for block in stage.blocks])
    turn = np.lexsort((-stage.posterior.support.round(3), orders))
    coefficients, shares = stage.normal.decompose(ratios, turn)
    factors, target, surface = (
        catalogue.factors,
        stage.target,
        stage.surface(catalogue, coefficients),
    )
    slopes = {(f,) for f in factors.of_kind("slope")}
    sloped = np.array([block in slopes for block in stage.blocks])
    blocks = Blocks.of(list(compress(stage.blocks, sloped)), factors)
    straight = Surface.over(blocks, coefficients[sloped[stage.normal.owner]])
    heights = straight.at(factors, training)
    margin = (target.high - target.low) * _NEARLY_EXACT / max(stage.noise_share, LEAST_NOISE)
    model = BlockModel(
        factors.only(surface.used),
        surface,
        target.centre,
        (target.low - margin, target.high + margin),
        straight,
        (float(heights.min(initial=0.0)), float(heights.max(initial=0.0))),
    )
    return model, shares


def _tuning(
    catalogue: Catalogue, blocks: list[Block], shares: Floats, penalty: float | None
) -> Tuning:
    names, table_order = catalogue.factors.names, catalogue.factors.encoding.layout.names
    terms, by_order = Counter[str](), np.zeros(catalogue.order + 1)
    for block, share in zip(blocks[1:], shares[1:], strict=True):
        members = sorted((names[j] for j in catalogue.predictors(block)), key=table_order.index)
        terms[":".join(members)] += share
        by_order[len(block)] += share
    return Tuning(
        penalty=penalty,
        terms={name: float(share) for name, share in terms.most_common()},
        order_variances=tuple(by_order[1 : len(names) + 1].tolist()),
        noise_variance=max(0.0, 1 - float(by_order.sum())),
    )
