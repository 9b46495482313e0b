"""Anything that turns predictors into columns: a rung's terms, or a formula's."""

from collections.abc import Iterator
from typing import Protocol

from honestfit.arrays import Floats
from honestfit.design.chunk import Inputs, piece_rows

_MOST_ENTRIES = 8_000_000


class Basis(Protocol):
    @property
    def count(self) -> int:
        """Columns, without the intercept."""

    def columns(self, inputs: Inputs, out: Floats | None = None) -> Floats:
        """Shape (count, rows): the transposed design matrix."""

    def combine(self, inputs: Inputs, coefficients: Floats) -> Floats:
        """coefficients @ columns, in bounded memory."""


def piece_slices(basis: Basis, rows: int) -> Iterator[slice]:
    size = min(piece_rows(basis.count), max(1, _MOST_ENTRIES // max(basis.count, 1)))
    return (slice(start, start + size) for start in range(0, rows, size))


def expanded(basis: Basis, inputs: Inputs) -> Iterator[tuple[slice, Floats]]:
    """The columns of a few rows at a time."""
    return ((rows, basis.columns(inputs.take(rows))) for rows in piece_slices(basis, len(inputs)))
