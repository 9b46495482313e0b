"""The column form of the interaction prior, for tables too long for the kernel form.

Each fold searches the sample for blocks of columns, giving each a variance by marginal
likelihood. If the sample is not the whole table, shared passes then scan and refit on every row.
"""

from collections import Counter, deque
from collections.abc import Sequence
from itertools import islice

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.blocks import Block
from honestfit.design.factors import Factors
from honestfit.design.rows import Rows
from honestfit.frozen import frozen
from honestfit.models.base import Fit, Tuning
from honestfit.models.prior.columns.candidates import Catalogue
from honestfit.models.prior.columns.model import block_model
from honestfit.models.prior.columns.passes import complete
from honestfit.models.prior.columns.restraint import restraints
from honestfit.models.prior.columns.search import Search, fit_side_by_side
from honestfit.models.prior.columns.stage import Draft, Stage
from honestfit.models.prior.columns.sums import most_columns
from honestfit.runtime.threads import map_list
from honestfit.splits.splits import Fold


@frozen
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
            # Blocks overlap, so each is credited with what it adds to lower and stronger ones.
            orders = np.array([len(block) for block in stage.blocks])
            turn = np.lexsort((-stage.posterior.support.round(3), orders))
            coefficients, shares = stage.normal.decompose(ratios, turn)
            training = rows.sample.only(folds[k].train)
            model = block_model(catalogue, stage, coefficients, training, rows.log)
            return Fit(model, _tuning(catalogue, stage.blocks, shares, penalty))

        def draft(k: int) -> Draft:
            return search(k).draft(catalogue, folds[k].train, grow=limits[k].grow)

        numbers, label = range(len(folds)), "Choosing blocks"
        parallel = fit_side_by_side(catalogue, rows.memory)
        if rows.small:
            return map_list(lambda k: finish(k, search(k)), numbers, label, parallel=parallel)
        drafts = map_list(draft, numbers, label, parallel=parallel)
        return complete(rows, catalogue, drafts, finish)


def _tuning(
    catalogue: Catalogue, blocks: list[Block], shares: Floats, penalty: float | None
) -> Tuning:
    names, table_order = catalogue.factors.names, catalogue.factors.encoding.layout.names
    terms, by_order = Counter[str](), np.zeros(catalogue.order + 1)
    for block, share in zip(blocks[1:], shares[1:], strict=True):
        members = sorted((names[j] for j in catalogue.predictors(block)), key=table_order.index)
        terms[":".join(members)] += share
        by_order[len(block)] += share
    mains = {(f,) for f in catalogue.factors.of_kind("slope", "levels")}.difference(catalogue.plain)
    return Tuning(
        left_out=tuple(sorted(names[j] for block in mains for j in catalogue.predictors(block))),
        cramped=catalogue.cramps(blocks),
        penalty=penalty,
        terms={name: float(share) for name, share in terms.most_common()},
        order_variances=tuple(by_order[1 : len(names) + 1].tolist()),
        noise_variance=max(0.0, 1 - float(by_order.sum())),
    )
