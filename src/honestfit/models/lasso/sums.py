"""The sums over rows that the lasso asks for: from per-cell Gram matrices, or from the rows.

Terms are sorted positions in the design. The target is y - rows.y_mean throughout.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from honestfit.arrays import Floats, Ints, add_each_into
from honestfit.data.chunk import Chunk
from honestfit.features.interactions.design import Design
from honestfit.features.rows import Rows
from honestfit.models.lasso.term_table import TermTable, basis, multiply

CellSet = tuple[int, ...]
_PIECE_VALUES = 4_000_000


@dataclass(frozen=True, eq=False)
class Residuals:
    terms: Ints
    multiples: Floats  # (residuals, terms + 2), of [1, terms, target]
    shares: Floats  # (residuals, cells): 1 / the training weight in training cells, else 0


class Sums(Protocol):
    """The sums over rows that the lasso needs, however they are computed."""

    @property
    def cell_weights(self) -> Floats: ...

    @property
    def squares(self) -> Floats:
        """Return each column's weighted sum of squares, in shape (cells, count)."""

    def grams(self, terms: Sequence[Ints], cells: Sequence[CellSet]) -> list[Floats]:
        """Return the weighted cross-products of [1, terms, target] for each pair's cells."""

    def correlations(self, residuals: Residuals) -> Floats:
        """Return the training means of residual × column, in shape (residuals, count)."""

    def measure(self, residuals: Residuals, terms: Ints) -> tuple[Floats, Floats]:
        """Return `correlations` for these terms, and each residual's squared error by cell."""


def union(terms: Sequence[Ints]) -> Ints:
    return np.unique(np.concatenate(terms))


def places(terms: Ints) -> Ints:
    """Return where [1, terms, target] lie within [1, all terms, target]."""
    return np.concatenate([[0], terms + 1, [-1]])


@dataclass(frozen=True, eq=False)
class GramSums:
    """Reads every sum from one Gram matrix of all terms for each cell."""

    by_cell: Floats

    @property
    def cell_weights(self) -> Floats:
        return self.by_cell[:, 0, 0]

    @property
    def squares(self) -> Floats:
        return self.by_cell.diagonal(axis1=1, axis2=2)[:, 1:-1]

    def grams(self, terms: Sequence[Ints], cells: Sequence[CellSet]) -> list[Floats]:
        return [self._gram(*pair) for pair in zip(terms, cells, strict=True)]

    def _gram(self, terms: Ints, cells: CellSet) -> Floats:
        size, index = self.by_cell.shape[1], places(terms)
        rows = index if len(index) < size else slice(None)
        total = np.zeros((len(index), size))
        for cell in cells:
            total += self.by_cell[cell, rows]
        return total[:, rows]

    def correlations(self, residuals: Residuals) -> Floats:
        return self.measure(residuals, np.arange(self.by_cell.shape[1] - 2))[0]

    def measure(self, residuals: Residuals, terms: Ints) -> tuple[Floats, Floats]:
        index, multiples = places(residuals.terms), residuals.multiples
        correlations = np.zeros((len(multiples), len(terms)))
        errors = np.empty_like(residuals.shares)
        for cell, gram in enumerate(self.by_cell):
            rows = gram[index]
            errors[:, cell] = np.einsum("ij,ij->i", multiples @ rows[:, index], multiples)
            correlations += multiples @ rows[:, terms + 1] * residuals.shares[:, cell, None]
        return correlations, np.maximum(errors, 0)


@dataclass(frozen=True, eq=False)
class _Piece:
    """A few rows, ready for any term's column to be built."""

    chunk: Chunk
    base: Floats
    target: Floats

    def columns(self, terms: Ints) -> Floats:
        """Build [1, terms, target], for rows of a `TermTable`."""
        columns = np.empty((len(terms) + 2, len(self.target)))
        columns[0], columns[-1] = 1, self.target
        multiply(self.base, terms, out=columns[1:-1])
        return columns

    def gram(self, terms: Ints, cells: CellSet) -> Floats:
        index = np.flatnonzero(self.chunk.in_cells(cells))
        part = _Piece(self.chunk, self.base.take(index, axis=1), self.target[index])
        columns, w = part.columns(terms), self.chunk.w[index]
        if (w != 1).any():
            columns *= np.sqrt(w)
        return columns @ columns.T

    def weights_by_cell(self, cells: int) -> Floats:
        return np.asarray((self.chunk.cell == np.arange(cells)[:, None]) * self.chunk.w)


