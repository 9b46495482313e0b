"""From drafts made on the sample to fits on every row, in passes that the folds share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.design.blocks import Block, Blocks, Columns, Surface
from honestfit.design.chunk import Chunk
from honestfit.design.factors import Factors, Located, Piece
from honestfit.design.rows import Rows
from honestfit.models.prior_columns_candidates import Catalogue
from honestfit.models.prior_columns_scan import Offer, accept, appraise, scan_weights
from honestfit.models.prior_columns_stage import Draft, Stage, Target, tune
from honestfit.runtime.threads import MAX_THREADS, map_list, thread_count
from honestfit.solvers.block_variances import Normal

Value = TypeVar("Value")

_SMOOTH_SCANNED, _LOCAL_SCANNED = 100, 10
# Blocks that are expected to remove this share of the noise are worth another round of passes.
_WORTH_ANOTHER_ROUND, _MOST_ROUNDS = 0.05, 2
_MOST_COLUMNS = 4500
# While a product is assembled, this many copies of it exist.
_WORKING_COPIES = 3


def most_columns(memory: int) -> int:
    """The widest model that fits, whatever the threads and folds, so that they change no result."""
    return min(_MOST_COLUMNS, max(100, int((memory / 8 / (MAX_THREADS + 4)) ** 0.5)))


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
        offers = scan(rows, catalogue, active)
        again = {}
        for k, stage in refit(rows, catalogue, active, offers):
            values[k] = finish(k, stage)
            gain = sum(offer.gain for offer in offers[k])
            if rounds_left and gain > _WORTH_ANOTHER_ROUND * stage.normal.rows:
                again[k] = stage.draft(catalogue, active[k].cells)
        if not (active := again):
            break
    return [values[k] for k in range(len(drafts))]


@dataclass(frozen=True)
class _Probe:
    """Sums of some blocks against one fold's target, or against its residual if `noise` is set."""

    cells: tuple[int, ...]
    target: Target
    surface: Surface
    blocks: Blocks
    noise: float | None = None

    def weights(self, piece: Piece, y: Floats, w: Floats) -> tuple[Floats, Floats, float]:
        fitted = self.surface.on(piece)
        tamed = self.target.tamed(y[piece.rows], fitted)
        w = w[piece.rows]
        if self.noise is not None:
            return *scan_weights(tamed - fitted, w, self.noise), 0.0
        return w * tamed, w, float(w @ (tamed * tamed))


def _probe(probes: list[_Probe], factors: Factors, chunk: Chunk, located: Located) -> list[Floats]:
    """Each probe's sums, with Σ w·y² and the count of rows in a last row."""
    sums = [np.zeros((probe.blocks.edges[-1] + 1, 2)) for probe in probes]
    seen = []
    for probe, own in zip(probes, sums, strict=True):
        training = chunk.in_cells(probe.cells) & chunk.original
        own[-1, 1] = training.sum()
        y = np.where(training, chunk.y, probe.target.centre)
        seen.append((y, training * chunk.w / probe.target.mean_weight))
    for piece in factors.pieces(located):
        for probe, own, (y, w) in zip(probes, sums, seen, strict=True):
            target, weight, squares = probe.weights(piece, y, w)
            probe.blocks.add_sums(piece, target, weight, own)
            own[-1, 0] += squares
    return sums


def _needed(probes: list[_Probe], factors: Factors) -> Factors:
    return factors.only(f for p in probes for f in (*p.blocks.used, *p.surface.blocks.used))


def _add(total: list[Floats], more: list[Floats]) -> list[Floats]:
    for own, other in zip(total, more, strict=True):
        own += other
    return total


def scan(rows: Rows, catalogue: Catalogue, drafts: dict[int, Draft]) -> dict[int, list[Offer]]:
    """The blocks to add to each draft, by one pass over its residual."""
    candidates, probes = [], []
    for draft in drafts.values():
        blocks = dict.fromkeys(catalogue.seeds(draft.support))
        for local, count in ((False, _SMOOTH_SCANNED), (True, _LOCAL_SCANNED)):
            blocks |= dict.fromkeys(catalogue.relatives(draft.support, local, count, blocks))
        blocks |= dict.fromkeys(filter(None, map(catalogue.finer, draft.support)))
        candidates.append([b for b in blocks if b not in draft.support and draft.grow])
        grids = Blocks.of(candidates[-1], catalogue.factors)
        probes.append(_Probe(draft.cells, draft.target, draft.surface, grids, draft.noise))
    if not any(candidates):
        return {k: [] for k in drafts}
    factors = _needed(probes, catalogue.factors)

    def per_chunk(chunk: Chunk) -> list[Floats]:
        return _probe(probes, factors, chunk, factors.locate(chunk))

    sums = rows.reduce(per_chunk, _add, "Scanning residuals")
    return {
        k: accept(appraise(blocks, probe.blocks, own[:-1]), catalogue, list(draft.support))
        for (k, draft), blocks, probe, own in zip(
            drafts.items(), candidates, probes, sums, strict=True
        )
    }


