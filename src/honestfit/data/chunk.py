"""Rows as arrays.

Every array has one entry per row on its last axis. A matrix is therefore (columns, rows), which is
the transpose of the usual design matrix.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.state import StateDict


@dataclass(frozen=True, eq=False)
class Inputs:
    """The predictors of some rows, in the user's units."""

    numbers: Floats  # (numeric predictors, rows); NaN is a gap
    codes: Ints  # (categorical predictors, rows); -1 is a level that training never saw

    def __len__(self) -> int:
        return int(self.numbers.shape[1])

    def take(self, rows: Ints | Bools | slice) -> Self:
        """Return the rows that an index, a mask or a slice selects."""
        if isinstance(rows, slice):
            return type(self)(*(values[..., rows] for values in vars(self).values()))
        index = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(*(values.take(index, axis=-1) for values in vars(self).values()))

    def pieces(self, size: int) -> Iterator[Self]:
        """Yield consecutive views of at most `size` rows."""
        for start in range(0, len(self), size):
            yield self.take(slice(start, start + size))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Return the rows of all the parts, one after another."""
        arrays = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(values, axis=-1) for values in arrays))

    def state(self) -> StateDict:
        return {"numbers": self.numbers, "codes": self.codes}


@dataclass(frozen=True, eq=False)
class Chunk(Inputs):
    """Predictors, with everything needed to fit and score them.

    A row's cell decides which folds train and test on it. Rows that share a unit are not
    independent of each other.
    """

    y: Floats  # on the scale that is fitted
    w: Floats
    cell: Ints
    unit: Ints
    row: Ints  # position in the source
    original: Bools  # False for the second and later of copied rows

    def inputs(self) -> Inputs:
        """Return the predictors alone, as a model may keep them."""
        return Inputs(self.numbers, self.codes)

    def in_cells(self, cells: Sequence[int]) -> Bools:
        """Return a mask of the rows that lie in any of these cells."""
        # A table by cell is quicker than np.isin. Its spare last entry serves the test cell, -1.
        wanted = np.zeros(max([self.cell.max(initial=0), *cells]) + 2, dtype=bool)
        wanted[list(cells)] = True
        return wanted[self.cell]

    def only(self, cells: Sequence[int]) -> "Chunk":
        """Return the rows that lie in any of these cells."""
        return self.take(self.in_cells(cells))


AnyInputs = TypeVar("AnyInputs", bound=Inputs)  # for a function that returns the type it is given


def piece_rows(width: int) -> int:
    """Return how many rows of this width to expand at a time: enough for BLAS, yet within cache."""
    return max(512, min(8192, 400_000 // max(width, 1)))
