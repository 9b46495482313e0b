"""The two passes over all rows. Folds share them, and the work on any block they have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from honestfit.arrays import Floats, Ints, add_each_into
from honestfit.data.chunk import Chunk
from honestfit.features.rows import Rows
from honestfit.models.prior.columns.blocks import Block, Columns
from honestfit.models.prior.columns.candidates import TermLibrary
from honestfit.models.prior.columns.factors import Factors, FactorValues, Located
from honestfit.models.prior.columns.score_test import scan_weights
from honestfit.models.prior.columns.stage import SampleFit, TargetScaling, winsorize
from honestfit.models.prior.columns.variances import NormalEquations
from honestfit.runtime.threads import MAX_THREADS, thread_count

# A fold's fit on the sample, and the blocks whose sums it wants.
Request = tuple[SampleFit, list[Block]]

_MOST_COLUMNS = 4500
_BYTES_FOR_ROWS = 160_000_000  # the located sample, and the chunks in flight
_WORKING_COPIES = 3  # of a product, while a thread assembles it


def _entries(memory: int) -> int:
    """Return how many entries of cross-products there is memory for."""
    return max(memory - _BYTES_FOR_ROWS, memory // 3) // 8


def most_columns(memory: int) -> int:
    """Return the width of the widest model that fits in memory.

    It ignores the numbers of threads and folds, so that they cannot change a result.
    """
    return min(_MOST_COLUMNS, max(100, int((_entries(memory) / (MAX_THREADS + 4)) ** 0.5)))


@dataclass(frozen=True, eq=False)
class _Shared:
    """The union of the folds' blocks. It holds no rows, so it can be sent to a worker."""

    sample_fits: list[SampleFit]
    columns: Columns
    places: list[Ints]  # of each fold's own columns
    factors: Factors

    @classmethod
    def of(cls, library: TermLibrary, requests: Sequence[Request]) -> "_Shared":
        union = list(dict.fromkeys(block for _, blocks in requests for block in blocks))
        columns = library.columns(union)
        spans = np.split(np.arange(len(columns)), np.flatnonzero(np.diff(columns.owner)) + 1)
        span_of = dict(zip(union, spans, strict=True))
        places = [np.concatenate([span_of[block] for block in blocks]) for _, blocks in requests]
        sample_fits = [sample_fit for sample_fit, _ in requests]
        used = columns.blocks.used + [
            f for sample_fit in sample_fits for f in sample_fit.surface.used
        ]
        return cls(sample_fits, columns, places, library.factors.only(used))

    def seen(
        self, chunk: Chunk, located: Located
    ) -> Iterator[tuple[FactorValues, Floats, Floats, Floats]]:
        """Return each fold's capped target, fitted values and weights, all of shape (folds, rows).

        Outside a fold's training rows, the weight is 0 and the target is hidden.
        """
        training = np.array([chunk.in_cells(sample_fit.cells) for sample_fit in self.sample_fits])
        targets = [
            (d.target.centre, d.target.mean_weight, d.target.threshold) for d in self.sample_fits
        ]
        centre, mean_weight, threshold = np.array(targets).T[:, :, None]
        for piece in self.factors.pieces(located):
            inside = training[:, piece.rows]
            fitted = np.array([sample_fit.surface.on(piece) for sample_fit in self.sample_fits])
            winsorized = winsorize((chunk.y[piece.rows] - centre) * inside, fitted, threshold)
            yield piece, winsorized, fitted, inside * (chunk.w[piece.rows] / mean_weight)


def residual_sums(rows: Rows, library: TermLibrary, requests: Sequence[Request]) -> list[Floats]:
    """Return, for each fold, the sums that `score_test` needs, in shape (its columns, 2)."""
    shared = _Shared.of(library, requests)
    noise = np.array([[sample_fit.noise] for sample_fit in shared.sample_fits])

    def per_chunk(chunk: Chunk) -> list[Floats]:
        sums = [np.zeros((len(shared.columns) + 1, len(noise))) for _ in range(2)]
        for piece, winsorized, fitted, w in shared.seen(chunk, shared.factors.locate(chunk)):
            shared.columns.add_powers(
                piece,
                scan_weights(winsorized - fitted, w * chunk.original[piece.rows], noise),
                sums,
            )
        return sums

    sums = rows.reduce(per_chunk, add_each_into, "Scanning residuals")
    both = np.stack([shared.columns.in_order(power) for power in sums], axis=-1)
    return [both[places, k] for k, places in enumerate(shared.places)]


