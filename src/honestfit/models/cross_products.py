"""Mergeable summaries of √w [1, columns, y - mean], whose size does not depend on the rows."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from honestfit.arrays import Floats, add_into
from honestfit.data.chunk import Chunk, piece_rows
from honestfit.features.basis import Basis
from honestfit.features.formula.basis import FormulaBasis
from honestfit.features.interactions.design import Design
from honestfit.features.rows import Rows
from honestfit.features.shared import Shared

_GRAMS: Shared[tuple[Basis, bool], Floats] = Shared("cross-products, in total or by cell")


def augmented(basis: Basis, chunk: Chunk, y_mean: float, size: int) -> Iterator[Floats]:
    """Yield the weighted [1, X, y] in shape (count + 2, rows), `size` rows at a time."""
    for piece in chunk.pieces(size):
        block = np.empty((basis.count + 2, len(piece)))
        block[0], block[-1] = 1, piece.y - y_mean
        basis.columns(piece, out=block[1:-1])
        if (piece.w != 1).any():
            block *= np.sqrt(piece.w)
        yield block


def _gram(basis: Basis, chunk: Chunk, y_mean: float) -> Floats:
    blocks = augmented(basis, chunk, y_mean, max(piece_rows(basis.count), 2048))
    grams = (block @ block.T for block in blocks)
    return reduce(add_into, grams) if len(chunk) else np.zeros((basis.count + 2,) * 2)


def cell_grams(rows: Rows, design: Basis) -> Floats:
    """Cross-products for each cell: (cells, count + 2, count + 2). Not to be written to."""
    return _grams(rows, design, by_cell=True)


def cell_grams_fit(rows: Rows, columns: int) -> bool:
    """Say whether memory holds a Gram matrix per cell for each thread and for the merge."""
    return 8 * 5 * len(rows.cell_sizes) * (columns + 2) ** 2 <= rows.memory


def total_gram(rows: Rows, basis: Basis) -> Floats:
    """Cross-products over all rows. Not to be written to."""
    return np.asarray(reduce(np.add, _grams(rows, basis, by_cell=False)))


def _grams(rows: Rows, basis: Basis, *, by_cell: bool) -> Floats:
    kept = rows.shared[_GRAMS]
    for (wider, has_cells), grams in list(kept.items()):
        if has_cells >= by_cell and (inside := _columns_within(basis, wider)) is not None:
            index = np.array([0, *(column + 1 for column in inside), wider.count + 1])
            return grams if wider.count == basis.count else grams[:, index[:, None], index]
    y_mean, cells = rows.y_mean, len(rows.cell_sizes)

    def summarise(chunk: Chunk) -> Floats:
        if not by_cell:
            return _gram(basis, chunk, y_mean)[None]
        grams = np.empty((cells, basis.count + 2, basis.count + 2))
        for cell in range(cells):
            grams[cell] = _gram(basis, chunk.take(chunk.cell == cell), y_mean)
        return grams

    kept[basis, by_cell] = rows.reduce(summarise, add_into, "Summarising rows")
    return kept[basis, by_cell]


def _columns_within(basis: Basis, wider: Basis) -> Sequence[int] | None:
    """Return where `basis` lies among the columns of `wider`, if it does."""
    if isinstance(basis, FormulaBasis) and isinstance(wider, FormulaBasis):
        return basis.columns_within(wider)
    if not isinstance(basis, Design) or not isinstance(wider, Design):
        return range(basis.count) if basis is wider else None
    if basis.blocks != wider.blocks or basis.order > wider.order:
        return None
    first = wider.gap_count - basis.gap_count
    return range(first, first + basis.count) if first >= 0 else None


def triangular_factor(rows: Rows, basis: Basis, cells: Sequence[int]) -> Floats:
    """R of the QR factorisation, for designs whose cross-products lose too many digits."""
    y_mean = rows.y_mean
    # Taking a typical value off each column spares the digits that a far-off origin would cost.
    typical = np.zeros(basis.count + 2)
    typical[1:-1] = basis.columns(rows.sample.take(slice(32))).mean(axis=1)

    def stack(upper: Floats, lower: Floats) -> Floats:
        return np.asarray(np.linalg.qr(np.vstack([upper, lower]), mode="r"))

    def summarise(chunk: Chunk) -> Floats:
        blocks = augmented(basis, chunk, y_mean, max(4096, 4 * basis.count))
        shifted = ((block - np.outer(typical, block[0])).T for block in blocks)
        return reduce(stack, shifted, np.empty((0, basis.count + 2)))

    factor = rows.stream_of(tuple(cells)).reduce(summarise, stack, "Factorising rows")
    factor[0] += typical * factor[0, 0]
    return factor