def _summed(
    design: Design, y_mean: float, size: int, work: Callable[[_Piece], list[Floats]]
) -> Callable[[Chunk], list[Floats]]:
    def per_chunk(chunk: Chunk) -> list[Floats]:
        total: list[Floats] = []
        for part in chunk.pieces(size):
            sums = work(_Piece(part, basis(design, part), part.y - y_mean))
            total = add_each_into(total, sums) if total else sums
        return total

    return per_chunk


@dataclass(frozen=True, eq=False)
class RowSums:
    """Computes each sum in one pass over the rows, which all paths share.

    Its closures are sent to workers, so none may mention `self`.
    """

    rows: Rows
    table: TermTable

    def _sum(self, work: Callable[[_Piece], list[Floats]], width: int) -> list[Floats]:
        """Sum `work` over the rows. `width` is roughly how many values it holds for each row."""
        design = self.table.design
        values = min(_PIECE_VALUES, self.rows.memory // 256)
        size = max(16, values // (width + 3 * design.blocks[-1].stop))
        per_chunk = _summed(design, self.rows.y_mean, size, work)
        return self.rows.reduce(per_chunk, add_each_into, "Fitting the lasso")

    @cached_property
    def cell_weights(self) -> Floats:
        cells = len(self.rows.cell_sizes)
        return self.rows.reduce(
            lambda chunk: np.asarray(np.bincount(chunk.cell, chunk.w, cells), dtype=np.float64),
            np.add,
            "Fitting the lasso",
        )

    @cached_property
    def squares(self) -> Floats:
        table, cells = TermTable(self.table.design), len(self.rows.cell_sizes)
        return self._sum(
            lambda piece: [table.correlate(piece.base**2, piece.weights_by_cell(cells))],
            table.lower_count,
        )[0]

    def grams(self, terms: Sequence[Ints], cells: Sequence[CellSet]) -> list[Floats]:
        pooled, cell_count = union(terms), len(self.rows.cell_sizes)
        # On tall tables folds want much the same terms, and one product for each cell serves all.
        if cell_count * len(pooled) ** 2 <= sum(len(own) ** 2 for own in terms):
            factors = self.table.terms[pooled]
            by_cell = self._sum(
                lambda piece: [piece.gram(factors, (cell,)) for cell in range(cell_count)],
                len(pooled) // cell_count,
            )
            positions = [np.searchsorted(pooled, own) for own in terms]
            return GramSums(np.stack(by_cell)).grams(positions, cells)
        pairs = [(self.table.terms[own], among) for own, among in zip(terms, cells, strict=True)]
        return self._sum(lambda piece: [piece.gram(*pair) for pair in pairs], max(map(len, terms)))

    def correlations(self, residuals: Residuals) -> Floats:
        # A fresh table carries no list of terms to the workers.
        table, factors = TermTable(self.table.design), self.table.terms[residuals.terms]

        def work(piece: _Piece) -> list[Floats]:
            values = residuals.multiples @ piece.columns(factors)
            values *= residuals.shares[:, piece.chunk.cell] * piece.chunk.w
            return [table.correlate(piece.base, values)]

        return self._sum(work, table.lower_count + len(factors) + len(residuals.shares))[0]

    def measure(self, residuals: Residuals, terms: Ints) -> tuple[Floats, Floats]:
        factors, wanted = self.table.terms[residuals.terms], self.table.terms[terms]

        def work(piece: _Piece) -> list[Floats]:
            values = residuals.multiples @ piece.columns(factors)
            weights = piece.weights_by_cell(residuals.shares.shape[1])
            errors = values**2 @ weights.T
            values *= residuals.shares @ weights
            correlations = np.empty((len(wanted), len(values)))
            for start in range(0, len(wanted), 256):
                block = slice(start, start + 256)
                np.matmul(multiply(piece.base, wanted[block]), values.T, out=correlations[block])
            return [correlations.T, errors]

        correlations, errors = self._sum(work, len(factors) + 3 * len(residuals.shares) + 256)
        return correlations, errors
