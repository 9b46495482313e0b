"""From drafts made on the sample to fits on every row."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from honestfit.design.blocks import Block
from honestfit.design.rows import Rows
from honestfit.models.prior.columns.candidates import Catalogue
from honestfit.models.prior.columns.scan import Offer, accept, appraise
from honestfit.models.prior.columns.stage import Draft, Stage, Target, tune
from honestfit.models.prior.columns.sums import normal_equations, parties, residual_sums
from honestfit.runtime.threads import ordered_map
from honestfit.solvers.block_variances import Normal

Value = TypeVar("Value")

# Relatives to scan for each product in the draft, and at most: smooth ones, then local ones.
_RELATIVES = (False, 10, 400), (True, 1, 30)
# Clear gains that are expected to remove this share of the noise earn another round of passes.
_WORTH_ANOTHER_ROUND, _MOST_ROUNDS = 0.05, 2
_CLEAR = 40  # a gain per column below this is weak, and points to no relatives


def complete(
    rows: Rows,
    catalogue: Catalogue,
    drafts: Sequence[Draft],
    finish: Callable[[int, Stage], Value],
) -> list[Value]:
    """`finish(k, draft k refitted on all of its rows)`, with the blocks that only they reveal."""
    values: dict[int, Value] = {}
    active = dict(enumerate(drafts))
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        numbers, current = list(active), list(active.values())
        offers = _scan(rows, catalogue, current)
        active = {}
        for at, stage in _refit(rows, catalogue, current, offers):
            gain = sum(offer.gain for offer in offers[at] if offer.gain > _CLEAR * offer.cost)
            if rounds_left and gain > _WORTH_ANOTHER_ROUND * stage.normal.rows:
                active[numbers[at]] = stage.draft(catalogue, current[at].cells)
            else:
                values[numbers[at]] = finish(numbers[at], stage)
    return [values[k] for k in range(len(drafts))]


def _candidates(rows: Rows, catalogue: Catalogue, draft: Draft) -> list[Block]:
    blocks = dict.fromkeys(catalogue.seeds(draft.support))
    products = sum(len(block) > 1 for block in draft.support)
    for local, each, most in _RELATIVES if products else ():
        count = min(each * products, most)
        blocks |= dict.fromkeys(catalogue.relatives(draft.support, local, count, blocks))
    blocks |= dict.fromkeys(filter(None, map(catalogue.finer, draft.support)))
    training = catalogue.sample.take(rows.sample.in_cells(draft.cells))
    return catalogue.telling((block for block in blocks if block not in draft.support), training)


def _scan(rows: Rows, catalogue: Catalogue, drafts: list[Draft]) -> list[list[Offer]]:
    """The blocks to add to each draft."""
    offers: list[list[Offer]] = [[] for _ in drafts]
    requests = {
        k: (draft, blocks)
        for k, draft in enumerate(drafts)
        if draft.grow and (blocks := _candidates(rows, catalogue, draft))
    }
    sums = residual_sums(rows, catalogue, list(requests.values())) if requests else []
    for (k, (draft, blocks)), own in zip(requests.items(), sums, strict=True):
        columns = catalogue.columns(blocks)
        found = appraise(blocks, columns.blocks.slots, columns.owner, own, rows.size(draft.cells))
        offers[k] = accept(found, catalogue, list(draft.support))
    return offers


def _refit(
    rows: Rows, catalogue: Catalogue, drafts: list[Draft], offers: list[list[Offer]]
) -> Iterator[tuple[int, Stage]]:
    """Each draft with its offers, tuned on all of its rows."""
    requests = [
        (draft, [*draft.support, *(offer.block for offer in own)])
        for draft, own in zip(drafts, offers, strict=True)
    ]

    def tuned(task: tuple[int, tuple[Normal, Target]]) -> tuple[int, Stage]:
        k, (normal, target) = task
        ratios = np.r_[drafts[k].ratios, [offer.ratio for offer in offers[k]]]
        return k, tune(requests[k][1], normal, ratios, target)

    for party in parties(catalogue, requests, rows.memory):
        equations = normal_equations(rows, catalogue, [requests[k] for k in party])
        # Popping frees each fold's products as soon as its stage has been used.
        yield from ordered_map(tuned, ((k, equations.pop(0)) for k in party))
