"""The column form of the interaction prior, for tables too long for the kernel form.

Each fold searches the sample for blocks of columns, giving each a variance by marginal
likelihood. If the sample is not the whole table, shared passes then scan and refit on every row.
"""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.base import Fit, Tuning
from honestfit.models.prior.columns.blocks import Block
from honestfit.models.prior.columns.candidates import TermLibrary
from honestfit.models.prior.columns.early_stopping import tune_early_stopping
from honestfit.models.prior.columns.factors import Factors
from honestfit.models.prior.columns.model import block_model
from honestfit.models.prior.columns.passes import complete
from honestfit.models.prior.columns.search import TermSearch, fit_side_by_side
from honestfit.models.prior.columns.stage import BlockFit, SampleFit
from honestfit.models.prior.columns.sums import most_columns
from honestfit.runtime.threads import map_list


@dataclass(frozen=True)
class ColumnPrior:
    """Fits products of up to `order` predictors.

    A `penalty` fixes the ratio of the noise variance to the signal variance.
    """

    order: int = 4
    penalty: float | None = None

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        factors = Factors.learn(rows.encoding, rows.sample)
        sample = factors.locate(rows.sample)
        library = TermLibrary(factors, sample, self.order, most_columns(rows.memory))
        limits = tune_early_stopping(rows, library, folds)

        def search(k: int) -> BlockFit:
            stages = TermSearch(rows, library, folds[k].train).stages()
            return deque(islice(stages, limits[k].rounds + 1), maxlen=1)[0]

        def finish(k: int, stage: BlockFit) -> Fit:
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
            model = block_model(library, stage, coefficients, training, rows.target)
            return Fit(model, _tuning(library, stage.blocks, shares, penalty))

        def sample_fit(k: int) -> SampleFit:
            return search(k).sample_fit(library, folds[k].train, grow=limits[k].grow)

        numbers, label = range(len(folds)), "Choosing blocks"
        parallel = fit_side_by_side(library, rows.memory)
        if rows.small:
            return map_list(lambda k: finish(k, search(k)), numbers, label, parallel=parallel)
        sample_fits = map_list(sample_fit, numbers, label, parallel=parallel)
        return complete(rows, library, sample_fits, finish)


def _tuning(
    library: TermLibrary, blocks: list[Block], shares: Floats, penalty: float | None
) -> Tuning:
    """Report the share of the target's variance that each term and each order explains."""
    names, table_order = library.factors.names, library.factors.encoding.layout.names
    terms, by_order = Counter[str](), np.zeros(library.order + 1)
    for block, share in zip(blocks[1:], shares[1:], strict=True):
        members = sorted((names[j] for j in library.predictors(block)), key=table_order.index)
        terms[":".join(members)] += share
        by_order[len(block)] += share
    mains = {(f,) for f in library.factors.of_kind("slope", "levels")}.difference(library.plain)
    return Tuning(
        left_out=tuple(sorted(names[j] for block in mains for j in library.predictors(block))),
        memory_limited=library.is_memory_limited(blocks),
        penalty=penalty,
        terms={name: float(share) for name, share in terms.most_common()},
        order_variances=tuple(by_order[1 : len(names) + 1].tolist()),
        noise_variance=max(0.0, 1 - float(by_order.sum())),
    )
