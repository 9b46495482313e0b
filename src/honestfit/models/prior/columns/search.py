"""One fold's forward selection of blocks on the sample.

Each round tests candidates against the residual, adds the best, tunes their variances and drops the
blocks whose variance heads for zero.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from honestfit.arrays import Floats
from honestfit.features.rows import Rows
from honestfit.models.prior.columns.blocks import Block, Blocks
from honestfit.models.prior.columns.candidates import TermLibrary
from honestfit.models.prior.columns.score_test import (
    CandidateTerm,
    accept,
    scan_weights,
    score_test,
)
from honestfit.models.prior.columns.screen import screen
from honestfit.models.prior.columns.stage import BlockFit, TargetScaling, tune, winsorize
from honestfit.models.prior.columns.variances import NormalEquations, Posterior
from honestfit.models.prior.policy import distinct_training_rows, gross_error_threshold
from honestfit.runtime.threads import thread_count

MOST_ROUNDS = 12
_EXTENSIONS = (False, 1200), (True, 160)  # scanned in a round: smooth ones, then local ones
_MOST_WAITING = 4000
# A round adds this many columns, and this share of those that the model has.
_ADDED_COLUMNS, _GROWTH = 100, 0.8
# Another round must be earned by this much log evidence: in all, per row, and per row and column.
_LEAST_RISE, _RISE_PER_ROW, _RISE_PER_ENTRY = 5.0, 2e-3, 4e-6
# Once the noise falls to this share, effects that it hid are looked for again.
_QUIETER = 0.6
_SATURATED = 0.35  # degrees of freedom per column of a grid that could be finer
_SURE_GAIN = 12.0
_SQUARES_HELD = 10  # width × width arrays of one thread, with its inner folds


def fit_side_by_side(library: TermLibrary, memory: int) -> bool:
    """Say whether there is memory for a search on every thread."""
    each = 8 * _SQUARES_HELD * library.widest**2 + 2 * library.sample.along.nbytes
    return thread_count() * each <= memory


def _earns_another_round(before: Posterior, stage: BlockFit, threshold_change: float) -> bool:
    """Say whether the last round raised the log evidence by enough to go on."""
    rows, width = stage.normal.rows, len(stage.normal.owner)
    rise = stage.posterior.log_evidence - before.log_evidence
    # Moving the cap on gross errors changes the evidence too, and earns nothing.
    rise += rows / 2 * np.log(max(1 + threshold_change / (rows * before.noise), 1e-3))
    return bool(rise > _LEAST_RISE + rows * (_RISE_PER_ROW + _RISE_PER_ENTRY * width))


class TermSearch:
    """The state of one fold's search. Copies of a row are merged, as `policy` describes."""

    def __init__(self, rows: Rows, library: TermLibrary, cells: tuple[int, ...]) -> None:
        training, w = distinct_training_rows(rows, cells)
        y = rows.sample.y[training]
        self.library, self.located = library, library.sample.take(training)
        self.rows = len(y) if rows.small else rows.size(cells)  # of the final fit
        self.target = TargetScaling.of(y, w)
        self.centred, self.w = y - self.target.centre, w / self.target.mean_weight
        self.winsorized = self.centred
        self.waiting: list[Block] = []  # candidates for which there was no allowance
        self.tried: set[Block] = set()
        self.screened_noise = np.inf

    def stages(self) -> Iterator[BlockFit]:
        """Yield the fit of `y ~ .`, and then a larger one for as long as the evidence rises."""
        stage = self._plain()
        yield stage
        for number in range(MOST_ROUNDS):
            if stage.exact:
                return
            fitted, change = self._winsorize(stage)
            terms = self._candidate_terms(stage, self.winsorized - fitted)
            allowance = _ADDED_COLUMNS + _GROWTH * len(stage.normal.owner)
            if not (taken := accept(terms, self.library, stage.blocks, allowance)):
                return
            self.tried.update(term.block for term in taken)
            self.waiting = [term.block for term in terms if term.block not in self.tried]
            before, stage = stage.posterior, self._grown(stage, taken)
            yield stage
            # One round sees too few candidates to end the search, unless a scan of far more
            # rows is still to come.
            may_stop = number > 0 or self.rows > 2 * len(self.w)
            if may_stop and not _earns_another_round(before, stage, change):
                return

    def _plain(self) -> BlockFit:
        """Fit the main effects alone."""
        blocks = self.library.plain
        columns = self.library.columns(blocks)
        gram = columns.products(columns, self.library.factors, self.located, self.w)
        stage = self._tuned(blocks, gram, np.ones(len(blocks)))
        # A wild target drags the first fit along, so each cap is tighter than the last.
        for _ in range(8):
            if -self._winsorize(stage)[1] <= stage.posterior.noise * len(self.w) / 10:
                break
            stage = self._tuned(blocks, gram, np.ones(len(blocks)))
        return stage

    def _winsorize(self, stage: BlockFit) -> tuple[Floats, float]:
        """Cap the target's gross errors around this fit.

        Returns the fitted values, and the change that the capping makes to their squared error.
        """
        fitted = stage.surface(self.library).at(self.library.factors, self.located)
        self.target = replace(self.target, threshold=gross_error_threshold(self.centred - fitted))
        before = self.winsorized
        self.winsorized = winsorize(self.centred, fitted, self.target.threshold)
        return fitted, float(self.w @ ((self.winsorized - fitted) ** 2 - (before - fitted) ** 2))

    def _candidate_terms(self, stage: BlockFit, residual: Floats) -> list[CandidateTerm]:
        """Propose blocks, and return those that pass the score test on this residual."""
        library, support, noise = self.library, stage.support, stage.posterior.noise
        weights = scan_weights(residual, self.w, noise)
        candidates = self.waiting[:_MOST_WAITING]
        if noise < _QUIETER * self.screened_noise:
            self.screened_noise = noise
            candidates += library.seeds(support)
            candidates += screen(library, support, self.located, *weights)
        skipped = set(candidates)
        for local, count in _EXTENSIONS:
            candidates += library.extensions(support, local, count, skipped)
        new = (block for block in dict.fromkeys(candidates) if block not in support)
        if not (blocks := library.informative(new, self.located)):
            return []
        grids = Blocks.of(blocks, library.factors)
        sums = grids.sums(library.factors, self.located, *weights)
        owner = np.repeat(np.arange(len(blocks)), np.diff(grids.edges))
        # Close calls are left to the scan of all rows, which judges them better.
        sure = _SURE_GAIN * (1 - len(residual) / self.rows)
        terms = [
            o for o in score_test(blocks, grids.slots, owner, sums, self.rows) if o.gain > sure
        ]
        return terms + self._refinements(stage)

    def _refinements(self, stage: BlockFit) -> list[CandidateTerm]:
        """Propose finer copies of the grids that the rows determine well.

        The scan underrates these, because the coarser grid has emptied the residual of much that
        they could fit.
        """
        terms = []
        widths, posterior = np.bincount(stage.normal.owner), stage.posterior
        saturated = (posterior.freedom > _SATURATED * widths) & (posterior.support > 10)
        for k in np.flatnonzero(saturated & (widths > 3)):
            finer = self.library.finer(stage.blocks[k])
            if finer is not None and finer not in self.tried:
                cost = self.library.width(finer) + 8
                terms.append(
                    CandidateTerm(finer, posterior.support[k], cost, 3 * posterior.ratios[k])
                )
        return terms

    def _grown(self, stage: BlockFit, terms: list[CandidateTerm]) -> BlockFit:
        added = [term.block for term in terms]
        old, new = self.library.columns(stage.blocks), self.library.columns(added)
        rows = self.library.factors, self.located, self.w
        cross = new.products(old, *rows)
        gram = np.block([[stage.normal.gram, cross.T], [cross, new.products(new, *rows)]])
        ratios = np.r_[stage.posterior.ratios, [term.ratio for term in terms]]
        return self._tuned(stage.blocks + added, gram, ratios)

    def _tuned(self, blocks: list[Block], gram: Floats, ratios: Floats) -> BlockFit:
        columns, weighted = self.library.columns(blocks), self.w * self.winsorized
        sums = columns.blocks.sums(self.library.factors, self.located, weighted, self.w)
        moments, squares = sums[columns.nodes, 0], float(weighted @ self.winsorized)
        normal = NormalEquations(gram, moments, squares, len(weighted), columns.owner)
        return tune(blocks, normal, ratios, self.target)