def refit(
    rows: Rows, catalogue: Catalogue, drafts: dict[int, Draft], offers: dict[int, list[Offer]]
) -> Iterator[tuple[int, Stage]]:
    """Each draft with its offers, tuned on all of its rows. One pass, if memory allows."""
    blocks = {k: [*drafts[k].support, *(offer.block for offer in offers[k])] for k in drafts}
    for party in _parties(blocks, catalogue, rows.memory):
        normals = summarise(rows, catalogue, [(drafts[k], blocks[k]) for k in party])

        def tuned(task: tuple[int, Normal]) -> tuple[int, Stage]:
            k, normal = task
            ratios = np.r_[drafts[k].ratios, [offer.ratio for offer in offers[k]]]
            return k, tune(blocks[k], normal, ratios, drafts[k].target)

        tasks = list(zip(party, normals, strict=True))
        del normals
        while tasks:
            batch, tasks = tasks[: thread_count()], tasks[thread_count() :]
            yield from map_list(tuned, batch, "Tuning on all rows")


def _spare_products(union: int, widths: Sequence[int], memory: int) -> int:
    """How many union × union products a summary may hold, beside each fold's own."""
    threads = thread_count()
    spare = (memory // 8 - sum(width**2 for width in widths)) // union**2
    return (spare - _WORKING_COPIES * threads) // (threads + 2)


def _parties(blocks: dict[int, list[Block]], catalogue: Catalogue, memory: int) -> list[list[int]]:
    """Folds that can share the products of all their blocks."""

    def width(party: list[int]) -> int:
        return sum(map(catalogue.width, {block for k in party for block in blocks[k]}))

    parties: list[list[int]] = []
    for k in blocks:
        joined = [*parties[-1], k] if parties else []
        if joined and _spare_products(width(joined), [width([j]) for j in joined], memory) > 0:
            parties[-1] = joined
        else:
            parties.append([k])
    return parties


def summarise(
    rows: Rows, catalogue: Catalogue, party: list[tuple[Draft, list[Block]]]
) -> list[Normal]:
    """Each fold's normal equations, as sums over its cells of products computed once."""
    union = list(dict.fromkeys(block for _, blocks in party for block in blocks))
    shared = catalogue.columns(union)
    number = {block: k for k, block in enumerate(union)}
    starts = np.searchsorted(shared.owner, np.arange(len(union) + 1))
    own = [catalogue.columns(blocks) for _, blocks in party]
    places: list[Ints] = [
        np.concatenate([np.arange(*starts[number[block] :][:2]) for block in blocks])
        for _, blocks in party
    ]
    probes = [
        _Probe(draft.cells, draft.target, draft.surface, columns.blocks)
        for (draft, _), columns in zip(party, own, strict=True)
    ]
    # Cells that the same folds train on need only one product between them.
    pools: dict[tuple[int, ...], list[int]] = {}
    for cell in sorted({cell for probe in probes for cell in probe.cells}):
        users = tuple(k for k, probe in enumerate(probes) if cell in probe.cells)
        pools.setdefault(users, []).append(cell)
    grams = [np.zeros((len(columns),) * 2) for columns in own]
    sums = [np.zeros((probe.blocks.edges[-1] + 1, 2)) for probe in probes]
    at_once = max(1, _spare_products(len(shared), list(map(len, own)), rows.memory))
    factors = _needed(probes, catalogue.factors)
    for first in range(0, len(pools), at_once):
        served = list(pools)[first : first + at_once]
        per_chunk = _summariser(shared, [pools[users] for users in served], probes, factors)
        summary = rows.reduce(per_chunk, _add, "Fitting on all rows")
        _add(sums, summary[len(served) :])
        for users in served:
            product = summary.pop(0)
            for k in users:
                grams[k] += product.take(places[k], axis=0).take(places[k], axis=1)
    normals = []
    for gram, total, probe, columns in zip(grams, sums, probes, own, strict=True):
        gram /= probe.target.mean_weight
        squares, count = total[-1]
        normals.append(Normal(gram, total[columns.cells, 0], squares, int(count), columns.owner))
    return normals


def _summariser(
    shared: Columns, pools: list[list[int]], probes: list[_Probe], factors: Factors
) -> Callable[[Chunk], list[Floats]]:
    def per_chunk(chunk: Chunk) -> list[Floats]:
        wanted = chunk.in_cells([cell for cells in pools for cell in cells]) & chunk.original
        chunk = chunk if wanted.all() else chunk.take(wanted)
        located = factors.locate(chunk)
        products = [
            shared.products(shared, factors, located.take(inside), chunk.w[inside])
            for inside in map(chunk.in_cells, pools)
        ]
        return products + _probe(probes, factors, chunk, located)

    return per_chunk