def fold_batches(library: TermLibrary, requests: Sequence[Request], memory: int) -> list[list[int]]:
    """Divide the folds into batches that have the memory to share `normal_equations`."""

    def width(batch: list[int]) -> int:
        return sum(map(library.width, {block for k in batch for block in requests[k][1]}))

    runs: list[list[int]] = []
    for k in range(len(requests)):
        joined = [*runs[-1], k] if runs else []
        if joined and _products_at_once(width(joined), [width([j]) for j in joined], memory) > 0:
            runs[-1] = joined
        else:
            runs.append([k])
    return runs


def _products_at_once(union: int, widths: Sequence[int], memory: int) -> int:
    """Return how many cross-product matrices of all the folds' columns a chunk may hold."""
    threads = thread_count()
    spare = (_entries(memory) - sum(width**2 for width in widths)) // union**2
    return (spare - _WORKING_COPIES * threads) // (threads + 2)


def normal_equations(
    rows: Rows, library: TermLibrary, requests: Sequence[Request]
) -> list[tuple[NormalEquations, TargetScaling]]:
    """Return each fold's normal equations, as a sum over its cells of rows.

    This takes one pass, unless memory is so short that the cells must be taken in turn.
    """
    shared = _Shared.of(library, requests)
    # Cells that the same folds train on need only one product between them.
    pools: dict[tuple[int, ...], list[int]] = {}
    for cell in sorted({cell for sample_fit in shared.sample_fits for cell in sample_fit.cells}):
        users = tuple(
            k for k, sample_fit in enumerate(shared.sample_fits) if cell in sample_fit.cells
        )
        pools.setdefault(users, []).append(cell)
    widths = [len(places) for places in shared.places]
    grams, summaries = [np.zeros((width, width)) for width in widths], []
    at_once = max(1, _products_at_once(len(shared.columns), widths, rows.memory))
    for first in range(0, len(pools), at_once):
        served = list(pools)[first : first + at_once]
        per_chunk = partial(_Summary.of, shared, [pools[users] for users in served])
        summaries.append(rows.reduce(per_chunk, _Summary.merge, "Fitting on all rows"))
        for users in served:
            product = summaries[-1].products.pop(0)
            for k in users:
                grams[k] += product.take(shared.places[k], axis=0).take(shared.places[k], axis=1)
    total = reduce(_Summary.merge, summaries)
    moments, squares, counts = total.sums
    moments, equations = shared.columns.in_order(moments), []
    for k, (sample_fit, places) in enumerate(zip(shared.sample_fits, shared.places, strict=True)):
        grams[k] /= sample_fit.target.mean_weight
        owner = np.r_[0, np.cumsum(np.diff(shared.columns.owner[places]) != 0)]
        normal = NormalEquations(grams[k], moments[places, k], squares[k], int(counts[k]), owner)
        below, above = total.reach[:, k].tolist()
        equations.append((normal, replace(sample_fit.target, low=-below, high=above)))
    return equations


@dataclass(frozen=True, eq=False)
class _Summary:
    products: list[Floats]  # one for each pool of cells
    sums: list[Floats]  # every fold's moments, sum of squares and count of rows
    reach: Floats  # (2, folds): how far the target goes below its centre, and above

    @classmethod
    def of(cls, shared: _Shared, pools: list[list[int]], chunk: Chunk) -> "_Summary":
        columns, factors, folds = shared.columns, shared.factors, len(shared.sample_fits)
        wanted = chunk.in_cells([cell for cells in pools for cell in cells])
        chunk = chunk if wanted.all() else chunk.take(wanted)
        located = factors.locate(chunk)
        products = [
            columns.products(columns, factors, located.take(inside), chunk.w[inside])
            for inside in map(chunk.in_cells, pools)
        ]
        moments, reach = np.zeros((len(columns) + 1, folds)), np.zeros((2, folds))
        squares, counts = np.zeros((2, folds))
        for piece, winsorized, _, w in shared.seen(chunk, located):
            weighted, seen = w * winsorized, winsorized * (w > 0)
            columns.add_powers(piece, [weighted], [moments])
            squares += np.einsum("ki,ki->k", weighted, winsorized)
            counts += np.count_nonzero(w * chunk.original[piece.rows], axis=1)
            reach = np.maximum(reach, [-seen.min(axis=1), seen.max(axis=1)])
        return cls(products, [moments, squares, counts], reach)

    def merge(self, later: "_Summary") -> "_Summary":
        reach = np.maximum(self.reach, later.reach)
        return _Summary(
            add_each_into(self.products, later.products),
            add_each_into(self.sums, later.sums),
            reach,
        )
