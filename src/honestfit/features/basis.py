"""Anything that turns predictors into columns: a rung's terms, or a formula's."""

from collections.abc import Iterator
from typing import Protocol

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs, piece_rows
from honestfit.state import StateDict

_MOST_ENTRIES = 8_000_000  # of one piece of a design matrix, which is 64 MB


class Basis(Protocol):
    """A map from predictors to the columns of a design matrix."""

    @property
    def count(self) -> int:
        """The number of columns, without the intercept."""

    def columns(self, inputs: Inputs, out: Floats | None = None) -> Floats:
        """Return the transposed design matrix, of shape (count, rows)."""

    def combine(self, inputs: Inputs, coefficients: Floats) -> Floats:
        """Return `coefficients @ columns`, in bounded memory."""

    def state(self) -> StateDict:
        """Return all that is needed to build the columns again (see `honestfit.state`)."""


def piece_slices(basis: Basis, rows: int) -> Iterator[slice]:
    """Cut the rows into slices whose columns are small enough to hold."""
    size = min(piece_rows(basis.count), max(1, _MOST_ENTRIES // max(basis.count, 1)))
    return (slice(start, start + size) for start in range(0, rows, size))


def expanded(basis: Basis, inputs: Inputs) -> Iterator[tuple[slice, Floats]]:
    """Yield the columns of a few rows at a time, with the slice that they belong to."""
    return ((rows, basis.columns(inputs.take(rows))) for rows in piece_slices(basis, len(inputs)))
