"""One fold's search of the sample: scan the residual, add blocks, tune them, drop the idle."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.blocks import Block, Blocks
from honestfit.design.chunk import Chunk
from honestfit.design.factors import Located
from honestfit.models.prior_columns_candidates import Catalogue
from honestfit.models.prior_columns_scan import Offer, accept, appraise, scan_weights
from honestfit.models.prior_columns_stage import Stage, Target, tune
from honestfit.solvers.block_variances import Normal

MOST_ROUNDS = 12
_SMOOTH_SCANNED, _LOCAL_SCANNED = 1200, 250
_FIRST_COLUMNS, _GROWTH = 40, 0.5
_SATURATED = 0.35
_LEAST_RISE = 0.002
_REST = 2
_FENCE_QUANTILE, _FENCE_WIDTHS = 0.995, 4.0


def refinements(stage: Stage, catalogue: Catalogue) -> list[Offer]:
    """Finer copies of the grids that the rows pin down well.

    The scan underrates these, because the coarser grid has emptied the residual of much that they
    could fit.
    """
    offers, known = [], set(stage.blocks)
    widths, posterior = np.bincount(stage.normal.owner), stage.posterior
    for k in np.flatnonzero((widths > 3) & (posterior.freedom > _SATURATED * widths)):
        finer = catalogue.finer(stage.blocks[k])
        if finer is not None and finer not in known and posterior.support[k] > 10:
            gain, width = posterior.support[k], catalogue.width(finer)
            offers.append(Offer(finer, gain, width + 8, 3 * posterior.ratios[k]))
    return offers


class Search:
    def __init__(self, catalogue: Catalogue, located: Located, y: Floats, w: Floats) -> None:
        self.catalogue, self.located, self.y = catalogue, located, y
        self.target = Target(float(np.median(y)), float(w.mean())) if len(y) else Target(0.0, 1.0)
        self.w = w / self.target.mean_weight
        self.scanned: list[list[Block]] = []  # by round
        self.tried: set[Block] = set()

    @classmethod
    def of(cls, sample: Chunk, catalogue: Catalogue, cells: tuple[int, ...]) -> "Search":
        """Copies of a row are left out: they would read as proof that there is no noise."""
        training = sample.in_cells(cells) & sample.original
        return cls(
            catalogue, catalogue.sample.take(training), sample.y[training], sample.w[training]
        )

    def stages(self) -> Iterator[Stage]:
        """`y ~ .`, and then a larger model for as long as the evidence rises."""
        stage = self._plain()
        yield stage
        waiting: list[Block] = []
        for number in range(1, MOST_ROUNDS + 1):
            if stage.exact:
                return
            tamed, fitted, target = self._tame(stage)
            offers = self._offers(stage, tamed - fitted, number, waiting)
            allowance = _FIRST_COLUMNS + _GROWTH * len(stage.normal.owner)
            taken = accept(offers, self.catalogue, stage.blocks, allowance)
            self.tried.update(offer.block for offer in taken)
            waiting = [offer.block for offer in offers if offer.block not in self.tried]
            if not taken:
                return
            before = stage.posterior.log_evidence
            if not np.array_equal(tamed, self._seen):
                before = -np.inf
            stage = self._grown(stage, taken, tamed, target)
            yield stage
            if number > 1 and stage.posterior.log_evidence - before < 5 + _LEAST_RISE * len(self.y):
                return

    def _plain(self) -> Stage:
        blocks = self.catalogue.plain
        columns = self.catalogue.columns(blocks)
        gram = columns.products(columns, self.catalogue.factors, self.located, self.w)
        tamed, target = self.y - self.target.centre, self.target
        # A wild target drags the first fit along, so each fence is tighter than the last.
        for _ in range(8):
            stage = self._tuned(blocks, gram, np.ones(len(blocks)), tamed, target, steps=6)
            previous = tamed
            tamed, _, target = self._tame(stage)
            if np.abs(tamed - previous).max(initial=0.0) <= target.fence / 2:
                break
        return stage

    def _tame(self, stage: Stage) -> tuple[Floats, Floats, Target]:
        fitted = stage.surface(self.catalogue).at(self.catalogue.factors, self.located)
        sizes = np.abs(self.y - self.target.centre - fitted)
        fence = _FENCE_WIDTHS * float(np.quantile(sizes, _FENCE_QUANTILE)) if len(sizes) else 0.0
        target = replace(self.target, fence=fence or np.inf)
        return target.tamed(self.y, fitted), fitted, target

    def _offers(
        self, stage: Stage, residual: Floats, number: int, waiting: list[Block]
    ) -> list[Offer]:
        catalogue, support = self.catalogue, stage.support
        weights = scan_weights(residual, self.w, stage.posterior.noise)
        candidates = dict.fromkeys(waiting[:4000])
        if number == 1:
            candidates |= dict.fromkeys(catalogue.seeds(support))
        if number in (1, 4):
            candidates |= dict.fromkeys(catalogue.screen(support, self.located, *weights))
        resting = set(candidates).union(*self.scanned[-_REST:])
        for local, count in ((False, _SMOOTH_SCANNED), (True, _LOCAL_SCANNED)):
            candidates |= dict.fromkeys(catalogue.relatives(support, local, count, resting))
        self.scanned.append(list(candidates))
        blocks = [block for block in candidates if block not in support]
        if not blocks:
            return []
        grids = Blocks.of(blocks, catalogue.factors)
        offers = appraise(blocks, grids, grids.sums(catalogue.factors, self.located, *weights))
        return offers + [o for o in refinements(stage, catalogue) if o.block not in self.tried]

    def _grown(self, stage: Stage, offers: list[Offer], tamed: Floats, target: Target) -> Stage:
        added = [offer.block for offer in offers]
        old, new = self.catalogue.columns(stage.blocks), self.catalogue.columns(added)
        rows = self.catalogue.factors, self.located, self.w
        cross = new.products(old, *rows)
        gram = np.block([[stage.normal.gram, cross.T], [cross, new.products(new, *rows)]])
        ratios = np.r_[stage.posterior.ratios, [offer.ratio for offer in offers]]
        return self._tuned(stage.blocks + added, gram, ratios, tamed, target, steps=0)

    def _tuned(
        self,
        blocks: list[Block],
        gram: Floats,
        ratios: Floats,
        tamed: Floats,
        target: Target,
        steps: int,
    ) -> Stage:
        columns, weighted = self.catalogue.columns(blocks), self.w * tamed
        self._seen = tamed
        sums = columns.blocks.sums(self.catalogue.factors, self.located, weighted, self.w)
        moments, squares = sums[columns.cells, 0], float(weighted @ tamed)
        normal = Normal(gram, moments, squares, len(tamed), columns.owner)
        return tune(blocks, normal, ratios, target, steps)
