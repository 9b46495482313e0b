"""Turn the fits that were searched for on the sample into fits on every row."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from honestfit.features.rows import Rows
from honestfit.models.prior.columns.blocks import Block
from honestfit.models.prior.columns.candidates import TermLibrary
from honestfit.models.prior.columns.score_test import CandidateTerm, accept, score_test
from honestfit.models.prior.columns.stage import BlockFit, SampleFit, TargetScaling, tune
from honestfit.models.prior.columns.sums import fold_batches, normal_equations, residual_sums
from honestfit.models.prior.columns.variances import NormalEquations
from honestfit.runtime.threads import ordered_map

Value = TypeVar("Value")

# Relatives to scan for each product in the model, and at most: smooth ones, then local ones.
_EXTENSIONS = (False, 10, 400), (True, 1, 30)
# Clear gains that are expected to remove this share of the noise earn another round of passes.
_WORTH_ANOTHER_ROUND, _MOST_ROUNDS = 0.05, 2
_CLEAR = 40  # a gain per column below this is weak, and points to no relatives


def complete(
    rows: Rows,
    library: TermLibrary,
    sample_fits: Sequence[SampleFit],
    finish: Callable[[int, BlockFit], Value],
) -> list[Value]:
    """Refit each fold k on all of its rows, and return `finish(k, that fit)` for each.

    Blocks that are too weak to show in the sample are added first.
    """
    values: dict[int, Value] = {}
    active = dict(enumerate(sample_fits))
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        numbers, current = list(active), list(active.values())
        terms = _scan(rows, library, current)
        active = {}
        for at, stage in _refit(rows, library, current, terms):
            gain = sum(term.gain for term in terms[at] if term.gain > _CLEAR * term.cost)
            if rounds_left and gain > _WORTH_ANOTHER_ROUND * stage.normal.rows:
                active[numbers[at]] = stage.sample_fit(library, current[at].cells)
            else:
                values[numbers[at]] = finish(numbers[at], stage)
    return [values[k] for k in range(len(sample_fits))]


def _candidates(rows: Rows, library: TermLibrary, sample_fit: SampleFit) -> list[Block]:
    blocks = dict.fromkeys(library.seeds(sample_fit.support))
    products = sum(len(block) > 1 for block in sample_fit.support)
    for local, each, most in _EXTENSIONS if products else ():
        count = min(each * products, most)
        blocks |= dict.fromkeys(library.extensions(sample_fit.support, local, count, blocks))
    blocks |= dict.fromkeys(filter(None, map(library.finer, sample_fit.support)))
    training = library.sample.take(rows.sample.in_cells(sample_fit.cells))
    return library.informative(
        (block for block in blocks if block not in sample_fit.support), training
    )


def _scan(
    rows: Rows, library: TermLibrary, sample_fits: list[SampleFit]
) -> list[list[CandidateTerm]]:
    """Return the blocks to add to each fit, by a score test on the residuals of all rows."""
    terms: list[list[CandidateTerm]] = [[] for _ in sample_fits]
    requests = {
        k: (sample_fit, blocks)
        for k, sample_fit in enumerate(sample_fits)
        if sample_fit.grow and (blocks := _candidates(rows, library, sample_fit))
    }
    sums = residual_sums(rows, library, list(requests.values())) if requests else []
    for (k, (sample_fit, blocks)), own in zip(requests.items(), sums, strict=True):
        columns = library.columns(blocks)
        found = score_test(
            blocks, columns.blocks.slots, columns.owner, own, rows.size(sample_fit.cells)
        )
        terms[k] = accept(found, library, list(sample_fit.support))
    return terms


def _refit(
    rows: Rows, library: TermLibrary, sample_fits: list[SampleFit], terms: list[list[CandidateTerm]]
) -> Iterator[tuple[int, BlockFit]]:
    """Add the accepted blocks to each fit, and tune it on all of its rows."""
    requests = [
        (sample_fit, [*sample_fit.support, *(term.block for term in own)])
        for sample_fit, own in zip(sample_fits, terms, strict=True)
    ]

    def tuned(task: tuple[int, tuple[NormalEquations, TargetScaling]]) -> tuple[int, BlockFit]:
        k, (normal, target) = task
        ratios = np.r_[sample_fits[k].ratios, [term.ratio for term in terms[k]]]
        return k, tune(requests[k][1], normal, ratios, target)

    for batch in fold_batches(library, requests, rows.memory):
        equations = normal_equations(rows, library, [requests[k] for k in batch])
        # Popping frees each fold's products as soon as its stage has been used.
        yield from ordered_map(tuned, ((k, equations.pop(0)) for k in batch))
