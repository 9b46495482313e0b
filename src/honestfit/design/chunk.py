"""Rows as arrays. Every array has one entry per row on its last axis."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.frozen import frozen


@frozen
class Inputs:
    """Predictors in the user's units."""

    numbers: Floats  # (numeric predictors, rows); NaN is a gap
    codes: Ints  # (categorical predictors, rows); -1 is a level that training never saw

    def __len__(self) -> int:
        return int(self.numbers.shape[1])

    def take(self, rows: Ints | Bools | slice) -> Self:
        if isinstance(rows, slice):
            return type(self)(*(values[..., rows] for values in vars(self).values()))
        index = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(*(values.take(index, axis=-1) for values in vars(self).values()))

    def pieces(self, size: int) -> Iterator[Self]:
        for start in range(0, len(self), size):
            yield self.take(slice(start, start + size))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        arrays = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(values, axis=-1) for values in arrays))


@frozen
class Chunk(Inputs):
    """Predictors with everything needed to fit and score them."""

    y: Floats  # on the scale that is fitted
    w: Floats
    cell: Ints
    unit: Ints
    row: Ints  # position in the source
    original: Bools  # False for the second and later of copied rows

    def inputs(self) -> Inputs:
        """The predictors alone, as a model may keep them."""
        return Inputs(self.numbers, self.codes)

    def in_cells(self, cells: Sequence[int]) -> Bools:
        wanted = np.zeros(max([self.cell.max(initial=0), *cells]) + 2, dtype=bool)
        wanted[list(cells)] = True
        return wanted[self.cell]

    def only(self, cells: Sequence[int]) -> "Chunk":
        return self.take(self.in_cells(cells))


def piece_rows(width: int) -> int:
    """Rows to expand at a time: enough to keep BLAS busy, few enough to stay in cache."""
    return max(512, min(8192, 400_000 // max(width, 1)))
